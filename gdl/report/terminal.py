"""Results as a few lines and short tables that a person can read, however large the model."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, repeat
from numbers import Number
from typing import Any, NamedTuple

import attrs
import numpy as np

from gdl.learning.result import Result, Table
from gdl.model.base import Model
from gdl.model.beliefs import Beliefs
from gdl.model.markov import MarkovModel
from gdl.model.spelling import number_of
from gdl.model.views import ActionSets, ByChoice, ByPoint, View
from gdl.report.groups import MOST_SHOWN, as_shown, is_split, percent
from gdl.report.policy_words import policy_in_words
from gdl.report.precision import NEVER_PLAYED, Numeral, Precision, mean_and_error, rounded_up
from gdl.text import counted, listed, printable, shortened, show_number, width

Block = str | Table
MOST_CHECKPOINTS = 8
WIDEST_TABLE = 100
"""Past this, beliefs get a table of their own."""
SAMPLED_DIGITS = 3
"""Of a mean over runs whose standard error is not at hand."""


class Limits(NamedTuple):
    """The most that is shown of each."""

    points: int
    actions: int
    plays: int
    groups: int
    policies: int
    name: int


BRIEF = Limits(points=16, actions=4, plays=2, groups=8, policies=MOST_SHOWN, name=70)
WHOLE = Limits(*[sys.maxsize] * len(BRIEF))


class Column(NamedTuple):
    title: str
    view: View[Any]
    cell: Callable[[int], str]
    """The text at a point that the view has."""


def result_text(result: Result, whole: bool = False) -> str:
    return blocks_text(result_blocks(result, whole))


def whole_text(result: Result) -> str:
    return result_text(result, whole=True)


def result_blocks(result: Result, whole: bool = False) -> list[Block]:
    """A heading, then lines and tables. Unless they are `whole`, long ones are cut."""
    result, precision, most = as_shown(result), Precision.of(result), WHOLE if whole else BRIEF
    tables = list((_groups if is_split(result) else _points)(result, precision, most))
    own = [table.lengthened(sys.maxsize) if whole else table for table in result.tables]
    return [
        _title(result),
        *tables,
        *(_stages(result, precision) if whole else ()),
        *_curves(result, precision, whole),
        *map(precision.table, own),
        *(() if whole else _where_the_rest_is(result, tables)),
        *_figures(result, precision),
        *result.notes,
    ]


def _where_the_rest_is(result: Result, tables: Sequence[Block]) -> Iterator[str]:
    cells = (cell for table in tables if isinstance(table, Table) for row in table.rows for cell in row)
    if result.staged():
        yield "--all prints every stage, row and action, as does `to_string()`."
    elif any("…" in cell for cell in cells) or any(table.longer for table in result.tables):
        yield "--all prints every row and action, as does `to_string()`."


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


def _points(result: Result, precision: Precision, most: Limits) -> Iterator[Block]:
    """The standard views, and then those of `extra` that have a title."""
    values, q_values, best = result.values, result.q_values, result.optimal_actions

    def digits(point: int) -> int:
        if _is_sampled(result):
            return SAMPLED_DIGITS
        ranked = q_values.at(point).values() if q_values and q_values.has(point) else ()
        return precision.at(point).digits_to_rank(-each if "q_values" in result.costs else each for each in ranked)

    def value(view: ByPoint, point: int) -> str:
        return precision.value_at(view, point, digits(point) if view.noun == view.model.point_noun else 6)

    def action_values(view: ByChoice, point: int) -> str:
        show = partial(precision.at(point).value, digits=digits(point))
        return _best_text(view.at(point), show, most.actions, least="q_values" in result.costs)

    columns: list[Column] = []
    if values:
        columns.append(Column(heading(result, "value"), values, partial(value, values)))
    if result.policy:
        columns.append(_policy_column("policy", result.policy, most))
    if best and _has_ties(best, most):
        columns.append(_column("best actions", best, precision.value, most))
    if q_values and not _are_one_gain(q_values):
        columns.append(Column(result.worded("action values", "q_values"), q_values, partial(action_values, q_values)))
    show = partial(precision.figure_text, digits=SAMPLED_DIGITS if _is_sampled(result) else 6)
    for key, view in result.extra.items():
        if isinstance(view, View) and view.title and len(view):
            columns.append(_column(result.worded(view.title, key), view, show, most, key in result.costs))
    if result.beliefs is not None and result.policy and _has_doubts(result.beliefs):
        yield from _with_beliefs(columns, result.policy, result.beliefs, most)
    else:
        yield from _points_table(columns, most)
    stage = " at stage 0" if "policy" in result.staged() else ""
    for mover, words in policy_in_words(result.policy) if result.policy else ():
        yield f"policy{f' of {mover}' if mover else ''}{stage}: {words}"


def _is_sampled(result: Result) -> bool:
    return (result.runs or 0) > 1


def _stages(result: Result, precision: Precision) -> Iterator[Table]:
    """With a horizon, the tables of all the stages as one."""
    staged = result.staged()
    tables: dict[tuple[str, ...], list[list[Any]]] = {}
    for stage, views in enumerate(zip(*staged.values(), strict=True)):
        columns = []
        for key, view in zip(staged, views, strict=True):
            if key == "policy":
                columns.append(_policy_column(key, view, WHOLE))
            elif key == "values":
                columns.append(Column(heading(result, "value"), view, partial(_value_text, precision, view)))
            else:
                title = "best actions" if key == "optimal_actions" else result.worded(view.title or key, key)
                columns.append(_column(title, view, precision.figure_text, WHOLE))
        for table in _points_table(columns, WHOLE):
            tables.setdefault(("stage", *table.header), []).extend([stage, *row] for row in table.rows)
    return (Table(header, rows, "Every stage") for header, rows in tables.items())


def _value_text(precision: Precision, values: ByPoint, point: int) -> str:
    """The states' own bounds are stage 0's, so the bound for all is used."""
    return attrs.evolve(precision, bounds=None).value_at(values, point)


def _with_beliefs(columns: list[Column], policy: ByChoice, beliefs: Beliefs, most: Limits) -> Iterator[Table]:
    """Beliefs are a column if there is room, and else a table with a row for each play."""

    def text(point: int) -> str:
        return "; ".join(f"{p} after {play}" if p else play for p, play in _likely_plays(beliefs, point, most))

    joined = list(_points_table([*columns, Column("beliefs", policy, text)], most))
    if all(width(line) <= WIDEST_TABLE for table in joined for line in table_lines(table)):
        yield from joined
        return
    yield from _points_table(columns, most)
    rows = [
        ["" if number else shortened(policy.names[point], most.name), p, play]
        for point in policy.points[: most.points].tolist()
        for number, (p, play) in enumerate(_likely_plays(beliefs, point, most))
    ]
    yield Table([policy.noun, "belief", "after"], rows)


def _are_one_gain(q_values: ByChoice) -> bool:
    """In the long run, one action mostly makes no difference, and then a column of them says nothing."""
    return bool(_is_average(q_values.model) and q_values.array.min() == q_values.array.max())


def _is_average(model: Model | None) -> bool:
    return isinstance(model, MarkovModel) and bool(model.objective.average)


def _column(title: str, view: View[Any], show: Callable[[Any], str], most: Limits, least: bool = False) -> Column:
    if isinstance(view, ActionSets):
        return Column(title, view, lambda point: listed(view.at(point), most.actions))
    if isinstance(view, ByChoice):
        return Column(title, view, lambda point: _best_text(view.at(point), show, most.actions, least))
    return Column(title, view, lambda point: show(view.at(point)))


def _policy_column(title: str, policy: ByChoice, most: Limits) -> Column:
    return Column(title, policy, lambda point: _policy_text(policy.at(point), most.actions))


def _points_table(columns: Sequence[Column], most: Limits) -> Iterator[Table]:
    """A stochastic game has a table of states, and one of decisions."""
    for noun in dict.fromkeys(column.view.noun for column in columns):
        yield _table_of(noun, [column for column in columns if column.view.noun == noun], most)


def _table_of(noun: str, columns: Sequence[Column], most: Limits) -> Table:
    """One row for each of the first points. States are sorted if all of them are shown."""
    names, points = columns[0].view.names, max((column.view.points for column in columns), key=len)
    if len(points) <= most.points and names.families and len(points) > 1:
        points = points[np.argsort(names.ranks[points])]
    rows = [
        [shortened(names[point], most.name), *(cell(point) if view.has(point) else "" for _, view, cell in columns)]
        for point in points[: most.points].tolist()
    ]
    if len(points) > most.points:
        rows.append([f"… {len(points) - most.points:,} more", *[""] * len(columns)])
    return Table([noun, *(column.title for column in columns)], rows)


def _groups(result: Result, precision: Precision, most: Limits) -> Iterator[Block]:
    """Each group's share and payoffs, and then the policies of the largest."""
    groups = result.groups[: most.groups]
    metrics = list(dict.fromkeys(name for group in groups for name in group.metrics))
    rows = [
        [
            str(number) if group.policy is not None else "others",
            Numeral(percent(group.share)),
            _start_text(
                result, group.start_value or (), precision, _errors(result, number - 1 if group.policy else -1)
            ),
            *(_estimate_text(group.metrics[name], precision) if name in group.metrics else "" for name in metrics),
        ]
        for number, group in enumerate(groups, 1)
    ]
    if rest := result.groups[most.groups :]:
        share = Numeral(percent(sum(group.share for group in rest)))
        rows.append([f"… {len(rest):,} more", share, *[""] * (1 + len(metrics))])
    headings = [heading(result, "start value", "start_value"), *(result.worded(name, name) for name in metrics)]
    yield Table(["group", "share", *headings], rows, "The runs ended in different places.")
    largest = enumerate(groups[: most.policies], 1)
    yield from _points_table(
        [_policy_column(f"policy of group {i}", g.policy, most) for i, g in largest if g.policy], most
    )


