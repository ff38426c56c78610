-- One generation of a range rule, such as Bosco's: Life with a bigger
-- `deltas`. `rule_counts` has the sums at which a place is alive next.

-- Each live cell sends its weight, which is mostly 1, to each place in range.
-- It also tells its own place that it is there.
WITH neighbours AS (
  SELECT wrap_x(cells.x + deltas.dx, cells.y + deltas.dy) AS x,
         wrap_y(cells.x + deltas.dx, cells.y + deltas.dy) AS y,
         rule_weight(dx, dy, 1) AS weight, 0 AS state
  FROM cells CROSS JOIN deltas
  UNION ALL
  SELECT x, y, 0, 1 FROM cells
),

-- The weights that a place receives are added up.
counts AS (
  SELECT x, y, sum(weight)::INTEGER AS n, max(state) AS state
  FROM neighbours
  WHERE on_board(x, y)
  GROUP BY x, y
)

-- State 0 is born, and state 1 survives, in one of the rule's stretches.
SELECT x, y
FROM counts JOIN rule_counts USING (state)
WHERE n BETWEEN least AND most
