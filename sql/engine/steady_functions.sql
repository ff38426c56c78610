-- Each function by name: whether it always gives the same answer, and its text if it is a macro.
SELECT lower(function_name) AS name,
       bool_and(stability IS NOT DISTINCT FROM 'CONSISTENT' OR function_type = 'macro')
         -- These read the clock, though DuckDB lists them as consistent.
         AND name NOT IN ('current_localtime', 'current_localtimestamp') AS is_steady,
       bool_or(function_type IN ('aggregate', 'window')) AS is_aggregate,
       string_agg('(' || macro_definition || ')', ', ') AS definitions
FROM system.main.duckdb_functions()
WHERE function_type IN ('scalar', 'aggregate', 'window', 'macro')
GROUP BY name
