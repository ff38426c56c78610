-- A range rule: the sums at which an empty place (state 0) or a live cell (state 1) is alive next.
CREATE OR REPLACE TEMP VIEW rule_counts AS
SELECT state, least, most
FROM (SELECT unnest({counts}::STRUCT(parity INTEGER, state INTEGER, least INTEGER, most INTEGER)[], max_depth := 2))
WHERE parity = {parity};

-- What a cell sends, by its state, and then by its place too.
CREATE OR REPLACE TEMP MACRO rule_sends(state) AS {sends};
CREATE OR REPLACE TEMP MACRO rule_weight(dx, dy, state) AS {weight} * rule_sends(state);
