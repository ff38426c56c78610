-- One generation of a rule table, such as WireWorld. `rule_tree` is the rule
-- as a tree of choices: at each node, one cell's state leads to the next.
ALTER TABLE cells ADD COLUMN IF NOT EXISTS state INTEGER DEFAULT 1;

-- Each cell tells its own place and each one next to it its state, and
-- where it sits, as one of the nine bits of a 3x3 block.
WITH neighbours AS (
  SELECT wrap_x(cells.x + deltas.dx, cells.y + deltas.dy) AS x,
         wrap_y(cells.x + deltas.dx, cells.y + deltas.dy) AS y,
         seen_as(cells.x + deltas.dx, cells.y + deltas.dy, dx, dy) AS bit, state
  FROM cells CROSS JOIN deltas
  UNION ALL
  SELECT x, y, 16, state FROM cells
),

-- The rows that a place receives become its 3x3 block of states.
blocks AS (
  SELECT x, y,
    max(if(bit = 16, state, 0)) AS state,
    max(if(bit = 256, state, 0)) AS nw, max(if(bit = 128, state, 0)) AS north,
    max(if(bit = 64, state, 0)) AS ne,  max(if(bit = 32, state, 0)) AS west,
    max(if(bit = 8, state, 0)) AS east, max(if(bit = 4, state, 0)) AS sw,
    max(if(bit = 2, state, 0)) AS south, max(if(bit = 1, state, 0)) AS se
  FROM neighbours
  WHERE on_board(x, y)
  GROUP BY x, y
),

-- Nine choices lead from node 0 to the next state, or to 256 for no change.
-- Outer joins stay in this order. Inner ones might join the tree to itself.
fates AS (
  SELECT x, y, CASE WHEN i.next = 256 THEN blocks.state
                    WHEN i.next < 256 THEN i.next
                    ELSE error('a cell has a state that the rule lacks')
               END AS state
  FROM blocks
  LEFT JOIN rule_tree a ON a.node = 0      AND a.state = blocks.state
  LEFT JOIN rule_tree b ON b.node = a.next AND b.state = nw
  LEFT JOIN rule_tree c ON c.node = b.next AND c.state = ne
  LEFT JOIN rule_tree d ON d.node = c.next AND d.state = sw
  LEFT JOIN rule_tree e ON e.node = d.next AND e.state = se
  LEFT JOIN rule_tree f ON f.node = e.next AND f.state = north
  LEFT JOIN rule_tree g ON g.node = f.next AND g.state = west
  LEFT JOIN rule_tree h ON h.node = g.next AND h.state = east
  LEFT JOIN rule_tree i ON i.node = h.next AND i.state = south
)

-- State 0 is no cell.
SELECT x, y, state FROM fates WHERE state > 0
