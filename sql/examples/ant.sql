-- Langton's ant: it turns right on a bare place and left on a marked one, swaps
-- the two, and walks on. After 10,000 steps of chaos it builds a highway.
ALTER TABLE cells ADD COLUMN IF NOT EXISTS colour VARCHAR DEFAULT 'gold';
ALTER TABLE cells ADD COLUMN IF NOT EXISTS is_marked BOOLEAN DEFAULT true;
-- Only the ant's own row has a heading: 0 is up, 1 right, 2 down and 3 left.
ALTER TABLE cells ADD COLUMN IF NOT EXISTS heading INTEGER;
INSERT INTO cells (x, y, colour, is_marked, heading)
SELECT 0, 0, 'red', false, 0 WHERE NOT EXISTS (FROM cells WHERE heading >= 0)
                               AND NOT EXISTS (FROM cells WHERE (x, y) = (0, 0));

-- The ant turns, and looks at the place ahead.
WITH turned AS (
  SELECT (heading + if(is_marked, 3, 1)) % 4 AS facing,
         x + [0, 1, 0, -1][facing + 1] AS x, y + [-1, 0, 1, 0][facing + 1] AS y
  FROM cells WHERE heading IS NOT NULL
),
-- Its old place swaps its mark, and it arrives at the new one.
places AS (
  SELECT x, y, is_marked <> (heading IS NOT NULL) AS is_marked, NULL AS heading
  FROM cells
  UNION ALL
  SELECT wrap_x(x, y), wrap_y(x, y), false, facing FROM turned
)
SELECT x, y, if(count(heading) > 0, 'red', 'gold') AS colour,
       bool_or(is_marked) AS is_marked, max(heading) AS heading
FROM places
WHERE on_board(x, y) AND (is_marked OR heading IS NOT NULL)
GROUP BY x, y
