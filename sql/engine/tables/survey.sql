-- The stats of `cells`, and what would keep it from being a set of places.
SELECT count(*), min(x), min(y), max(x), max(y),
       least(count(x), count(y)) < count(*) AS has_null,
       count(DISTINCT y::BIGINT * 4294967296 + (x::BIGINT + 2147483648)) AS places
FROM life.main.cells
