-- The first rows of a batch, which decide the types of all the others.
SELECT * REPLACE (x::SMALLINT AS x, y::SMALLINT AS y) FROM life.main.cells
