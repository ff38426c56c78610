#!/usr/bin/env python3
"""Compares ducklife with programs and data that the tests do not depend on.

    pip install python-lifelib && cargo build --release
    LIFEWIKI=... scripts/check-peers.py [apgcodes] [periods] [python]
"""

import collections
import fractions
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

DUCKLIFE = Path(__file__).resolve().parent.parent / "target/release/ducklife"


def ducklife(*arguments):
    return subprocess.run([DUCKLIFE, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def apgcodes():
    """The ash of 100 soups, separated and coded by lifelib, against `objects`."""
    import lifelib

    tree = lifelib.load_rules("b3s23").lifetree(n_layers=1)
    total, differing = 0, 0
    for seed in range(100):
        ducklife("jump", "--soup", "48x48", "--seed", str(seed), "-g", "30000", "-o", "ash.rle")
        rows = json.loads(ducklife("sql", "-p", "ash.rle", "--format", "json", "FROM objects"))
        ours = collections.Counter(row["apgcode"] for row in rows)
        # A part is what stays connected through 30 generations, a multiple of every common period.
        ash = tree.load("ash.rle")
        trace = sum((ash[generation] for generation in range(1, 30)), ash)
        parts = [ash & part for part in trace.components(halo="3o$3o$3o!")]
        # Parts that do not last alone, such as the halves of an aircraft carrier, belong with others nearby.
        loose = sum((part for part in parts if part[60].centre() != part.centre()), tree.pattern())
        parts = [part for part in parts if (part & loose).empty()] + loose.components(halo="7o$" * 6 + "7o!")
        theirs = collections.Counter(part.apgcode for part in parts)
        total += len(rows)
        if ours != theirs:
            differing += 1
            print(f"seed {seed}: only ours {dict(ours - theirs)}, only lifelib's {dict(theirs - ours)}")
    print(f"{total} objects in 100 soups; {differing} soups differ")
    return differing == 0


def periods():
    """The periods and speeds that LifeWiki's comments state, against `identify`. Differences are for reading."""
    stated = {}
    for path in sorted(Path(os.environ["LIFEWIKI"], "patterns").iterdir()):
        lines = path.read_text(errors="replace").splitlines()
        text = " ".join(line for line in lines if line.startswith(("#C", "#c", "#D", "!")))
        text = re.sub(r"\S*conwaylife\S*", "", text)
        period, speed = re.search(r"(?i)period[- ](\d+)", text), re.search(r"\b(\d*)(?:,\d+\))?c/(\d+)", text)
        if re.search(r"(?i)oscillator|spaceship", text) and (period or speed):
            speed = speed and fractions.Fraction(int(speed[1] or 1), int(speed[2]))
            stated[str(path)] = period and int(period[1]), speed, text
    differing = 0
    for row in json.loads(ducklife("identify", "--format", "json", *stated)):
        period, speed, text = stated[row["pattern"]]
        found = row["period"] and fractions.Fraction(max(abs(row["dx"]), abs(row["dy"])), row["period"])
        if period not in (None, row["period"]) or speed not in (None, found):
            differing += 1
            print(Path(row["pattern"]).name, row["kind"], row["period"], row["velocity"], "|", text[:150])
    print(f"{len(stated)} files state a period or a speed; {differing} differ")
    return True


def python():
    """A saved board, read by the oldest and the newest DuckDB on PyPI."""
    ducklife("sql", "-p", "acorn", "-g", "100", "--step", "age", "--record", "--db", "life.duckdb", "CREATE TABLE t (n INT)")
    query = "SELECT count(*), sum(age), (SELECT count(*) FROM history), (SELECT generation FROM board) FROM cells"
    expected = ducklife("sql", "--db", "life.duckdb", "--format", "csv", query).splitlines()[1]
    program = (
        "import duckdb; file = duckdb.connect('life.duckdb', read_only=True); "
        f"print(duckdb.__version__, *file.execute({query!r}).fetchall()[0], sep=',')"
    )
    agree = True
    for index, version in enumerate(["duckdb==1.0.0", "duckdb<2", "duckdb"]):
        subprocess.run([sys.executable, "-m", "pip", "-qq", "install", "--target", str(index), version], check=True)
        environment = {**os.environ, "PYTHONPATH": str(index)}
        found = subprocess.run([sys.executable, "-c", program], env=environment, stdout=subprocess.PIPE, text=True).stdout
        print(found.strip())
        agree &= found.strip().partition(",")[2] == expected
    return agree


if __name__ == "__main__":
    checks = [check for check in (apgcodes, periods, python) if check.__name__ in sys.argv or len(sys.argv) == 1]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        sys.exit(0 if all([check() for check in checks]) else 1)
