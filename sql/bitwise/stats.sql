-- The stats of each generation in a batch, from the keys of summary.sql.
SELECT generation, population,
       drift + 8 * (min_x >> 8) + floor(log2(min_x & 255)) AS min_x,
       drift + 4 * (min_y >> 32) + floor(log2(min_y & 4294967295) / 8) AS min_y,
       drift + 8 * (max_x >> 8) + floor(log2(max_x & 255)) AS max_x,
       drift + 4 * (max_y >> 32) + floor(log2(max_y & 4294967295) / 8) AS max_y
FROM (
  SELECT generation, generation % 8 AS drift, sum(population) AS population,
         min(min_x) AS min_x, min(min_y) AS min_y, max(max_x) AS max_x, max(max_y) AS max_y
  FROM temp.main.ducklife_batch
  GROUP BY generation
)
