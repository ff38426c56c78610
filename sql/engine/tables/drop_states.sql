-- On leaving a Generations rule, the fading cells go. They are put aside first, because DuckDB cannot alter a
-- table from which the same transaction has deleted.
CREATE OR REPLACE TEMP TABLE ducklife_rows AS SELECT x, y FROM life.main.cells WHERE state <> 1;
ALTER TABLE life.main.cells DROP COLUMN state;
DELETE FROM life.main.cells WHERE (x, y) IN (SELECT x, y FROM temp.main.ducklife_rows);
DROP TABLE temp.main.ducklife_rows;
