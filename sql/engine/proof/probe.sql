-- The step, on a strip that is three cells high. Each number is a column of it, with a digit for each cell.
WITH cells AS (
  SELECT x, y{kept}
  FROM (
    SELECT (place - 1)::INTEGER AS x, y::INTEGER AS y, digits::INTEGER // power % {states} AS digit
    FROM unnest(string_split('{columns}', ' ')) WITH ORDINALITY AS strip(digits, place),
         (VALUES (0, 1), (1, {states}), (2, {states} * {states})) AS down(y, power)
  )
  WHERE digit > 0
)
SELECT DISTINCT x::BIGINT, ({returned})::DOUBLE FROM (
{step}
) WHERE y = 1 AND x >= 0
