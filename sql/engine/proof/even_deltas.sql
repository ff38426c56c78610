-- Whether `deltas` lies in the 3x3 block, and is the same when mirrored or turned.
SELECT NOT EXISTS (
  SELECT -dx, dy FROM life.main.deltas UNION SELECT dy, dx FROM life.main.deltas
  EXCEPT SELECT dx, dy FROM life.main.deltas WHERE abs(dx) <= 1 AND abs(dy) <= 1
)
