-- A column's least and greatest value, or no rows if it has a NULL.
SELECT unnest([min({column}), max({column})])::DOUBLE FROM {table} HAVING bool_and({column} IS NOT NULL)
