#!/usr/bin/env python3
"""Runs a census on Dask, one task for each shard. Other options, such as --rule, go to `ducklife census`.

Each worker needs `ducklife` on its path, and must see DIR at the same path.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from distributed import Client, as_completed

# As in src/db/shards.rs. Any other size gives the same totals, but makes tasks wait for each other.
SLOT = 100_000


def census(options: list[str], first: int, soups: int) -> str:
    """Returns what it has to tell: rare finds, unfinished soups and the longest-lived."""
    command = ["ducklife", "census", *options, "--first", str(first), "--soups", str(soups)]
    ran = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False)
    if ran.returncode != 0:
        raise ChildProcessError(f"soups {first} to {first + soups - 1}: {ran.stderr.strip()}")
    return ran.stderr


def count(text: str) -> int:
    return int(text) if text.isdigit() else int(float(text))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--soups", type=count, required=True, metavar="N")
    parser.add_argument("--first", type=count, default=0, metavar="I")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="default: a cluster on this machine")
    arguments, options = parser.parse_known_args()
    options += ["--output", str(arguments.output.resolve())]
    first, end = arguments.first, arguments.first + arguments.soups
    starts = [first, *range(first - first % SLOT + SLOT, end, SLOT)]
    sizes = [stop - start for start, stop in zip(starts, [*starts[1:], end], strict=True)]

    # One task at a time is enough for a machine, since ducklife uses all its cores.
    local = {} if arguments.scheduler else {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with Client(arguments.scheduler, **local) as client:
        tasks = client.map(census, [options] * len(starts), starts, sizes, pure=False, retries=2)
        for done, task in enumerate(as_completed(tasks), 1):
            print(f"{task.result()}shard {done} of {len(starts)} is done", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"error: {error}")
