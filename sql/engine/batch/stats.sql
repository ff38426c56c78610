-- The stats of each generation in a batch.
SELECT generation, ducklife_population AS population,
       ducklife_min_x AS min_x, ducklife_min_y AS min_y, ducklife_max_x AS max_x, ducklife_max_y AS max_y
FROM temp.main.ducklife_batch
WHERE ducklife_population IS NOT NULL AND generation > 0
