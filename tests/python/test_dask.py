"""scripts/census_dask.py, with `ducklife` on the path."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import duckdb
from distributed import LocalCluster

SCRIPT = [sys.executable, Path(__file__).parents[2] / "scripts/census_dask.py"]
SOUPS = ["--prefix", "p_", "--first", "99950", "--soups", "4000"]


def stored(directory):
    query = "SELECT apgcode, sum(count) FROM read_parquet(?) GROUP BY ALL"
    return dict(duckdb.execute(query, [f"{directory}/*.parquet"]).fetchall())


def clean_run():
    rows = subprocess.check_output(["ducklife", "census", *SOUPS, "--format", "csv"], text=True).splitlines()[1:]
    return {row.split(",")[0]: int(row.split(",")[2]) for row in rows}


def test_a_local_cluster_gives_the_totals_of_one_process(tmp_path):
    subprocess.run([*SCRIPT, *SOUPS, "-o", tmp_path], check=True)
    assert stored(tmp_path) == clean_run()


def test_a_worker_that_is_killed_loses_nothing_and_doubles_nothing(tmp_path):
    with LocalCluster(n_workers=1, threads_per_worker=1, dashboard_address=None) as cluster:
        script = subprocess.Popen([*SCRIPT, *SOUPS, "-o", tmp_path, "--scheduler", cluster.scheduler_address])
        while not list(tmp_path.glob(".work/*.1.lock")):
            assert script.poll() is None
            time.sleep(0.01)
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert script.wait(timeout=120) == 0
    assert stored(tmp_path) == clean_run()


def test_a_refusal_is_passed_on(tmp_path):
    ran = subprocess.run([*SCRIPT, *SOUPS, "-o", tmp_path, "--rule", "Seeds"], capture_output=True, text=True)
    assert ran.returncode == 1
    assert "do not settle" in ran.stderr.splitlines()[-1]
