-- Every place that is alive or has a live neighbour.
SELECT x, y, sum(n)::INTEGER AS n, bool_or(alive) AS alive
FROM (
  SELECT wrap_x(x + dx, y + dy) AS x, wrap_y(x + dx, y + dy) AS y, 1 AS n, false AS alive
  FROM {schema}cells CROSS JOIN {schema}deltas
  WHERE {is_alive}
  UNION ALL
  SELECT x, y, 0, true FROM {schema}cells WHERE {is_alive}
)
WHERE on_board(x, y)
GROUP BY x, y
