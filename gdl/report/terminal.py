"""Results as a few lines and short tables that a person can read, however large the model."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from gdl.learning.result import Result, Table
from gdl.model.base import Model
from gdl.model.beliefs import Beliefs
from gdl.model.markov import MarkovModel
from gdl.model.views import ActionSets, ByChoice, ByPoint, View
from gdl.report.groups import MOST_SHOWN, as_shown, is_split, percent
from gdl.report.policy_words import policy_in_words
from gdl.report.precision import NEVER_PLAYED, Numeral, Precision, mean_and_error
from gdl.text import counted, listed, printable, shortened, show_number, width

Block = str | Table
MOST_POINTS = 16
MOST_ACTIONS = 4
MOST_PLAYS = 2
MOST_CHECKPOINTS = 8
MOST_GROUPS = 8
WIDEST_CELL = 70


class Column(NamedTuple):
    title: str
    view: View[Any]
    cell: Callable[[int], str]
    """The text at a point that the view has."""


def result_text(result: Result) -> str:
    return blocks_text(result_blocks(result))


def result_blocks(result: Result) -> list[Block]:
    """A heading, then lines and tables."""
    result, precision = as_shown(result), Precision.of(result)
    return [
        _title(result),
        *(_groups if is_split(result) else _points)(result, precision),
        *_curves(result, precision),
        *map(precision.table, result.tables),
        *_figures(result, precision),
        *result.notes,
    ]


def blocks_text(blocks: Sequence[Block]) -> str:
    """The first block is a heading, and the rest stand under it."""
    lines: list[str] = []
    for block in blocks[1:]:
        if isinstance(block, Table):
            if not lines or lines[-1]:
                lines.append("")
            lines += [*table_lines(block), ""]
        else:
            lines.append(printable(block))
    return "\n".join([printable(str(blocks[0])), *(f"  {line}".rstrip() for line in lines)]).rstrip()


def table_lines(table: Table) -> Iterator[str]:
    """Columns of numbers are set to the right, and all others to the left."""
    rows = [[printable(cell_text(cell)) for cell in row] for row in [table.header, *table.rows] if row]
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    right = [any(is_number(row[i]) for row in table.rows) for i in range(len(widths))]
    if table.title:
        yield printable(table.title)
    for row in rows:
        pads = [" " * (room - width(cell)) for cell, room in zip(row, widths, strict=True)]
        cells = (pad + cell if flush else cell + pad for cell, pad, flush in zip(row, pads, right, strict=True))
        yield "  ".join(cells).rstrip()


def is_number(cell: Any) -> bool:
    return isinstance(cell, Number | Numeral) and not isinstance(cell, bool)


def cell_text(cell: Any) -> str:
    if isinstance(cell, list | tuple):
        return f"({listed(map(cell_text, cell))})"
    if cell is None or cell != cell:
        return "-"
    if isinstance(cell, bool | np.bool_):
        return "yes" if cell else "no"
    return show_number(cell) if isinstance(cell, Number) else str(cell)


def heading(result: Result, words: str, key: str = "values") -> str:
    """Words about a state's value, as the objective has them: a cost under `minimize`, and a gain under `average`."""
    if _is_average(result.model):
        return words.replace("value", "average cost" if key in result.costs else "gain")
    return result.worded(words, key)


def _title(result: Result) -> str:
    counts = [counted(count, noun) for count, noun in [(result.runs, "run"), (result.episodes, "episode")] if count]
    facts = [" of ".join(counts), "" if result.seed is None else f"seed {result.seed}"]
    facts.append("stopped early" if result.interrupted else "")
    return ": ".join(filter(None, [result.learner or "result", ", ".join(filter(None, facts))]))


def _points(result: Result, precision: Precision) -> Iterator[Block]:
    """The standard views, and then those of `extra` that have a title."""
    values, q_values, best = result.values, result.q_values, result.optimal_actions

    def digits(point: int) -> int:
        ranked = q_values.at(point).values() if q_values and q_values.has(point) else ()
        return precision.at(point).digits_to_rank(-each if "q_values" in result.costs else each for each in ranked)

    def value(view: ByPoint, point: int) -> str:
        return precision.value_at(view, point, digits(point) if view.noun == view.model.point_noun else 6)

    def action_values(view: ByChoice, point: int) -> str:
        show = partial(precision.at(point).value, digits=digits(point))
        return _best_text(view.at(point), show, least="q_values" in result.costs)

    columns: list[Column] = []
    if values:
        columns.append(Column(heading(result, "value"), values, partial(value, values)))
    if result.policy:
        columns.append(_policy_column("policy", result.policy))
    if best and _has_ties(best):
        columns.append(_column("best actions", best, precision.value))
    if q_values and not _are_one_gain(q_values):
        columns.append(Column(result.worded("action values", "q_values"), q_values, partial(action_values, q_values)))
    if result.beliefs is not None and result.policy and _has_doubts(result.beliefs):
        columns.append(Column("beliefs", result.policy, partial(_beliefs_text, result.beliefs)))
    for key, view in result.extra.items():
        if isinstance(view, View) and view.title and len(view):
            columns.append(_column(result.worded(view.title, key), view, precision.figure_text, key in result.costs))
    yield from _points_table(columns)
    stage = " at stage 0" if "policy" in result.staged() else ""
    for mover, words in policy_in_words(result.policy) if result.policy else ():
        yield f"policy{f' of {mover}' if mover else ''}{stage}: {words}"


