-- In one pass: a row for each cell of the generations that are kept, and one row for each of the others.
SELECT generation, if({is_kept}, x, 0) AS x, if({is_kept}, y, 0) AS y {extras},
       count(*) AS ducklife_population,
       min(run.x) AS ducklife_min_x, min(run.y) AS ducklife_min_y,
       max(run.x) AS ducklife_max_x, max(run.y) AS ducklife_max_y
FROM ducklife_run AS run
WHERE generation > 0
GROUP BY ALL
