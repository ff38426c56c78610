-- One generation of any two-state rule. `rule_table` says, for each of the
-- 512 ways to fill a 3x3 block, whether its centre is alive next.

-- Each live cell tells each place next to it where it sits, as one bit:
--   256 128  64
--    32  16   8
--     4   2   1
-- It also tells its own place, so that a cell with no neighbours is seen.
WITH neighbours AS (
  SELECT wrap_x(cells.x + deltas.dx, cells.y + deltas.dy) AS x,
         wrap_y(cells.x + deltas.dx, cells.y + deltas.dy) AS y,
         seen_as(cells.x + deltas.dx, cells.y + deltas.dy, dx, dy) AS bit
  FROM cells CROSS JOIN deltas
  UNION ALL
  SELECT x, y, 16 FROM cells
),

-- The bits that a place receives add up to its 3x3 block.
counts AS (
  SELECT x, y, bit_or(bit) AS neighbourhood, bit_count(bit_or(bit) & ~16) AS n
  FROM neighbours
  WHERE on_board(x, y)
  GROUP BY x, y
)

-- The rule is a look-up.
SELECT x, y
FROM counts JOIN rule_table USING (neighbourhood)
WHERE alive
