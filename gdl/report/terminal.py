"""Results as a few lines and short tables that a person can read, however large the model."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np

from gdl.learning.result import Result, Table
from gdl.model.game import GameTree
from gdl.model.views import ActionSets, ByChoice, View
from gdl.text import counted, listed, printable, show_number, width

Block = str | Table
MOST_POINTS = 16
MOST_ACTIONS = 4
MOST_CHECKPOINTS = 8
WIDEST_CELL = 70


def result_text(result: Result) -> str:
    return blocks_text(result_blocks(result))


def result_blocks(result: Result) -> list[Block]:
    """A heading, then lines and tables."""
    return [
        _heading(result),
        *_points(result),
        *_curves(result),
        *result.tables,
        *_figures(result),
        *result.notes,
    ]


def blocks_text(blocks: Sequence[Block]) -> str:
    """The first block is a heading, and the rest stand under it."""
    lines: list[str] = []
    for block in blocks[1:]:
        if isinstance(block, Table):
            lines += ["", *table_lines(block), ""][bool(lines and not lines[-1]) :]
        else:
            lines.append(printable(block))
    return "\n".join([printable(str(blocks[0])), *(f"  {line}".rstrip() for line in lines)]).rstrip()


def table_lines(table: Table) -> Iterator[str]:
    """Columns of numbers are set to the right, and all others to the left."""
    rows = [[printable(cell_text(cell)) for cell in row] for row in [table.header, *table.rows] if row]
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    right = [
        any(isinstance(row[i], Number) and not isinstance(row[i], bool) for row in table.rows)
        for i in range(len(widths))
    ]
    if table.title:
        yield printable(table.title)
    for row in rows:
        pads = [" " * (room - width(cell)) for cell, room in zip(row, widths, strict=True)]
        cells = (pad + cell if flush else cell + pad for cell, pad, flush in zip(row, pads, right, strict=True))
        yield "  ".join(cells).rstrip()


def cell_text(cell: Any) -> str:
    if isinstance(cell, list | tuple):
        return f"({listed(map(cell_text, cell))})"
    if cell is None or cell != cell:
        return "-"
    if isinstance(cell, bool | np.bool_):
        return "yes" if cell else "no"
    return show_number(cell) if isinstance(cell, Number) else str(cell)


def shortened(text: str) -> str:
    return text if len(text) <= WIDEST_CELL else f"{text[: WIDEST_CELL // 2 - 1]}…{text[-WIDEST_CELL // 2 :]}"


def _heading(result: Result) -> str:
    counts = [counted(count, noun) for count, noun in [(result.runs, "run"), (result.episodes, "episode")] if count]
    facts = [" of ".join(counts), "" if result.seed is None else f"seed {result.seed}"]
    facts.append("stopped early" if result.interrupted else "")
    return ": ".join(filter(None, [result.learner or "result", ", ".join(filter(None, facts))]))


def _points(result: Result) -> Iterator[Block]:
    """One row for each of the first points."""
    action_values = result.q_values if result.q_values is not None else result.extra.get("action_values")
    wanted: list[tuple[str, View[Any] | None, Callable[[Any], Any]]] = [
        ("value", result.values, lambda value: value),
        ("policy", result.policy, _policy_text),
        ("best actions", result.optimal_actions if _has_ties(result.optimal_actions) else None, _actions_text),
        ("action values", action_values if isinstance(action_values, ByChoice) else None, _largest_text),
    ]
    columns = [(title, view, show) for title, view, show in wanted if view is not None and len(view)]
    if not columns:
        return
    model, points = columns[0][1].model, max((view.points for _, view, _ in columns), key=len)
    rows = [
        [
            shortened(model.points[point]),
            *(show(view.at(point)) if view.has(point) else "" for _, view, show in columns),
        ]
        for point in points[:MOST_POINTS]
    ]
    if len(points) > MOST_POINTS:
        rows.append([f"… {len(points) - MOST_POINTS:,} more", *[""] * len(columns)])
    yield Table([model.point_noun, *(title for title, _, _ in columns)], rows)
    if len(points) > MOST_POINTS:
        yield f"--json and --out give every {model.point_noun}."


def _has_ties(best: ActionSets | None) -> bool:
    if best is None:
        return False
    return any(len(best.at(point)) > 1 for point in best.points[:MOST_POINTS])


def _actions_text(actions: list[str]) -> str:
    return listed(actions, MOST_ACTIONS)


def _policy_text(odds: Mapping[str, Any]) -> str:
    played = {action: p for action, p in odds.items() if p}
    return next(iter(played)) if len(played) == 1 else _largest_text(played, digits=3)


def _largest_text(numbers: Mapping[str, Any], digits: int = 6) -> str:
    known = {action: number for action, number in numbers.items() if number == number}
    kept = sorted(known, key=known.__getitem__, reverse=True)[:MOST_ACTIONS]
    pairs = [f"{action} {show_number(number, digits)}" for action, number in known.items() if action in kept]
    return ", ".join(pairs + ["…"] * (len(known) > MOST_ACTIONS))


def _curves(result: Result) -> Iterator[Block]:
    """A few checkpoints of the curves, side by side where they share an axis."""
    by_axis: dict[tuple[Any, ...], dict[str, Mapping[str, Sequence[Any]]]] = {}
    for name, curve in result.curves.items():
        axis, steps = next(iter(curve.items()))
        if "labels" not in curve:  # a family of lines is for plots
            by_axis.setdefault((axis, *steps), {})[name] = curve
    for (axis, *steps), curves in by_axis.items():
        rows = [
            [f"{steps[i]:,}", *(_estimate_text({key: curve[key][i] for key in curve}) for curve in curves.values())]
            for i in _checkpoints(steps)
        ]
        yield Table([axis, *curves], rows)


def _checkpoints(steps: Sequence[Any]) -> Iterable[int]:
    """The powers of ten and the last, if that makes a few; else evenly spaced positions."""
    round_ones = [i for i, step in enumerate(steps) if str(step).rstrip("0") == "1" or i == len(steps) - 1]
    chosen = round_ones if len(round_ones) > 3 else list(range(len(steps)))
    return chosen[:: -max(1, -(-len(chosen) // MOST_CHECKPOINTS))][::-1]


def _estimate_text(estimate: Mapping[str, Any]) -> str:
    mean, error = estimate["mean"], estimate.get("se")
    if not error or error != error or error < 1e-12 * abs(mean):
        return cell_text(mean)
    return f"{show_number(mean, 4)} ± {show_number(error, 2)}"


def _figures(result: Result) -> Iterator[str]:
    if result.start_value is not None:
        values = [cell_text(value) for value in result.start_value]
        if isinstance(result.model, GameTree):
            values = [f"{player} {value}" for player, value in zip(result.model.players, values, strict=False)]
        yield f"start value: {listed(values)}"
    if result.error_bound is not None:
        yield f"error bound: {_rounded_up(result.error_bound)}"
    for name, estimate in result.metrics.items():
        if name not in result.curves:
            yield f"{name}: {_estimate_text(estimate)}"


def _rounded_up(bound: Any) -> str:
    """Two digits of a bound that still holds."""
    text = f"{float(bound):.2g}"
    return text if float(text) >= bound else f"{float(text) + 10.0 ** (np.floor(np.log10(float(bound))) - 1):.2g}"
