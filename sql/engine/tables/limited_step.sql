-- A step that may be exploding. Its rows are counted as they come, before they can fill the memory.
FROM (
{step}
)
QUALIFY CASE WHEN row_number() OVER () <= {most} THEN true
             ELSE error('a table holds at most 100 million live cells, and the step returns more rows than that') END
