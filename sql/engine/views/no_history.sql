-- Stands in for the table while it is not kept. The macro is harmless only until the other views are made.
CREATE OR REPLACE MACRO memory.main.ducklife_no_history() AS 0;
CREATE OR REPLACE VIEW memory.main.history AS
SELECT range AS generation, 0 AS x, 0 AS y FROM range(memory.main.ducklife_no_history());

{views}

-- A table function's argument is computed when a query is bound. An error anywhere else might be planned away.
CREATE OR REPLACE MACRO memory.main.ducklife_no_history() AS
  error('history, births, deaths, lives and heat_map need --record, which keeps every generation')
