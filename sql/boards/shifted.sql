-- Opposite edges are joined, with a shift along one pair.
CREATE OR REPLACE TEMP MACRO wrap_x(x, y) AS CASE WHEN on_board(x, y) THEN x
  ELSE ducklife_fold(if({shift_x} = 0, x, x + {shift_x} * ducklife_laps(y, {height})), {width}) END;
CREATE OR REPLACE TEMP MACRO wrap_y(x, y) AS CASE WHEN on_board(x, y) THEN y
  ELSE ducklife_fold(if({shift_y} = 0, y, y + {shift_y} * ducklife_laps(x, {width})), {height}) END;
CREATE OR REPLACE TEMP MACRO seen_as(x, y, dx, dy) AS 1 << (4 + dx + 3 * dy);
