-- All as text. One thread, since DuckDB cannot share out short rows together with line ends inside quotes.
read_csv({path}, delim = {separator}, quote = '"', escape = '"', header = true, skip = 0, comment = '',
         all_varchar = true, strict_mode = true, null_padding = true, parallel = false, allow_quoted_nulls = false,
         hive_partitioning = false)
