-- One generation of a B0 rule, under which empty space comes alive. As in
-- Golly, `cells` has only the places that differ from the background.

-- The background stays alive if a full block does, and else it flashes.
WITH background AS (
  SELECT alive OR generation % 2 = 1 AS is_alive,
         alive OR generation % 2 = 0 AS will_be_alive
  FROM board, rule_table
  WHERE neighbourhood = 511
),

-- Each cell tells its own place and each one next to it where it sits, as
-- one of the nine bits of a 3x3 block.
neighbours AS (
  SELECT wrap_x(cells.x + deltas.dx, cells.y + deltas.dy) AS x,
         wrap_y(cells.x + deltas.dx, cells.y + deltas.dy) AS y,
         seen_as(cells.x + deltas.dx, cells.y + deltas.dy, dx, dy) AS bit
  FROM cells CROSS JOIN deltas
  UNION ALL
  SELECT x, y, 16 FROM cells
),

-- On a live background the cells are dead ones, so the block is turned round.
counts AS (
  SELECT x, y, if(is_alive, 511 - bit_or(bit), bit_or(bit)) AS neighbourhood
  FROM neighbours, background
  WHERE on_board(x, y)
  GROUP BY x, y, is_alive
)

-- A place is kept if its fate differs from the background's.
SELECT x, y
FROM counts JOIN rule_table USING (neighbourhood), background
WHERE alive <> will_be_alive
