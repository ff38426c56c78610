-- Conway's rule, with each cell's age in generations.
-- A statement before the query is set-up: it runs when the step is loaded.
ALTER TABLE cells ADD COLUMN IF NOT EXISTS age INTEGER DEFAULT 0;

WITH neighbours AS (
  SELECT wrap_x(x + dx, y + dy) AS x, wrap_y(x + dx, y + dy) AS y
  FROM cells CROSS JOIN deltas
),
counts AS (
  SELECT x, y, count(*) AS n FROM neighbours WHERE on_board(x, y) GROUP BY x, y
)
-- A survivor finds its old row and is one older. A newborn finds none.
SELECT x, y, coalesce(cells.age + 1, 0) AS age
FROM counts LEFT JOIN cells USING (x, y)
WHERE n = 3 OR (n = 2 AND cells.x IS NOT NULL)
