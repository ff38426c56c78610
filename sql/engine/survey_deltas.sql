WITH directions AS (SELECT DISTINCT * FROM life.main.deltas)
SELECT least(count(dx), count(dy)) < count(*) AS has_null,
       count(*) < (SELECT count(*) FROM life.main.deltas) AS has_copies,
       count(*) = 8 AND count(DISTINCT (dx, dy)) FILTER (greatest(abs(dx::BIGINT), abs(dy::BIGINT)) = 1) = 8 AS are_the_eight
FROM directions
