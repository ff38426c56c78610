-- HighLife: Conway's rule, and a birth on six neighbours too.
-- Only the last lines differ from the stock step.
WITH neighbours AS (
  SELECT wrap_x(x + dx, y + dy) AS x, wrap_y(x + dx, y + dy) AS y
  FROM cells CROSS JOIN deltas
),
counts AS (
  SELECT x, y, count(*) AS n FROM neighbours WHERE on_board(x, y) GROUP BY x, y
)
SELECT x, y
FROM counts LEFT JOIN cells USING (x, y)
-- The join leaves cells.x NULL where the place is dead.
WHERE n = 3
   OR (n = 2 AND cells.x IS NOT NULL)
   OR (n = 6 AND cells.x IS NULL)
