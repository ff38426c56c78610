-- Boards whose edges are joined. Most places are inside, and skip the arithmetic.
CREATE OR REPLACE TEMP MACRO on_board(x, y) AS {inside};

-- How often a coordinate has gone round a side, and where that leaves it. An unbounded side is NULL.
CREATE OR REPLACE TEMP MACRO ducklife_fold(n, side) AS coalesce((n::BIGINT % side + side) % side, n)::INTEGER;
CREATE OR REPLACE TEMP MACRO ducklife_laps(n, side) AS (n::BIGINT - ducklife_fold(n, side)) // side;
CREATE OR REPLACE TEMP MACRO ducklife_twisted(n, side) AS ducklife_laps(n, side) % 2 <> 0;
