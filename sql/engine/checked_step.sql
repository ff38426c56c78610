-- What a custom step returns, as a set of cells on the board, or else an error.
SELECT x, y {agreed_extras}
FROM (
  SELECT CASE
           WHEN x IS NULL OR y IS NULL THEN error('the step returned a NULL coordinate')
           WHEN {is_fraction} THEN error(concat('the step returned (', x, ', ', y, '), which is not in whole numbers'))
           WHEN NOT on_board(x, y)
             THEN error(concat('the step returned (', x, ', ', y, '), which is off the board; test with on_board(x, y)'))
           ELSE x::INTEGER
         END AS x,
         y::INTEGER AS y {cast_extras}
  FROM (
{step}
  )
)
GROUP BY x, y
