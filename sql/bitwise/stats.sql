-- The stats of each generation in a batch. A run of ones is cut to its highest, lest a DOUBLE round it up.
SELECT generation, sum(count0 + count1 + count2 + count3) AS population,
       min(x + floor(log2(bits & -bits))) AS min_x, min(min_y) AS min_y,
       max(x + floor(log2(bits & (~(bits >> 1))))) AS max_x, max(max_y) AS max_y
FROM (SELECT *, r0 | r1 | r2 | r3 AS bits FROM temp.main.ducklife_batch)
GROUP BY generation
