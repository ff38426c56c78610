-- One generation of a range rule with more states. State 1 is alive. A cell
-- that does not survive fades through states 2, 3, ... as in Generations.
ALTER TABLE cells ADD COLUMN IF NOT EXISTS state INTEGER DEFAULT 1;

-- Each cell that counts sends its weight to each place in range.
-- Every cell tells its own place its state.
WITH neighbours AS (
  SELECT wrap_x(cells.x + deltas.dx, cells.y + deltas.dy) AS x,
         wrap_y(cells.x + deltas.dx, cells.y + deltas.dy) AS y,
         rule_weight(dx, dy, state) AS weight, 0 AS state
  FROM cells CROSS JOIN deltas
  WHERE rule_sends(state) <> 0
  UNION ALL
  SELECT x, y, 0, state FROM cells
),

-- The weights that a place receives are added up.
counts AS (
  SELECT x, y, sum(weight)::INTEGER AS n, max(state) AS state
  FROM neighbours
  WHERE on_board(x, y)
  GROUP BY x, y
)

-- Born or surviving by `rule_counts`; else one state further, until the last.
SELECT x, y, if(least IS NOT NULL, 1, counts.state + 1) AS state
FROM counts
LEFT JOIN rule_counts ON rule_counts.state = counts.state AND n BETWEEN least AND most
WHERE least IS NOT NULL OR counts.state BETWEEN 1 AND rule_states() - 2
