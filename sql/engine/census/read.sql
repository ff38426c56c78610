-- Some shards, a row for each object in each.
SELECT format_version, rule, symmetry, prefix, apgcode, count, to_json(samples)::VARCHAR,
       to_json([[longest.lifespan, longest.soup] FOR longest IN longest_lived])::VARCHAR
FROM read_parquet([{paths}])
