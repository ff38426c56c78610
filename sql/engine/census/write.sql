-- One shard. `docs/census.md` describes its columns, which later releases must go on reading.
COPY (
  SELECT 1 AS format_version, {rule} AS rule, {symmetry} AS symmetry, {prefix} AS prefix,
         {first}::BIGINT AS first_soup, {soups}::BIGINT AS soups, unnest(found),
         {longest_lived}::STRUCT(soup BIGINT, lifespan BIGINT)[] AS longest_lived
  FROM unnest({objects}::JSON::STRUCT(apgcode VARCHAR, name VARCHAR, count BIGINT, samples BIGINT[])[]) AS objects(found)
) TO {path} (FORMAT parquet, USE_TMP_FILE false)
