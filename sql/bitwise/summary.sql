-- The tiles of the generations that are kept, and for all generations the population and four keys from which
-- stats.sql reads the bounds. A key is a place followed by some of a tile's bits, so that the least or greatest key
-- holds the outermost cell. That is far cheaper than finding each tile's own bounds.
SELECT generation, if({is_kept}, x, NULL) AS x, if({is_kept}, y, NULL) AS y, bit_or(bits) AS bits,
       sum(bit_count(top) + bit_count(bottom)) AS population,
       min(left_edge + (columns & -columns)) AS min_x,
       max(left_edge + columns) AS max_x,
       min(top_edge + if(top > 0, top & -top, 4294967296 + (bottom & -bottom))) AS min_y,
       max(top_edge + if(bottom > 0, 4294967296 + bottom, top)) AS max_y
FROM (
  SELECT *, (half | (half >> 8)) & 255 AS columns,
         -- A generation's tiles are 8 apart, and start `generation` cells along.
         (x >> 3)::BIGINT * 256 AS left_edge, (y >> 3)::BIGINT * 8589934592 AS top_edge
  FROM (
    SELECT *, (top | bottom) | ((top | bottom) >> 16) AS half
    FROM (SELECT *, (bits & 4294967295)::BIGINT AS top, (bits >> 32)::BIGINT AS bottom FROM ducklife_run)
  )
)
WHERE generation > 0 AND bits <> 0
GROUP BY ALL
