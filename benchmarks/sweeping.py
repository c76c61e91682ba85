"""A whole `gdl sweep` on two local workers, against the same on one."""

import subprocess
from collections.abc import Iterator

from benchmarks.harness import EXAMPLES, GDL, Row, race


def rows(episodes: int = 400_000) -> Iterator[Row]:
    tables = set()

    def sweep(jobs: int, episodes: int) -> bytes:
        words = [GDL, "sweep", EXAMPLES / "centipede.game", "epsilon-greedy", "--set", "rounds=3..18", "--json"]
        words += ["--episodes", episodes, "--runs", 256, "--seed", 1, "--jobs", jobs]
        return subprocess.run([str(word) for word in words], check=True, capture_output=True).stdout

    sweep(1, 100)
    two, one = race(lambda: tables.add(sweep(2, episodes)), lambda: tables.add(sweep(1, episodes)), rounds=2, budget=60)
    assert len(tables) == 1, "the two splits gave different tables"
    yield Row(f"sweep of 16 cells, 256 runs of {episodes:,} episodes, two workers", "one worker", two, one, 1.7)
