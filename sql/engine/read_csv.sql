-- Types are guessed from every row, so that a late fraction is seen and not rounded.
read_csv({path}, delim = {separator}, quote = '"', escape = '"', header = true, skip = 0, comment = '',
         sample_size = -1, strict_mode = true, null_padding = true, allow_quoted_nulls = false,
         hive_partitioning = false)
