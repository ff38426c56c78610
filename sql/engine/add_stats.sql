-- Numbers the generation, measures it and records that. A statement less is a good part of a small generation's time.
WITH numbered AS (UPDATE life.main.board SET generation = $1)
INSERT INTO life.main.stats (generation, population, min_x, min_y, max_x, max_y)
SELECT $1, count(*), min(x), min(y), max(x), max(y) FROM life.main.cells
RETURNING population, min_x, min_y, max_x, max_y
