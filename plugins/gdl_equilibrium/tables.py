"""What `nash` found, for people to read."""

from collections.abc import Iterator, Sequence
from typing import Any

import gdl

MOST_ROWS = 32
MOST_COLUMNS = 12
MOST_NAMES = 6
_SAID = {True: "yes", False: "no"}


def tables(found: dict[str, Any]) -> Iterator[gdl.Table]:
    players = list(found["strategies"])
    if _fits_matrix(found):
        rows, columns = found["strategies"].values()
        cells = [[row, *paid] for row, paid in zip(rows, found["normal_form"].tolist(), strict=True)]
        yield gdl.Table(["", *columns], cells, f"Normal form: {players[0]} picks a row, {players[1]} a column")
    if equilibria := found["equilibria"]:
        yield _cut(
            [*players, "payoffs", "strict", "subgame perfect"],
            [
                [*each["strategies"].values(), each["payoffs"], _SAID[each["strict"]], _SAID[each["subgame_perfect"]]]
                for each in sorted(equilibria, key=lambda each: not each["subgame_perfect"])[:MOST_ROWS]
            ],
            "Pure equilibria",
            len(equilibria),
        )
    dominated = [
        [player, strategy, "strictly" if strategy in strictly else "weakly", strictly.get(strategy, by)]
        for player, strictly in found["strictly_dominated"].items()
        for strategy, by in found["weakly_dominated"][player].items()
    ]
    if dominated:
        yield _cut(["player", "strategy", "dominated", "by"], dominated, "Dominated strategies", len(dominated))
        left = [
            [player, f"{len(kept):,} of {len(found['strategies'][player]):,}", _some(kept)]
            for player, kept in found["survivors"].items()
        ]
        yield gdl.Table(["player", "left", "strategies"], left, "After iterated strict dominance")


def notes(found: dict[str, Any]) -> Iterator[str]:
    for player, sets in found["strategy_sets"].items():
        if len(sets) > 1:
            yield f"A strategy of {player} lists the actions at: {_some(sets)}."
    if len(found["strategies"]) == 2 and not _fits_matrix(found):
        shape = " × ".join(f"{len(names):,}" for names in found["strategies"].values())
        yield f"The {shape} matrix is too large to print; --json has it as `normal_form`."
    if not any(found["weakly_dominated"].values()):
        yield "No strategy is dominated by a pure strategy, so all survive iterated strict dominance."
    equilibria = found["equilibria"]
    if not equilibria:
        yield "There is no pure equilibrium. For a mixed one of a two-player constant-sum game, run cfr-plus."
    elif not any(each["subgame_perfect"] for each in equilibria):
        yield "No pure equilibrium is subgame perfect. The policy and start value are those of the first listed."
    elif len(equilibria) > 1:
        yield "The policy and start value are those of the first subgame-perfect equilibrium."


def _fits_matrix(found: dict[str, Any]) -> bool:
    counts = [len(names) for names in found["strategies"].values()]
    return len(counts) == 2 and counts[0] <= MOST_ROWS and counts[1] <= MOST_COLUMNS


def _cut(header: list[str], rows: list[list[Any]], title: str, total: int) -> gdl.Table:
    rest = f": {MOST_ROWS} of {total:,}; --json has all" if total > MOST_ROWS else ""
    return gdl.Table(header, rows[:MOST_ROWS], title + rest)


def _some(names: Sequence[str]) -> str:
    return "; ".join(names[:MOST_NAMES]) + (f"; and {len(names) - MOST_NAMES:,} more" if names[MOST_NAMES:] else "")
