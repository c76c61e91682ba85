"""A forked worker finishes all that uses Polars, after its parent has started Polars's threads."""

import subprocess
import sys

import pytest

PROGRAM = """
import multiprocessing, os, sys
from pathlib import Path

def work(folder):
    import gdl, gdl.io.results.columns, gdl.io.results.json, gdl.io.tables.reading

    gdl.io.tables.reading.LARGE_SHEET = gdl.io.results.json.LARGE_VIEW = gdl.io.results.columns.LARGE_TABLE = 1
    os.mkdir(folder)
    result = gdl.run(gdl.load("t.csv", discount=0.5), "bellman")
    result.save(f"{folder}/result.csv")
    result.save(f"{folder}/result.json")
    result.save(f"{folder}/result.parquet")
    Path(folder, "frame.txt").write_text(f"{result.to_polars().rows()} {result.to_pandas()}")
    done = gdl.sweep("t.csv", "bellman", params={"discount": [0.5, 0.75]}, jobs=1, seed=1)
    done.save(f"{folder}/sweep.parquet")
    Path(folder, "sweep.txt").write_text(f"{done.table['discount'].to_list()} {done}")

if sys.argv[1] == "gdl":
    work("parent")
else:
    import polars
    polars.read_csv("t.csv").write_csv()
worker = multiprocessing.get_context("fork").Process(target=work, args=["worker"], daemon=True)
worker.start()
worker.join(60)
sys.exit(worker.exitcode != 0)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not fork")
@pytest.mark.parametrize("parent_uses", ["gdl", "polars"])
def test_a_forked_worker_finishes(tmp_path, parent_uses):
    (tmp_path / "t.csv").write_text("s,a,next,p,r\nu,go,u,1,1\n")
    done = subprocess.run([sys.executable, "-c", PROGRAM, parent_uses], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    written = {file.name: file.read_bytes() for file in (tmp_path / "worker").iterdir()}
    assert b"\nbellman,u,go,1.0,2.0," in written["result.csv"]
    assert written["sweep.txt"].startswith(b"[0.5, 0.75] sweep: 2 cells")
    for file in tmp_path.glob("parent/*"):
        assert written[file.name] == file.read_bytes()
