-- The rule, from 512 ones and zeros. A view, so that it cannot drift from board.rule.
CREATE OR REPLACE TEMP VIEW rule_table AS
SELECT block::INTEGER AS neighbourhood, '{table}'[block + 1] = '1' AS alive FROM range(512) AS blocks(block);

CREATE OR REPLACE TEMP MACRO rule_states() AS {states};
