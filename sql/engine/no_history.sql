-- Stands in for the table while it is not kept, to say how to get it.
CREATE OR REPLACE VIEW memory.main.history AS
SELECT generation, 0 AS x, 0 AS y FROM life.main.board
-- A bare error() is taken for NULL, and planned away.
WHERE if(rule IS NULL, true, error('history, births, deaths, lives and heat_map need --record, which keeps every generation'))
