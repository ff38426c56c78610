"""The extension in PyPI's DuckDB. DUCKLIFE_EXTENSION is its path, and `ducklife` is on the path."""

import os
import re
import subprocess
from pathlib import Path

import duckdb
import pytest

EXTENSION = Path(os.environ["DUCKLIFE_EXTENSION"]).resolve()
DOCS = Path(__file__).parents[2] / "docs"


def connect(database=":memory:", read_only=False):
    connection = duckdb.connect(database, read_only, {"allow_unsigned_extensions": True})
    connection.load_extension(str(EXTENSION))
    return connection


def test_the_notebook_page_runs(tmp_path, monkeypatch, capsys):
    page = (DOCS / "notebook.md").read_text()
    monkeypatch.chdir(tmp_path)
    Path("ducklife.duckdb_extension").symlink_to(EXTENSION)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert capsys.readouterr().out == "".join(re.findall(r"```text\n(.*?)```", page, re.DOTALL))
    assert "density" in Path("decay.svg").read_text()


@pytest.mark.parametrize(
    "call",
    [
        "life_cells(life_evolve(life_soup(9, 9, 0.5, 1), 1e2))",
        "life_from_cells([{x: 1, y: 2}, {x: -1, y: 0}], 'HighLife')",
        "life_find(life_union(life_turn('glider', 'rot90'), life_shift('block', 9, 9)), 'block')",
        "life_bounds(life_except('pulsar', life_intersect('pulsar', 'block')))",
        "life_populations('r-pentomino', 9)",
        "life_identify('r-pentomino')",
        "life_objects(life_evolve('r-pentomino', 2^11))",
        "life_census('a_', 0, 3)",
        "life_population(NULL) IS NULL",
    ],
)
def test_a_function_gives_what_it_does_in_ducklife(call):
    query = f"SELECT md5(({call})::VARCHAR) AS digest"
    expected = subprocess.check_output(["ducklife", "sql", "--format", "csv", query], text=True).split()[1]
    assert connect().sql(query).fetchall() == [(expected,)]


def test_a_bad_pattern_is_an_sql_error():
    with pytest.raises(duckdb.Error, match="did you mean 'glider'"):
        connect().sql("SELECT life_population('glidr')").fetchall()


@pytest.mark.parametrize("read_only", [True, False])
def test_it_reads_a_stored_board_and_writes_nothing(tmp_path, read_only):
    file = tmp_path / "life.duckdb"
    subprocess.run(["ducklife", "run", "glider", "-g", "7", "--db", file], check=True)
    before = file.read_bytes()
    with connect(file, read_only) as connection:
        query = "SELECT life_identify(life_from_cells(list({x: x, y: y}))).name FROM cells"
        assert connection.sql(query).fetchall() == [("glider",)]
    assert file.read_bytes() == before


def test_the_standalone_script_needs_no_extension():
    script = subprocess.check_output(["ducklife", "show-step", "--standalone"], text=True)
    assert duckdb.connect().execute(script).fetchall() == [(0, 1), (2, 1), (1, 2), (2, 2), (1, 3)]
