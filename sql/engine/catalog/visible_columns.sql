-- The columns of whatever an unqualified name can mean. Unlike DESCRIBE, this binds no view.
SELECT table_name, column_name, data_type
FROM (SELECT *, list_position(['temp', 'life', 'memory'], database_name) AS place FROM system.main.duckdb_columns())
WHERE place IS NOT NULL AND schema_name = 'main' AND NOT internal AND NOT starts_with(table_name, 'ducklife_')
QUALIFY place = min(place) OVER (PARTITION BY lower(table_name))
ORDER BY table_name, column_index
