-- A stock step whose sums stay SMALLINT, if its cells are.
WITH deltas AS (SELECT dx::SMALLINT AS dx, dy::SMALLINT AS dy FROM life.main.deltas)
FROM ({step})
