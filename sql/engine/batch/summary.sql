-- A row of stats for each generation, and the cells of those that are kept.
-- The first half has no filter, because DuckDB would join the two by OR and test that on every row.
SELECT generation, count(*) AS ducklife_population,
       min(x) AS ducklife_min_x, min(y) AS ducklife_min_y, max(x) AS ducklife_max_x, max(y) AS ducklife_max_y
FROM ducklife_run
GROUP BY generation
UNION ALL BY NAME
FROM ducklife_run WHERE {is_kept}
