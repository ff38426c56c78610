-- The macros that can be found by their bare name, and whether each hides a function of DuckDB's.
-- Hiding one of ours does no harm, since our own SQL names those in full.
SELECT lower(function_name) AS name,
       bool_or(database_name = 'life') AS is_stored,
       bool_or(database_name = 'system') AND name NOT SIMILAR TO '(duck)?life_.*' AS hides_built_in,
       coalesce(max(function_oid) FILTER (database_name = 'temp'), 0) AS oid
FROM system.main.duckdb_functions()
WHERE database_name IN ('system', 'temp') OR (database_name IN ('life', 'memory') AND schema_name = 'main')
GROUP BY name
HAVING bool_or(database_name <> 'system')
