-- Wireworld: electrons that run along wires. As in Golly, state 1 is an
-- electron's head, 2 its tail, and 3 bare wire. No cell is born or dies.
ALTER TABLE cells ADD COLUMN IF NOT EXISTS state INTEGER DEFAULT 3;
-- What you draw is wire; UPDATE cells SET state = 1 WHERE ... starts a pulse.
ALTER TABLE cells ALTER state SET DEFAULT 3;

-- Only heads are counted.
WITH neighbours AS (
  SELECT wrap_x(x + dx, y + dy) AS x, wrap_y(x + dx, y + dy) AS y
  FROM cells CROSS JOIN deltas WHERE state = 1
),
counts AS (
  SELECT x, y, count(*) AS n FROM neighbours GROUP BY x, y
)
SELECT x, y, CASE WHEN state = 1 THEN 2
                  WHEN state = 3 AND n IN (1, 2) THEN 1
                  ELSE 3 END AS state
FROM cells LEFT JOIN counts USING (x, y)
