-- Pack: cells to rows, and rows to tiles.
SELECT x, y & -4 AS y,
       bit_or(if(y & 3 = 0, bits, 0)) AS r0, bit_or(if(y & 3 = 1, bits, 0)) AS r1,
       bit_or(if(y & 3 = 2, bits, 0)) AS r2, bit_or(if(y & 3 = 3, bits, 0)) AS r3
FROM (
  SELECT x - bit_of(x) AS x, y, bit_or(1::BIGINT << bit_of(x)) AS bits
  FROM cells
  GROUP BY ALL
)
GROUP BY ALL
