-- Many generations in one statement, so that the step query is planned once.
CREATE OR REPLACE TEMP TABLE ducklife_batch AS
WITH RECURSIVE ducklife_run(generation, {columns}) AS (
  SELECT 0, {columns} FROM ({start})
  UNION ALL (
    -- This hides the table of the same name from the step.
    WITH {input} AS NOT MATERIALIZED (SELECT {columns} FROM ducklife_run WHERE generation < {count})
    SELECT generation, {columns}
    FROM ({step})
    -- Without this second limit, a step that makes cells from nothing would never end.
    CROSS JOIN (
{next}
    )
  )
)
{summary}
