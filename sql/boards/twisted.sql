-- The Klein bottle and the cross-surface: crossing a twisted edge mirrors the coordinate along it.
CREATE OR REPLACE TEMP MACRO ducklife_mirrors_x(y) AS {twist_x} AND ducklife_twisted(y, {height});
CREATE OR REPLACE TEMP MACRO ducklife_mirrors_y(x) AS {twist_y} AND ducklife_twisted(x, {width});
CREATE OR REPLACE TEMP MACRO wrap_x(x, y) AS CASE WHEN on_board(x, y) THEN x
  ELSE ducklife_fold(if(ducklife_mirrors_x(y), -1 - x - {shift}, x), {width}) END;
CREATE OR REPLACE TEMP MACRO wrap_y(x, y) AS CASE WHEN on_board(x, y) THEN y
  ELSE ducklife_fold(if(ducklife_mirrors_y(x), -1 - y - {shift}, y), {height}) END;

-- What comes across a twisted edge is seen from the mirrored direction.
CREATE OR REPLACE TEMP MACRO seen_as(x, y, dx, dy) AS 1 << (4 + CASE WHEN on_board(x, y) THEN dx + 3 * dy
  ELSE if(ducklife_mirrors_x(y), -dx, dx) + 3 * if(ducklife_mirrors_y(x), -dy, dy) END);
