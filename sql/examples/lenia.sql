-- Bert Chan's Lenia: Life made smooth. A cell is from 0 to 1 alive, and feels a
-- ring of radius 10. A lopsided ring of cells becomes the swimmer Orbium.
ALTER TABLE cells ADD COLUMN IF NOT EXISTS amount DOUBLE DEFAULT 1;
INSERT INTO cells (x, y, amount)
SELECT x + 8, y + 8,
       0.7 - 0.7 * abs(sqrt(x * x + y * y) - 5) / 3 + (x + y / 2) / 40
           - if((x - 3) ^ 2 + (y - 2) ^ 2 < 9, 0.2, 0) AS amount
FROM range(-7, 8) AS across(x), range(-7, 8) AS down(y)
WHERE x * x + y * y < 64 AND amount > 0 AND NOT EXISTS (FROM cells);

-- How much a cell counts at each distance: most at half the radius.
WITH ring AS (
  SELECT dx, dy, sqrt(dx * dx + dy * dy) / 10 AS r, (4 * r * (1 - r)) ^ 4 AS weight
  FROM range(-9, 10) AS across(dx), range(-9, 10) AS down(dy)
  WHERE r < 1
),
-- The weighted average of the cells around each place.
felt AS (
  SELECT wrap_x(x + dx, y + dy) AS x, wrap_y(x + dx, y + dy) AS y,
         sum(amount * weight) / (SELECT sum(weight) FROM ring) AS u
  FROM cells CROSS JOIN ring
  GROUP BY 1, 2
),
-- A place grows if it feels about 0.15, and else fades.
grown AS (
  SELECT x, y, coalesce(amount, 0) + 0.2 * exp(-(((u - 0.15) / 0.015) ^ 2) / 2) - 0.1 AS amount
  FROM felt LEFT JOIN cells USING (x, y)
)
SELECT x, y, least(amount, 1) AS amount FROM grown WHERE amount > 0 AND on_board(x, y)
