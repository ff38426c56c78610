-- One generation of Conway's Life. `cells` has a row for each live cell,
-- and `deltas` one for each of the eight directions.

-- Each live cell sends one row to each place next to it.
-- wrap_x and wrap_y change nothing, unless the board's edges are joined.
WITH neighbours AS (
  SELECT wrap_x(cells.x + deltas.dx, cells.y + deltas.dy) AS x,
         wrap_y(cells.x + deltas.dx, cells.y + deltas.dy) AS y
  FROM cells CROSS JOIN deltas
),

-- The rows that a place receives are its live neighbours.
counts AS (
  SELECT x, y, count(*) AS n
  FROM neighbours
  WHERE on_board(x, y)
  GROUP BY x, y
)

SELECT x, y
FROM counts
-- With three neighbours a cell is born, or stays alive.
WHERE n = 3
  -- With two it survives, if it was alive already.
  OR (n = 2 AND EXISTS (
    SELECT 1 FROM cells WHERE cells.x = counts.x AND cells.y = counts.y
  ))
