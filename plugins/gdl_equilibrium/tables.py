"""What `nash` found, for people to read."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import Any

import gdl

MOST_MATRIX_ROWS = 32
WIDEST_MATRIX = 150
WIDEST_LIST = 90
MOST_ROWS = 12
MARKS = ("strict", "subgame_perfect", "undominated")


def tables(found: dict[str, Any]) -> Iterator[gdl.Table]:
    players = list(found["strategies"])
    if legend := [[player, _some(sets)] for player, sets in found["strategy_sets"].items() if len(sets) > 1]:
        yield gdl.Table(["player", "a strategy lists the actions at"], legend)
    if _fits_matrix(found):
        rows, columns = found["strategies"].values()
        cells = [[row, *paid] for row, paid in zip(rows, found["normal_form"].tolist(), strict=True)]
        yield gdl.Table(["", *columns], cells, f"Normal form: {players[0]} picks a row, {players[1]} a column")
    if equilibria := found["equilibria"]:
        header = [*players, "payoffs", *(mark.replace("_", " ") for mark in MARKS)]
        shown = [
            [*each["strategies"].values(), each["payoffs"], *map(each.get, MARKS)] for each in equilibria[:MOST_ROWS]
        ]
        yield gdl.Table(header, shown, _title("Pure equilibria", len(shown), len(equilibria)))
    if any(found["weakly_dominated"].values()):
        yield _dominated(found)
    if any(found["strictly_dominated"].values()):
        left = [
            [player, f"{len(kept):,} of {len(found['strategies'][player]):,}", _some(kept)]
            for player, kept in found["survivors"].items()
        ]
        yield gdl.Table(["player", "left", "strategies"], left, "After iterated strict dominance")


def _dominated(found: dict[str, Any]) -> gdl.Table:
    """The players share the rows, and strict dominance comes first."""
    weak = {player: own for player, own in found["weakly_dominated"].items() if own}
    rows = []
    for player, own in weak.items():
        strict = found["strictly_dominated"][player]
        for strategy in islice(strict | own, max(1, MOST_ROWS // len(weak))):
            how = ["strictly", strict[strategy]] if strategy in strict else ["weakly", own[strategy]]
            rows.append([player, strategy, *how])
    title = _title("Dominated strategies", len(rows), sum(map(len, weak.values())))
    return gdl.Table(["player", "strategy", "dominated", "by"], rows, title)


def notes(found: dict[str, Any]) -> Iterator[str]:
    if len(found["strategies"]) == 2 and not _fits_matrix(found):
        shape = " × ".join(f"{len(names):,}" for names in found["strategies"].values())
        yield f"The {shape} matrix is too large to print; --json has it as `normal_form`."
    if not any(found["strictly_dominated"].values()):
        how = "strictly dominated" if any(found["weakly_dominated"].values()) else "dominated"
        yield f"No strategy is {how} by a pure strategy, so all survive iterated strict dominance."
    equilibria = found["equilibria"]
    if equilibria and not equilibria[0]["subgame_perfect"]:
        yield "No pure equilibrium is subgame perfect."
    if len(equilibria) > 1:
        yield "The policy and start value are those of the first equilibrium listed."


def _fits_matrix(found: dict[str, Any]) -> bool:
    if len(found["strategies"]) != 2:
        return False
    rows, columns = found["strategies"].values()
    widths = accumulate(2 + max(len(name), len("(0, 0)")) for name in [max(rows, key=len), *columns])
    return len(rows) <= MOST_MATRIX_ROWS and all(width <= WIDEST_MATRIX for width in widths)


def _title(title: str, shown: int, total: int) -> str:
    return f"{title}: {shown} of {total:,}; --json has all" if shown < total else title


def _some(names: Sequence[str]) -> str:
    """As many as fit on a line, and at least one."""
    ends = accumulate(len(name) + 2 for name in names[:WIDEST_LIST])
    shown = max(1, sum(end <= WIDEST_LIST for end in ends))
    return "; ".join(names[:shown]) + (f"; and {len(names) - shown:,} more" if shown < len(names) else "")
