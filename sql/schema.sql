-- The tables of a board, format version 1. docs/tables.md describes them.
CREATE OR REPLACE TABLE life.main.cells (x INTEGER, y INTEGER);

CREATE OR REPLACE TABLE life.main.deltas AS
FROM (VALUES (-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)) AS directions(dx, dy);

CREATE OR REPLACE TABLE life.main.board AS
SELECT 1 AS format_version, 0::BIGINT AS generation, 'B3/S23' AS rule, NULL::INTEGER AS width,
       NULL::INTEGER AS height, 'dead' AS edges, NULL::UBIGINT AS seed;

CREATE OR REPLACE TABLE life.main.stats (
  generation BIGINT, population BIGINT, min_x INTEGER, min_y INTEGER, max_x INTEGER, max_y INTEGER
);

-- One row while board.rule is 'custom'. The query is NULL if only `deltas` was edited.
CREATE OR REPLACE TABLE life.main.custom_step (name VARCHAR, query VARCHAR, rule VARCHAR);

DROP TABLE IF EXISTS life.main.history;
DROP TABLE IF EXISTS life.main.ducklife_rule_file;
