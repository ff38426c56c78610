DELETE FROM life.main.{table};
INSERT INTO life.main.{table} BY NAME FROM temp.main.ducklife_refill;
DROP TABLE temp.main.ducklife_refill;
