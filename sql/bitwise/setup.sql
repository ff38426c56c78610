-- Any totalistic rule, 60 cells to an operation. A tile is 60 cells wide and
-- 4 high, with its top-left cell at (x, y). Each of its rows, r0 to r3, is a
-- BIGINT with the leftmost cell in bit 0, and bits to spare at the top.
-- The names that start with tile_ come with the rule and the board.
CREATE OR REPLACE TEMP MACRO bit_of(x) AS (x % 60 + 60) % 60;

-- The low and the high bit of a + b + c, for a whole row of cells at once.
CREATE OR REPLACE TEMP MACRO sum_low(a, b, c) AS xor(xor(a, b), c);
CREATE OR REPLACE TEMP MACRO sum_high(a, b, c) AS (a & b) | (xor(a, b) & c);

-- The same for each cell of a row and the two on its right.
CREATE OR REPLACE TEMP MACRO low_across(r) AS sum_low(r, r >> 1, r >> 2);
CREATE OR REPLACE TEMP MACRO high_across(r) AS sum_high(r, r >> 1, r >> 2);

-- The rule takes the four bits of ones + 2 * (carry + twos) + 4 * fours.
CREATE OR REPLACE TEMP MACRO next_row(alive, ones, carry, twos, fours) AS
  tile_fate(alive, ones, xor(carry, twos), xor(carry & twos, fours), carry & twos & fours);

-- A row's first two cells, moved to the spare bits. This is a quicker << 60.
CREATE OR REPLACE TEMP MACRO spare_bits(r) AS (r & 3) * (1::BIGINT << 60);
