-- The value that all rows of one cell have in a column.
CASE WHEN min({column}) IS DISTINCT FROM max({column}) OR count({column}) NOT IN (0, count(*))
     THEN error(concat('the cell (', x, ', ', y, ') has rows that differ in ', {name}))
     ELSE min({column})
END AS {column}
