-- A plan shows a macro only as what it expands to. These expand to calls that can be recognised, and never run.
CREATE OR REPLACE TEMP MACRO on_board(x, y) AS hash('ducklife stands in for on_board', x, y)::BOOLEAN;
CREATE OR REPLACE TEMP MACRO wrap_x(x, y) AS hash('ducklife stands in for wrap_x', x, y)::INTEGER;
CREATE OR REPLACE TEMP MACRO wrap_y(x, y) AS hash('ducklife stands in for wrap_y', x, y)::INTEGER;
CREATE OR REPLACE TEMP MACRO seen_as(x, y, dx, dy) AS hash('ducklife stands in for seen_as', x, y, dx, dy)::INTEGER;
