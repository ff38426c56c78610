-- What the bitwise step needs to know of the rule and the board. An unbounded side is NULL.

-- The cells that live, from whether they did and the four bits of their 3x3 total.
CREATE OR REPLACE TEMP MACRO tile_fate(alive, bit0, bit1, bit2, bit3) AS {fate};

-- The bits of a tile's row that are on the board, if the row is; and those bits, or none if it is not.
CREATE OR REPLACE TEMP MACRO tile_columns(x) AS
  if({width} IS NULL OR x BETWEEN 0 AND {width} - 60, (1::BIGINT << 60) - 1,
     ((1::BIGINT << least(greatest({width} - x, 0), 60)) - (1::BIGINT << least(greatest(-x, 0), 60))));
CREATE OR REPLACE TEMP MACRO tile_row_part(y, bits) AS if({height} IS NULL OR y BETWEEN 0 AND {height} - 1, bits, 0);

CREATE OR REPLACE TEMP MACRO tile_is_at_seam(x, y) AS
  {is_torus} AND (x NOT BETWEEN 1 AND coalesce({width} - 61, x) OR y NOT BETWEEN 1 AND coalesce({height} - 5, y));

-- Which column, row or corner of a torus is seen where. NULL leaves that coordinate alone.
CREATE OR REPLACE TEMP TABLE tile_seams AS
FROM (VALUES (NULL::INTEGER, NULL::INTEGER), (0, {width}), ({width} - 1, -1)) AS across(from_x, to_x),
     (VALUES (NULL::INTEGER, NULL::INTEGER), (0, {height}), ({height} - 1, -1)) AS down(from_y, to_y)
WHERE (from_x IS NULL) = (to_x IS NULL) AND (from_y IS NULL) = (to_y IS NULL) AND coalesce(to_x, to_y) IS NOT NULL;
