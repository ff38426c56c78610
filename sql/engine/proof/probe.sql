-- The step, on a strip that is three cells high. Each number is a column of it, with a bit for each cell.
WITH cells AS (
  SELECT (place - 1)::INTEGER AS x, y::INTEGER AS y
  FROM unnest({columns}) WITH ORDINALITY AS strip(bits, place), range(3) AS down(y)
  WHERE (bits >> y) & 1 = 1
)
SELECT x::BIGINT FROM (
{step}
) WHERE y = 1 AND x >= 0