def _are_one_gain(q_values: ByChoice) -> bool:
    """In the long run, one action mostly makes no difference, and then a column of them says nothing."""
    return bool(_is_average(q_values.model) and q_values.array.min() == q_values.array.max())


def _is_average(model: Model | None) -> bool:
    return isinstance(model, MarkovModel) and bool(model.objective.average)


def _column(title: str, view: View[Any], show: Callable[[Any], str], least: bool = False) -> Column:
    if isinstance(view, ActionSets):
        return Column(title, view, lambda point: listed(view.at(point), MOST_ACTIONS))
    if isinstance(view, ByChoice):
        return Column(title, view, lambda point: _best_text(view.at(point), show, least))
    return Column(title, view, lambda point: show(view.at(point)))


def _policy_column(title: str, policy: ByChoice) -> Column:
    return Column(title, policy, lambda point: _policy_text(policy.at(point)))


def _points_table(columns: Sequence[Column]) -> Iterator[Block]:
    """A stochastic game has a table of states, and one of decisions."""
    for noun in dict.fromkeys(column.view.noun for column in columns):
        yield from _table_of(noun, [column for column in columns if column.view.noun == noun])


def _table_of(noun: str, columns: Sequence[Column]) -> Iterator[Block]:
    """One row for each of the first points."""
    names, points = columns[0].view.names, max((column.view.points for column in columns), key=len)
    rows = [
        [shortened(names[point], WIDEST_CELL), *(cell(point) if view.has(point) else "" for _, view, cell in columns)]
        for point in points[:MOST_POINTS]
    ]
    if len(points) > MOST_POINTS:
        rows.append([f"… {len(points) - MOST_POINTS:,} more", *[""] * len(columns)])
    yield Table([noun, *(column.title for column in columns)], rows)
    if len(points) > MOST_POINTS:
        yield f"--json and --out give every {noun}."


def _groups(result: Result, precision: Precision) -> Iterator[Block]:
    """Each group's share and payoffs, and then the policies of the largest."""
    groups = result.groups[:MOST_GROUPS]
    metrics = list(dict.fromkeys(name for group in groups for name in group.metrics))
    rows = [
        [
            str(number) if group.policy is not None else "others",
            Numeral(percent(group.share)),
            _start_text(result, group.start_value or (), precision),
            *(_estimate_text(group.metrics[name], precision) if name in group.metrics else "" for name in metrics),
        ]
        for number, group in enumerate(groups, 1)
    ]
    if rest := result.groups[MOST_GROUPS:]:
        share = Numeral(percent(sum(group.share for group in rest)))
        rows.append([f"… {len(rest):,} more", share, *[""] * (1 + len(metrics))])
    headings = [heading(result, "start value", "start_value"), *(result.worded(name, name) for name in metrics)]
    yield Table(["group", "share", *headings], rows, "The runs ended in different places.")
    largest = enumerate(groups[:MOST_SHOWN], 1)
    yield from _points_table([_policy_column(f"policy of group {i}", g.policy) for i, g in largest if g.policy])


def _has_ties(best: ActionSets) -> bool:
    return any(len(best.at(point)) > 1 for point in best.points[:MOST_POINTS])


def _policy_text(probabilities: Mapping[str, Any]) -> str:
    played = {action: p for action, p in probabilities.items() if p > NEVER_PLAYED}
    return next(iter(played)) if len(played) == 1 else _best_text(played, partial(show_number, digits=3))


def _has_doubts(beliefs: Beliefs) -> bool:
    return bool(np.count_nonzero(beliefs.model.node_infoset >= 0) > len(beliefs))


