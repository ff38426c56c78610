-- The plane, and boards with dead edges: nothing wraps.
CREATE OR REPLACE TEMP MACRO wrap_x(x, y) AS x;
CREATE OR REPLACE TEMP MACRO wrap_y(x, y) AS y;
CREATE OR REPLACE TEMP MACRO on_board(x, y) AS {inside};

-- The bit for a cell in the 3x3 block of the place (x, y), which it reached by going (dx, dy).
CREATE OR REPLACE TEMP MACRO seen_as(x, y, dx, dy) AS 1 << (4 + dx + 3 * dy);
