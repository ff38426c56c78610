-- Numbers the generation, measures it and records that. A statement less is a good part of a small generation's time.
WITH numbered AS (UPDATE life.main.board SET generation = $1)
{insert}
SELECT $1::BIGINT AS generation, count(*) AS population,
       min(x) AS min_x, min(y) AS min_y, max(x) AS max_x, max(y) AS max_y
FROM life.main.cells
RETURNING population, min_x, min_y, max_x, max_y
