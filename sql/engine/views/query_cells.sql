-- The places in a user's query. The limit, a table's own, ends a query that would never end.
SELECT x, y, value
FROM (SELECT try_cast(x AS INTEGER) AS x, try_cast(y AS INTEGER) AS y, ({value})::VARCHAR AS value {source})
WHERE x IS NOT NULL AND y IS NOT NULL
LIMIT 100000000
