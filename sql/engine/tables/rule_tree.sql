-- A rule table's tree, from the list of its branches. The root is node 0.
CREATE OR REPLACE TEMP TABLE ducklife_tree AS
SELECT ((place - 1) // {states})::INTEGER AS node, ((place - 1) % {states})::INTEGER AS state, next::INTEGER AS next
FROM unnest(string_split('{branches}', ' ')) WITH ORDINALITY AS branches(next, place);

CREATE OR REPLACE TEMP VIEW rule_tree AS FROM ducklife_tree;