def _has_ties(best: ActionSets, most: Limits) -> bool:
    return any(len(best.at(point)) > 1 for point in best.points[: most.points])


def _policy_text(probabilities: Mapping[str, Any], most: int) -> str:
    played = {action: p for action, p in probabilities.items() if p > NEVER_PLAYED}
    return next(iter(played)) if len(played) == 1 else _best_text(played, partial(show_number, digits=3), most)


def _has_doubts(beliefs: Beliefs) -> bool:
    return bool(np.count_nonzero(beliefs.model.node_infoset >= 0) > len(beliefs))


def _likely_plays(beliefs: Beliefs, point: int, most: Limits) -> list[tuple[str, str]]:
    """The probability and the name of the likeliest plays, at a set that has several."""
    plays = beliefs.at(point)
    possible = [play for play in plays if plays[play] > NEVER_PLAYED]
    likely = set(sorted(possible, key=lambda play: -round(plays[play], 9))[: most.plays])
    texts = [(Numeral(show_number(p, 3)), shortened(play, most.name)) for play, p in plays.items() if play in likely]
    return [*texts, *[("", "…")] * (len(possible) > most.plays)] if len(plays) > 1 else []


def _best_text(numbers: Mapping[str, Any], show: Callable[[Any], str], most: int, least: bool = False) -> str:
    known = {action: number for action, number in numbers.items() if number == number}
    kept = set(sorted(known, key=known.__getitem__, reverse=not least)[:most])
    mark = ":" if any(map(_ends_in_number, kept)) else ""  # else two numbers would run together
    pairs = [f"{action}{mark} {show(number)}" for action, number in known.items() if action in kept]
    return ", ".join(pairs + ["…"] * (len(known) > most))


