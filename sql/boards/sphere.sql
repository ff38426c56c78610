-- The top is joined to the left, and the right to the bottom. A corner is its own diagonal neighbour.
CREATE OR REPLACE TEMP MACRO ducklife_beyond(n) AS n NOT BETWEEN 0 AND {width} - 1;
CREATE OR REPLACE TEMP MACRO ducklife_bounce(n) AS ducklife_fold(if(ducklife_twisted(n, {width}), -1 - n, n), {width});
CREATE OR REPLACE TEMP MACRO wrap_x(x, y) AS CASE WHEN on_board(x, y) THEN x
  ELSE ducklife_bounce(if(ducklife_beyond(x) AND ducklife_beyond(y), x, y)) END;
CREATE OR REPLACE TEMP MACRO wrap_y(x, y) AS CASE WHEN on_board(x, y) THEN y
  ELSE ducklife_bounce(if(ducklife_beyond(x) AND ducklife_beyond(y), y, x)) END;

-- What comes across an edge has made a quarter turn.
CREATE OR REPLACE TEMP MACRO seen_as(x, y, dx, dy) AS 1 << (4 + CASE
  WHEN ducklife_beyond(x) AND ducklife_beyond(y) THEN -dx - 3 * dy
  WHEN ducklife_beyond(x) THEN dy - 3 * dx
  WHEN ducklife_beyond(y) THEN 3 * dx - dy
  ELSE dx + 3 * dy END);
