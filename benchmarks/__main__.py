"""Print every comparison as a Markdown table: `python -m benchmarks [AREA ...]`."""

import os
import platform
import sys
import warnings
from importlib import import_module

import gdl

AREAS = (
    "building",
    "reading",
    "solving",
    "averaging",
    "learning",
    "populations",
    "beliefs",
    "pricing",
    "regret",
    "fitting",
    "equilibria",
    "enumerating",
    "stochastic",
    "editing",
    "sweeping",
    "commands",
)


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{seconds * 1000:.3g} ms"


def main(areas: list[str]) -> None:
    if unknown := set(areas) - set(AREAS):
        sys.exit(f"no area {', '.join(unknown)}: choose from {', '.join(AREAS)}")
    warnings.simplefilter("ignore", gdl.GdlWarning)
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for area in areas or AREAS:
        print(f"\n## {area.capitalize()}\n")
        print("| Work | Beside | gdl | Peer | Ratio | Target | Remark |\n|---|---|--:|--:|--:|--:|---|")
        for row in import_module(f"benchmarks.{area}").rows():
            target = f"{row.target:.3g}" + ("" if row.ratio >= row.target else ", **missed**")
            cells = [
                row.work,
                row.peer,
                duration(row.ours),
                duration(row.theirs),
                f"{row.ratio:.3g}",
                target,
                row.remark,
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
