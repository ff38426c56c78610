CREATE TABLE cells (x INTEGER, y INTEGER);
CREATE TABLE deltas AS
FROM (VALUES (-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)) AS directions(dx, dy);

CREATE OR REPLACE TABLE cells AS
WITH neighbours AS (SELECT x + dx AS x, y + dy AS y FROM cells CROSS JOIN deltas),
     counts AS (SELECT x, y, count(*) AS n FROM neighbours GROUP BY x, y)
SELECT x, y FROM counts
WHERE n = 3 OR (n = 2 AND EXISTS (SELECT 1 FROM cells WHERE cells.x = counts.x AND cells.y = counts.y))
