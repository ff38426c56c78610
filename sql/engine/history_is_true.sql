-- Whether `history` ends at this generation, with exactly the rows of `cells`.
SELECT (SELECT (count(*), sum(hash(generation, {columns}))) FROM life.main.history WHERE generation >= {generation})
  IS NOT DISTINCT FROM (SELECT (count(*), sum(hash({generation}::BIGINT, {columns}))) FROM life.main.cells)
