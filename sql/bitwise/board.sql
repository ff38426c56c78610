-- What the bitwise step needs to know of the rule and the board. An unbounded side is NULL.

-- The cells that live, from whether they did and the four bits of their 3x3 total.
CREATE OR REPLACE TEMP MACRO tile_fate(alive, bit0, bit1, bit2, bit3) AS {fate};

-- A tile's first n columns, and its first n rows.
CREATE OR REPLACE TEMP MACRO ducklife_columns(n) AS
  ((1 << least(greatest(n, 0), 8)) - 1)::UBIGINT * '0x0101010101010101'::UBIGINT;
CREATE OR REPLACE TEMP MACRO ducklife_rows(n) AS (~0::UBIGINT) >> (64 - 8 * least(greatest(n, 0), 8))::UBIGINT;

-- The part of a tile that is on the board.
CREATE OR REPLACE TEMP MACRO tile_clip(x, y) AS
  CASE WHEN {width} IS NULL OR x BETWEEN 0 AND {width} - 8 THEN ~0::UBIGINT
       ELSE xor(ducklife_columns({width} - x), ducklife_columns(-x)) END
  & CASE WHEN {height} IS NULL OR y BETWEEN 0 AND {height} - 8 THEN ~0::UBIGINT
         ELSE xor(ducklife_rows({height} - y), ducklife_rows(-y)) END;

CREATE OR REPLACE TEMP MACRO tile_touches_seam(x, y) AS
  {is_torus} AND (x NOT BETWEEN 1 AND coalesce({width} - 9, x) OR y NOT BETWEEN 1 AND coalesce({height} - 9, y));

-- Which column, row or corner of a torus is seen where. NULL leaves that coordinate alone.
CREATE OR REPLACE TEMP TABLE tile_seams AS
FROM (VALUES (NULL::INTEGER, NULL::INTEGER), (0, {width}), ({width} - 1, -1)) AS across(from_x, to_x),
     (VALUES (NULL::INTEGER, NULL::INTEGER), (0, {height}), ({height} - 1, -1)) AS down(from_y, to_y)
WHERE (from_x IS NULL) = (to_x IS NULL) AND (from_y IS NULL) = (to_y IS NULL) AND coalesce(to_x, to_y) IS NOT NULL;
