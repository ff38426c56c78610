-- Unpack: tiles to cells, by way of the tiles' rows that have any.
SELECT * EXCLUDE (bits, c) REPLACE (x + c AS x)
FROM (
  SELECT * EXCLUDE (r) REPLACE (y + r AS y, ((bits >> (8 * r)::UBIGINT) & 255)::INTEGER AS bits)
  FROM next CROSS JOIN (SELECT range::INTEGER AS r FROM range(8))
  WHERE (bits & tile_row(r)) <> 0
)
CROSS JOIN (SELECT range::INTEGER AS c FROM range(8))
WHERE (bits & (1 << c)) <> 0
