-- Life in plain DuckDB, with the step '{name}'. Run this in an empty database.
{schema}
CREATE TABLE history (generation BIGINT, x INTEGER, y INTEGER);

{macros}
{views}
{start}{set_up}
CREATE VIEW next_generation AS
{query};

-- To advance by a generation:
--   INSERT INTO history SELECT generation, x, y FROM board, cells;
--   CREATE OR REPLACE TABLE cells AS FROM next_generation;
--   UPDATE board SET generation = generation + 1;
FROM next_generation ORDER BY y, x;
