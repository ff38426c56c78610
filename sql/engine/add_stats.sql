-- Measures `cells` and records the result in one statement, which is a good part of a small generation's time.
INSERT INTO life.main.stats (generation, population, min_x, min_y, max_x, max_y)
SELECT ?, count(*), min(x), min(y), max(x), max(y) FROM life.main.cells
RETURNING population, min_x, min_y, max_x, max_y
