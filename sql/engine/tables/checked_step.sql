-- What a custom step returns, as rows of cells on the board, or else an error.
SELECT CASE WHEN y IS NOT NULL AND x IS NOT NULL AND on_board(x, y) {and_is_whole} THEN x::INTEGER
            ELSE error(concat('the step returned ', row(x, y), ', but a cell must be two whole numbers, ',
                              'not NULL, and not off the board, which {remedy}'))
       END AS x,
       y::INTEGER AS y {extras}
FROM (
{step}
)
