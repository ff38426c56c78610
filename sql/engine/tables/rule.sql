-- A Life-like rule, from 512 ones and zeros; other families have no rows. A view, so that it cannot drift from board.rule.
CREATE OR REPLACE TEMP VIEW rule_table AS
SELECT block::INTEGER AS neighbourhood, '{table}'[block + 1] = '1' AS alive FROM range({blocks}) AS blocks(block);

CREATE OR REPLACE TEMP MACRO rule_states() AS {states};
