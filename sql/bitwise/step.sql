-- Step. On a torus, each edge is first copied to just beyond the opposite one.
WITH ghosts AS (
  SELECT coalesce(to_x - to_bit, x) AS x, coalesce(to_y - to_row, y) AS y,
         from_x - x AS from_bit, to_bit,
         coalesce(edge * (to_row = 0)::BIGINT, r0) AS r0, coalesce(edge * (to_row = 1)::BIGINT, r1) AS r1,
         coalesce(edge * (to_row = 2)::BIGINT, r2) AS r2, coalesce(edge * (to_row = 3)::BIGINT, r3) AS r3
  FROM (
    SELECT *, bit_of(to_x - x) AS to_bit, (to_y - y) & 3 AS to_row, [r0, r1, r2, r3][from_y - y + 1] AS edge
    FROM (FROM tiles WHERE tile_is_at_seam(x, y)) CROSS JOIN tile_seams
    WHERE coalesce(from_x - x, 0) BETWEEN 0 AND 59 AND coalesce(from_y - y, 0) BETWEEN 0 AND 3
  )
),
with_ghosts AS (
  FROM tiles
  UNION ALL
  SELECT x, y, coalesce((COLUMNS('^r') >> from_bit & 1) << to_bit, COLUMNS('^r')) FROM ghosts
),
-- Each tile lends two columns to the one on its left, and two rows to the one
-- above. A window of 62x6 then decides the 60x4 in its middle, so tiles drift
-- one cell right and down, and need only three others.
widened AS (
  SELECT x + dx AS x, y, if(dx = 1, COLUMNS('^r.'), spare_bits(COLUMNS('^r.'))) AS '\0'
  FROM with_ghosts CROSS JOIN (VALUES (1), (1 - 60)) AS sideways(dx)
),
windows AS (
  SELECT x, y + dy AS y,
         bit_or(r0 & own) AS r0, bit_or(r1 & own) AS r1, bit_or(r2 & own) AS r2, bit_or(r3 & own) AS r3,
         bit_or(r0 & lent) AS r4, bit_or(r1 & lent) AS r5
  FROM (FROM widened WHERE (r0 | r1 | r2 | r3) <> 0)
  CROSS JOIN (VALUES (1, ~0::BIGINT, 0::BIGINT), (1 - 4, 0, ~0)) AS upwards(dy, own, lent)
  GROUP BY ALL
),
-- Three cells, one above the other, add up to a number of two bits.
stacked AS (
  SELECT x, y,
         r1 >> 1 AS alive0, sum_low(r1, r2, r0) AS low0, sum_high(r1, r2, r0) AS high0,
         r2 >> 1 AS alive1, sum_low(r1, r2, r3) AS low1, sum_high(r1, r2, r3) AS high1,
         r3 >> 1 AS alive2, sum_low(r3, r4, r2) AS low2, sum_high(r3, r4, r2) AS high2,
         r4 >> 1 AS alive3, sum_low(r3, r4, r5) AS low3, sum_high(r3, r4, r5) AS high3
  FROM windows
),
-- Three of those, side by side, make the 3x3 total.
totals AS (
  SELECT x, y, COLUMNS('^alive'), tile_columns(x) AS on_board,
         low_across(COLUMNS('^low(.)')) AS 'ones\1', high_across(COLUMNS('^low(.)')) AS 'carry\1',
         low_across(COLUMNS('^high(.)')) AS 'twos\1', high_across(COLUMNS('^high(.)')) AS 'fours\1'
  FROM stacked
),
decided AS (
  SELECT x, y,
         next_row(alive0, ones0, carry0, twos0, fours0) & tile_row_part(y, on_board) AS r0,
         next_row(alive1, ones1, carry1, twos1, fours1) & tile_row_part(y + 1, on_board) AS r1,
         next_row(alive2, ones2, carry2, twos2, fours2) & tile_row_part(y + 2, on_board) AS r2,
         next_row(alive3, ones3, carry3, twos3, fours3) & tile_row_part(y + 3, on_board) AS r3
  FROM totals
)
FROM decided WHERE (r0 | r1 | r2 | r3) <> 0
