-- The stats of each generation in a batch.
SELECT generation, count(*) AS population, min(x) AS min_x, min(y) AS min_y, max(x) AS max_x, max(y) AS max_y
FROM temp.main.ducklife_batch
GROUP BY generation
