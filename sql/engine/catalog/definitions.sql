-- What a name in a step may stand for: SQL, or with no text, a function whose answer can change from call to call.
-- Listing the functions takes longer than all the rest of the analysis, so it is done only if it is wanted.
SELECT DISTINCT lower(function_name), macro_definition, NOT internal
FROM system.main.duckdb_functions()
WHERE {wants_functions} AND (macro_definition IS NOT NULL OR stability <> 'CONSISTENT')
UNION ALL
SELECT lower(view_name), sql, database_name <> 'temp' OR view_name <> 'rule_table'
FROM system.main.duckdb_views() WHERE NOT internal
