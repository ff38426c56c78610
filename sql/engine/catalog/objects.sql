-- What stands in the board's database, and what is temporary. None of it is run by being listed.
SELECT 'table', table_name, temporary, sql, table_oid, comment IS NOT NULL
FROM system.main.duckdb_tables() WHERE temporary OR (database_name = 'life' AND schema_name = 'main')
UNION ALL
SELECT 'view', view_name, temporary, '', view_oid, false
FROM system.main.duckdb_views() WHERE NOT internal AND (temporary OR (database_name = 'life' AND schema_name = 'main'))
UNION ALL
SELECT 'index', table_name, false, sql, index_oid, false
FROM system.main.duckdb_indexes() WHERE database_name = 'life' AND schema_name = 'main'
UNION ALL
SELECT 'trigger', table_name, false, trigger_name, trigger_oid, false
FROM system.main.duckdb_triggers() WHERE database_name = 'life' AND schema_name = 'main'
