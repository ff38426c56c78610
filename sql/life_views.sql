-- What rests on the life_* functions. They are named in full, so that no macro of the user's stands in for one.

-- The board as a pattern, for the life_* functions.
CREATE OR REPLACE MACRO memory.main.life_board() AS (
  SELECT system.main.life_from_cells(coalesce(list({cell}), []), {rule}) FROM life.main.cells
);

CREATE OR REPLACE VIEW memory.main.ducklife_objects AS
SELECT unnest(system.main.life_objects(if(board IS NULL, board, {if_ruled})), max_depth := 2)
FROM (SELECT memory.main.life_board() AS board);

-- The board as still lifes, oscillators, spaceships and what has not settled.
CREATE OR REPLACE VIEW memory.main.objects AS
SELECT * EXCLUDE (pattern) REPLACE (x::INTEGER AS x, y::INTEGER AS y) FROM memory.main.ducklife_objects;

CREATE OR REPLACE VIEW memory.main.object_cells AS
SELECT id, cell.x::INTEGER AS x, cell.y::INTEGER AS y
FROM (SELECT id, unnest(system.main.life_cells(pattern)) AS cell FROM memory.main.ducklife_objects);

-- One row for each pattern file. Its cells are listed only if the query uses them.
CREATE OR REPLACE MACRO memory.main.read_patterns(files) AS TABLE
SELECT file, name, author, comments, rule, generation, population::HUGEINT AS population, width, height,
       system.main.life_cells(if(population::HUGEINT <= 1000000, pattern, NULL))::STRUCT(x BIGINT, y BIGINT)[] AS cells,
       error, pattern
FROM (SELECT filename AS file, unnest(system.main.ducklife_file(content, filename)) FROM read_blob(files));
