-- Unpack: tiles to rows, and rows to cells.
SELECT * EXCLUDE (bits, dx, one_bit) REPLACE (x + dx AS x)
FROM (
  SELECT * EXCLUDE (r0, r1, r2, r3, dy) REPLACE (y + dy AS y), [r0, r1, r2, r3][dy + 1] AS bits
  FROM next CROSS JOIN (VALUES (0), (1), (2), (3)) AS down(dy)
)
CROSS JOIN (SELECT range::INTEGER AS dx, 1::BIGINT << range AS one_bit FROM range(60))
WHERE (bits & one_bit) <> 0
