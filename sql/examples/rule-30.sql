-- Wolfram's Rule 30: each generation adds a row below the last. One cell grows
-- into a triangle, with stripes on its left and chaos on its right.
INSERT INTO cells (x, y) SELECT 0, 0 WHERE NOT EXISTS (FROM cells);

-- Each cell of the last row tells the three places below it where it sits.
WITH above AS (
  SELECT wrap_x(x + dx, y + 1) AS x, y + 1 AS y, sum(1 << (dx + 1)) AS bits
  FROM cells CROSS JOIN deltas
  WHERE dy = 1 AND y = (SELECT max(y) FROM cells)
  GROUP BY ALL
)
SELECT x, y FROM cells
UNION ALL
-- The rule's number has a bit for each way to fill the three cells above.
SELECT x, y FROM above WHERE (30 >> bits) & 1 = 1 AND on_board(x, y)
