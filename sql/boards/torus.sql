-- Opposite edges are joined. shifted.sql could say this too, but takes far longer to plan.
CREATE OR REPLACE TEMP MACRO wrap_x(x, y) AS CASE WHEN x >= 0 AND x < {width} THEN x ELSE ducklife_fold(x, {width}) END;
CREATE OR REPLACE TEMP MACRO wrap_y(x, y) AS CASE WHEN y >= 0 AND y < {height} THEN y ELSE ducklife_fold(y, {height}) END;
CREATE OR REPLACE TEMP MACRO seen_as(x, y, dx, dy) AS 1 << (4 + dx + 3 * dy);
