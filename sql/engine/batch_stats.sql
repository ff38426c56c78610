-- The stats of each generation in a batch.
SELECT generation, sum(ducklife_population) AS population,
       min(ducklife_min_x) AS min_x, min(ducklife_min_y) AS min_y,
       max(ducklife_max_x) AS max_x, max(ducklife_max_y) AS max_y
FROM temp.main.ducklife_batch
GROUP BY generation
