-- Any totalistic rule, 64 cells to an operation. A tile is an 8x8 square in
-- a UBIGINT, with its top-left cell at (x, y) and in bit 0; bit = 8 * row +
-- column. tile_fate, tile_clip and tile_seams come with the rule and board.
CREATE OR REPLACE TEMP MACRO tile_column(c) AS '0x0101010101010101'::UBIGINT << c::UBIGINT;
CREATE OR REPLACE TEMP MACRO tile_row(r) AS 255::UBIGINT << (8 * r)::UBIGINT;

-- A tile's cells moved left or up, with the gap filled from the next tile's
-- first two columns or rows. To multiply is DuckDB's fastest left shift.
CREATE OR REPLACE TEMP MACRO one_left(own, east) AS
  ((own >> 1) & (~tile_column(7))) | ((east & tile_column(0)) * 128::UBIGINT);
CREATE OR REPLACE TEMP MACRO two_left(own, east) AS
  ((own >> 2) & (~(tile_column(6) | tile_column(7)))) | (east * 64::UBIGINT);
CREATE OR REPLACE TEMP MACRO one_up(own, south) AS
  (own >> 8) | ((south & tile_row(0)) * (1::UBIGINT << 56));
CREATE OR REPLACE TEMP MACRO two_up(own, south) AS
  (own >> 16) | (south * (1::UBIGINT << 48));

-- The low and the high bit of a + b + c, for 64 cells at once.
CREATE OR REPLACE TEMP MACRO sum_low(a, b, c) AS xor(xor(a, b), c);
CREATE OR REPLACE TEMP MACRO sum_high(a, b, c) AS (a & b) | (c & (a | b));

-- What a tile gives to itself, and to the tiles left of it and above it.
CREATE OR REPLACE TEMP TABLE tile_deltas AS
SELECT dx, dy, part,
       if(dx = 0 AND dy = 0, part, 0) AS own, if(dx < 0 AND dy = 0, part, 0) AS east,
       if(dx = 0 AND dy < 0, part, 0) AS south, if(dx < 0 AND dy < 0, part, 0) AS corner
FROM (VALUES (0, ~0::UBIGINT), (-8, tile_column(0) | tile_column(1))) AS across(dx, columns),
     (VALUES (0, ~0::UBIGINT), (-8, tile_row(0) | tile_row(1))) AS down(dy, rows),
     (SELECT columns & rows AS part);
