-- Conway's rule with mistakes: beside live cells, one outcome in 500 is
-- reversed. The dice are a hash of place, generation and --seed, so a run
-- can be repeated exactly.
WITH neighbours AS (
  SELECT wrap_x(x + dx, y + dy) AS x, wrap_y(x + dx, y + dy) AS y
  FROM cells CROSS JOIN deltas
),
counts AS (
  SELECT x, y, count(*) AS n FROM neighbours WHERE on_board(x, y) GROUP BY x, y
)
SELECT x, y
FROM counts CROSS JOIN board
WHERE (n = 3 OR (n = 2 AND (x, y) IN (SELECT x, y FROM cells)))
   <> (hash(hash(x, y, generation, seed)) % 500 = 0)
