UPDATE life.main.board
SET generation = {generation}, rule = {law}, width = {width}, height = {height}, edges = {edges}, seed = {seed};

DELETE FROM life.main.custom_step;
