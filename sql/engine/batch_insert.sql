-- A batch's generations before its last, renumbered, into a table of the timeline.
INSERT INTO life.main.{table} BY NAME
SELECT * REPLACE (generation + {first}::BIGINT AS generation) FROM ({rows}) WHERE generation < {last}
