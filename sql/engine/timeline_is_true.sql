-- Whether a table of the timeline ends at this generation, with exactly the expected rows.
SELECT (SELECT (count(*), sum(hash(generation, {columns}))) FROM life.main.{table} WHERE generation >= {generation})
  IS NOT DISTINCT FROM (SELECT (count(*), sum(hash(generation, {columns}))) FROM ({expected}))
