-- A sandpile: a place with four grains or more topples, and passes one to each
-- side. Sand keeps falling on (0, 0), and the heap grows into a fractal.
ALTER TABLE cells ADD COLUMN IF NOT EXISTS state INTEGER DEFAULT 1;
INSERT INTO cells (x, y, state) SELECT 0, 0, 4 WHERE NOT EXISTS (FROM cells);

-- `state` is the number of grains. Each place keeps what does not topple.
WITH grains AS (
  SELECT x, y, state % 4 AS n FROM cells
  UNION ALL
  SELECT wrap_x(x + dx, y + dy), wrap_y(x + dx, y + dy), state // 4
  FROM cells CROSS JOIN deltas
  WHERE state >= 4 AND (dx = 0 OR dy = 0)
  UNION ALL
  SELECT 0, 0, 2
)
-- Grains that fall off the board are lost.
SELECT x, y, sum(n) AS state
FROM grains WHERE on_board(x, y) GROUP BY x, y HAVING sum(n) > 0
