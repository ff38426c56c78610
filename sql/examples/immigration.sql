-- Immigration: Conway's rule in two colours, 1 and 2. A survivor keeps its
-- colour, and a newborn takes that of most of its three parents.
ALTER TABLE cells ADD COLUMN IF NOT EXISTS colour INTEGER DEFAULT 1;

-- At generation 0, a board of one colour gives its right half to the other.
UPDATE cells SET colour = 2
WHERE x > (SELECT avg(x) FROM cells)
  AND (SELECT max(colour) FROM cells) = 1
  AND (SELECT generation FROM board) = 0;

-- Each live cell sends its colour along.
WITH neighbours AS (
  SELECT wrap_x(x + dx, y + dy) AS x, wrap_y(x + dx, y + dy) AS y, colour
  FROM cells CROSS JOIN deltas
),
counts AS (
  SELECT x, y, count(*) AS n, count(*) FILTER (colour = 2) AS twos
  FROM neighbours WHERE on_board(x, y) GROUP BY x, y
)
SELECT x, y, coalesce(cells.colour, if(twos >= 2, 2, 1)) AS colour
FROM counts LEFT JOIN cells USING (x, y)
WHERE n = 3 OR (n = 2 AND cells.x IS NOT NULL)
