-- Conway's rule among walls, in which nothing can live. They are a table of
-- yours, which starts as one wall down the column x = 20. Build more with
--   INSERT INTO walls SELECT range, 10 FROM range(40)
-- and see them in the viewer by pinning the query FROM walls.
CREATE TABLE IF NOT EXISTS walls AS
SELECT 20 AS x, range::INTEGER AS y FROM range(-100, 101);

WITH neighbours AS (
  SELECT wrap_x(x + dx, y + dy) AS x, wrap_y(x + dx, y + dy) AS y
  FROM cells CROSS JOIN deltas
),
counts AS (
  SELECT x, y, count(*) AS n FROM neighbours WHERE on_board(x, y) GROUP BY x, y
)
SELECT x, y
FROM counts ANTI JOIN walls USING (x, y)
WHERE n = 3 OR (n = 2 AND (x, y) IN (SELECT x, y FROM cells))