def _beliefs_text(beliefs: Beliefs, point: int) -> str:
    """The likeliest plays, at a set that has several."""
    plays = beliefs[beliefs.model.points[point]]
    possible = [play for play in plays if plays[play] > NEVER_PLAYED]
    likely = sorted(possible, key=lambda play: -round(plays[play], 9))[:MOST_PLAYS]
    texts = [f"{show_number(p, 3)} after {shortened(play, WIDEST_CELL)}" for play, p in plays.items() if play in likely]
    more = len(possible) > MOST_PLAYS
    return "; ".join(texts + ["…"] * more) if len(plays) > 1 else ""


def _best_text(numbers: Mapping[str, Any], show: Callable[[Any], str], least: bool = False) -> str:
    known = {action: number for action, number in numbers.items() if number == number}
    kept = sorted(known, key=known.__getitem__, reverse=not least)[:MOST_ACTIONS]
    mark = (
        ":" if any(action.lstrip("-")[:1].isdigit() for action in kept) else ""
    )  # else two numbers would run together
    pairs = [f"{action}{mark} {show(number)}" for action, number in known.items() if action in kept]
    return ", ".join(pairs + ["…"] * (len(known) > MOST_ACTIONS))


def _curves(result: Result, precision: Precision) -> Iterator[Block]:
    """A few checkpoints of the curves, side by side where they share an axis."""
    by_axis: dict[tuple[Any, ...], dict[str, Mapping[str, Sequence[Any]]]] = {}
    for name, curve in result.curves.items():
        axis, steps = next(iter(curve.items()))
        if "labels" not in curve:  # a family of lines is for plots
            by_axis.setdefault((axis, *steps), {})[name] = curve
    for (axis, *steps), curves in by_axis.items():
        rows = []
        for i in _checkpoints(steps):
            estimates = [{key: curve[key][i] for key in curve} for curve in curves.values()]
            rows.append([f"{steps[i]:,}", *(_estimate_text(estimate, precision) for estimate in estimates)])
        yield Table([axis, *(result.worded(name, name) for name in curves)], rows)


def _checkpoints(steps: Sequence[Any]) -> Iterable[int]:
    """The powers of ten and the last, if that makes a few; else evenly spaced positions."""
    round_ones = [i for i, step in enumerate(steps) if str(step).rstrip("0") == "1" or i == len(steps) - 1]
    chosen = round_ones if len(round_ones) > 3 else list(range(len(steps)))
    return chosen[:: -max(1, -(-len(chosen) // MOST_CHECKPOINTS))][::-1]


def _estimate_text(estimate: Mapping[str, Any], precision: Precision) -> str:
    if np.ndim(estimate["mean"]) == np.ndim(estimate.get("se", 0)) == 1:  # one for each player
        pairs = zip(estimate["mean"], estimate["se"], strict=True)
        return f"({listed(_estimate_text({'mean': mean, 'se': se}, precision) for mean, se in pairs)})"
    mean, error = precision.figure(estimate["mean"]), precision.figure(estimate.get("se") or 0)
    if np.ndim(mean) or mean is None or not 1e-6 * abs(mean) < error < np.inf:
        return cell_text(mean)  # an error that is past the digits shown says nothing
    return mean_and_error(mean, error)


def _start_text(result: Result, start_value: Iterable[Any], precision: Precision) -> str:
    values = [precision.at_start(result.model).value(value) for value in start_value]
    if result.model and result.model.players:
        return listed(f"{player} {value}" for player, value in zip(result.model.players, values, strict=False))
    return listed(values)


def _figures(result: Result, precision: Precision) -> Iterator[str]:
    if result.start_value is not None and not is_split(result):
        yield f"{heading(result, 'start value', 'start_value')}: {_start_text(result, result.start_value, precision)}"
    if result.error_bound is not None:
        yield f"error bound: {_bounds_text(result, precision)}"
    shown = {*result.curves, *(result.groups[0].metrics if is_split(result) else ())}
    for name, estimate in result.metrics.items():
        if name not in shown:
            yield f"{result.worded(name, name)}: {_estimate_text(estimate, precision)}"


def _bounds_text(result: Result, precision: Precision) -> str:
    """The start's own bound too, where the bound for all states would not cover the start value's digits."""
    text, at_start = _rounded_up(result.error_bound), precision.at_start(result.model)
    if all(at_start.value(value) == precision.value(value) for value in result.start_value or ()):
        return text
    return f"{_rounded_up(at_start.bound)} at the start, and {text} in any state"


def _rounded_up(bound: Any) -> str:
    """Two digits of a bound that still holds."""
    text = f"{float(bound):.2g}"
    return text if float(text) >= bound else f"{float(text) + 10.0 ** (np.floor(np.log10(float(bound))) - 1):.2g}"
