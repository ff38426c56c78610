-- A CSV or Parquet file as rows of cells, or else an error. Rows with nothing in them are skipped.
SELECT CASE WHEN try_cast({x} AS DOUBLE) = try_cast({x} AS INTEGER) AND try_cast({y} AS DOUBLE) = try_cast({y} AS INTEGER)
            THEN {x}::INTEGER
            ELSE error(concat('x and y must be whole numbers that fit INTEGER, but a row has (',
                              coalesce({x}::VARCHAR, 'NULL'), ', ', coalesce({y}::VARCHAR, 'NULL'), ')'))
       END AS x,
       try_cast({y} AS INTEGER) AS y {extras}
FROM {source} AS file
WHERE try_cast({x} AS INTEGER) IS NOT NULL OR trim(concat({x}, {y} {others}), E' \t') <> ''
