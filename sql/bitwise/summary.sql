-- In one pass: the tiles of the generations that are kept, and each column of tiles in the others laid over itself.
SELECT generation, x, if({is_kept}, y, NULL) AS y, bit_or(COLUMNS('^r.')) AS '\0',
       sum(bit_count(COLUMNS('^r(.)'))) AS 'count\1',
       min(run.y + CASE WHEN r0 <> 0 THEN 0 WHEN r1 <> 0 THEN 1 WHEN r2 <> 0 THEN 2 ELSE 3 END) AS min_y,
       max(run.y + CASE WHEN r3 <> 0 THEN 3 WHEN r2 <> 0 THEN 2 WHEN r1 <> 0 THEN 1 ELSE 0 END) AS max_y
FROM ducklife_run AS run
WHERE generation > 0
GROUP BY ALL
