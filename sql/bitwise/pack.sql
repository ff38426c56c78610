-- Pack: cells to tiles.
SELECT x & -8 AS x, y & -8 AS y, bit_or(1::UBIGINT << (8 * (y & 7) + (x & 7))::UBIGINT) AS bits
FROM cells
GROUP BY ALL
