-- Step. On a torus, each edge is first copied to just beyond the opposite one.
WITH with_ghosts AS (
  SELECT x, y, bits FROM tiles
  UNION ALL
  SELECT x + coalesce((to_x - x) & -8, 0), y + coalesce((to_y - y) & -8, 0),
         (bits >> (coalesce(from_x - x, 0) + 8 * coalesce(from_y - y, 0))::UBIGINT
           & if(from_x IS NULL, ~0::UBIGINT, tile_column(0))
           & if(from_y IS NULL, ~0::UBIGINT, tile_row(0)))
         << (coalesce((to_x - x) & 7, 0) + 8 * coalesce((to_y - y) & 7, 0))::UBIGINT
  FROM (FROM tiles WHERE tile_touches_seam(x, y)) CROSS JOIN tile_seams
  WHERE coalesce(from_x - x, 0) BETWEEN 0 AND 7 AND coalesce(from_y - y, 0) BETWEEN 0 AND 7
),
-- A tile with two more columns and rows is 10x10, and decides the 8x8 in its
-- middle. So tiles drift one cell down and right, and need only three others.
gathered AS (
  SELECT x + dx AS x, y + dy AS y,
         bit_or(bits & own) AS own, bit_or(bits & east) AS east,
         bit_or(bits & south) AS south, bit_or(bits & corner) AS corner
  FROM with_ghosts CROSS JOIN tile_deltas
  WHERE (bits & part) <> 0
  GROUP BY ALL
),
shifted AS (
  SELECT x, y, own AS a, one_left(own, east) AS b, two_left(own, east) AS c,
         south AS d, one_left(south, corner) AS e, two_left(south, corner) AS f
  FROM gathered
),
-- Three cells side by side add up to a number of two bits.
across AS (
  SELECT x, y, one_up(b, e) AS alive,
         sum_low(a, b, c) AS low, sum_low(d, e, f) AS south_low,
         sum_high(a, b, c) AS high, sum_high(d, e, f) AS south_high
  FROM shifted
),
stacked AS (
  SELECT x, y, alive,
         low AS a, one_up(low, south_low) AS b, two_up(low, south_low) AS c,
         high AS d, one_up(high, south_high) AS e, two_up(high, south_high) AS f
  FROM across
),
-- Three of those make the 3x3 total: ones + 2 * (carry + twos) + 4 * fours.
totals AS (
  SELECT x + 1 AS x, y + 1 AS y, alive,
         sum_low(a, b, c) AS ones, sum_high(a, b, c) AS carry,
         sum_low(d, e, f) AS twos, sum_high(d, e, f) AS fours
  FROM stacked
)
-- The rule takes the total's four bits, lowest first.
SELECT x, y, tile_clip(x, y) & tile_fate(
  alive, ones, xor(carry, twos), xor(carry & twos, fours), carry & twos & fours
) AS bits
FROM totals
