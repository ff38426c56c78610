-- One generation of a Generations rule, such as Brian's Brain. State 1 is
-- alive. A cell that does not survive fades through states 2, 3, ... and
-- counts as dead meanwhile, but nothing can be born in its place.
ALTER TABLE cells ADD COLUMN IF NOT EXISTS state INTEGER DEFAULT 1;

-- Each live cell tells each place next to it where it sits, as one of the
-- nine bits of a 3x3 block. Every cell tells its own place its state.
WITH neighbours AS (
  SELECT wrap_x(cells.x + deltas.dx, cells.y + deltas.dy) AS x,
         wrap_y(cells.x + deltas.dx, cells.y + deltas.dy) AS y,
         seen_as(cells.x + deltas.dx, cells.y + deltas.dy, dx, dy) AS bit,
         0 AS state
  FROM cells CROSS JOIN deltas
  WHERE state = 1
  UNION ALL
  SELECT x, y, if(state = 1, 16, 0), state FROM cells
),

-- The bits that a place receives add up to its 3x3 block.
counts AS (
  SELECT x, y, max(state) AS state,
         bit_or(bit) AS neighbourhood, bit_count(bit_or(bit) & ~16) AS n
  FROM neighbours
  WHERE on_board(x, y)
  GROUP BY x, y
)

-- Born or surviving by `rule_table`; else one state further, until the last.
SELECT x, y, if(alive AND state <= 1, 1, state + 1) AS state
FROM counts JOIN rule_table USING (neighbourhood)
WHERE (alive AND state <= 1) OR state BETWEEN 1 AND rule_states() - 2
