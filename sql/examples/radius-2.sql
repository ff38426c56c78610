-- A wider world: `deltas` grows to the 24 places within two steps, and the
-- counts for birth and survival grow to match.
DELETE FROM deltas;
INSERT INTO deltas
SELECT dx, dy FROM range(-2, 3) AS across(dx), range(-2, 3) AS down(dy)
WHERE (dx, dy) <> (0, 0);

WITH neighbours AS (
  SELECT wrap_x(x + dx, y + dy) AS x, wrap_y(x + dx, y + dy) AS y
  FROM cells CROSS JOIN deltas
),
counts AS (
  SELECT x, y, count(*) AS n FROM neighbours WHERE on_board(x, y) GROUP BY x, y
)
SELECT x, y
FROM counts
-- Born on 7 or 8 neighbours; survives on 6 to 9.
WHERE n IN (7, 8) OR (n IN (6, 9) AND (x, y) IN (SELECT x, y FROM cells))