def _ends_in_number(action: str) -> bool:
    return action.lstrip("+-")[:1].isdigit() or number_of(action.rpartition(" ")[2]) is not None


def _curves(result: Result, precision: Precision, whole: bool) -> Iterator[Block]:
    """A few checkpoints of the curves, side by side where they share an axis."""
    by_axis: dict[tuple[Any, ...], dict[str, Mapping[str, Sequence[Any]]]] = {}
    for name, curve in result.curves.items():
        axis, steps = next(iter(curve.items()))
        if "labels" not in curve:  # a family of lines is for plots
            by_axis.setdefault((axis, *steps), {})[name] = curve
    for (axis, *steps), curves in by_axis.items():
        rows = []
        for i in range(len(steps)) if whole else _checkpoints(steps):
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


def _errors(result: Result, group: int | None = None) -> list[float]:
    """The standard error of each player's start value, over all the runs or one group's; -1 is those left over."""
    values = np.asarray(result.each_run.get("start_value", ()), float)
    if group is not None:
        values = values[result.each_run["group"] == group] if len(values) and "group" in result.each_run else values[:0]
    if len(values) < 2 or not np.isfinite(values).all():
        return []
    return list(np.atleast_1d(values.std(axis=0, ddof=1) / np.sqrt(len(values))))


def _start_text(result: Result, start_value: Iterable[Any], precision: Precision, errors: Sequence[float]) -> str:
    values = [
        mean_and_error(value, error)
        if error > 1e-6 * abs(value) + precision.scale.dust
        else precision.at_start(result.model).value(value)
        for value, error in zip(start_value, chain(errors, repeat(0)), strict=False)
    ]
    if result.model and result.model.players:
        return listed(f"{player} {value}" for player, value in zip(result.model.players, values, strict=False))
    return listed(values)


def _figures(result: Result, precision: Precision) -> Iterator[str]:
    if result.start_value is not None and not is_split(result):
        text = _start_text(result, result.start_value, precision, _errors(result))
        yield f"{heading(result, 'start value', 'start_value')}: {text}"
    if result.error_bound is not None:
        yield f"error bound: {_bounds_text(result, precision)}"
    shown = {*result.curves, *(result.groups[0].metrics if is_split(result) else ())}
    for name, estimate in result.metrics.items():
        if name not in shown:
            yield f"{result.worded(name, name)}: {_estimate_text(estimate, precision)}"


def _bounds_text(result: Result, precision: Precision) -> str:
    """The start's own bound too, where the bound for all states would not cover the start value's digits."""
    text, at_start = rounded_up(result.error_bound), precision.at_start(result.model)
    if all(at_start.value(value) == precision.value(value) for value in result.start_value or ()):
        return text
    return f"{rounded_up(at_start.bound)} at the start, and {text} in any state"
