-- What can be queried beside the tables. A table of the user's with the same name comes first.

CREATE OR REPLACE VIEW memory.main.neighbour_counts AS
{neighbour_counts};

-- The rows of `cells` that are selected in the viewer.
CREATE OR REPLACE VIEW memory.main.selection AS FROM life.main.cells WHERE {selected};

-- Cells that are alive in a generation and were not in the one before. The first recorded generation has none.
CREATE OR REPLACE VIEW memory.main.births AS
SELECT generation, x, y
FROM {history} AS now
ANTI JOIN (SELECT generation + 1 AS generation, x, y FROM {history}) USING (generation, x, y)
WHERE generation > (SELECT min(generation) FROM {history});

-- Cells that are dead in a generation and were alive in the one before.
CREATE OR REPLACE VIEW memory.main.deaths AS
SELECT generation, x, y
FROM (SELECT generation + 1 AS generation, x, y FROM {history})
ANTI JOIN {history} AS now USING (generation, x, y)
WHERE generation <= (SELECT generation FROM life.main.board);

-- Each unbroken span in which a place was alive. Within a span, generation minus rank is constant.
CREATE OR REPLACE VIEW memory.main.lives AS
SELECT x, y, min(generation) AS born,
       nullif(max(generation), (SELECT generation FROM life.main.board)) + 1 AS died,
       count(*) AS generations
FROM (SELECT *, generation - row_number() OVER (PARTITION BY x, y ORDER BY generation) AS ducklife_span FROM {history})
GROUP BY x, y, ducklife_span;

-- For how many generations each place has been alive.
CREATE OR REPLACE VIEW memory.main.heat_map AS
SELECT x, y, count(*) AS generations FROM {history} GROUP BY x, y;
