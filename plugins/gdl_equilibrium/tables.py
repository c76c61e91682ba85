"""What `nash` found, for people to read."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

import gdl
from gdl_equilibrium.cutting import BRIEF, Room, brief, first_rows
from gdl_equilibrium.findings import Findings, mark_text
from gdl_equilibrium.mixed import Extremes
from gdl_equilibrium.pure import MARKS
from gdl_equilibrium.wording import Wording, legend

_MOST_MATRIX_ROWS = 32
_WIDEST_MATRIX = 150


def presentation(found: Findings) -> tuple[list[gdl.Table], list[str]]:
    """The tables, and the notes under them."""
    matrix = list(_matrix(found.form))
    tables = [*legend(found.form), *matrix]
    if found.pure.outcomes:
        tables.append(brief(_outcomes, found))
    if found.extremes and not all(each.is_pure for each in found.extremes.found):
        tables.append(brief(_mixed, found, found.extremes))
    if any(found.dominance.weak):
        tables.append(brief(_dominated, found))
    if any(found.dominance.strict):
        tables.append(brief(_survivors, found))
    notes = list(_notes(found))
    if len(found.form.counts) == 2 and not matrix:
        rows, columns = found.form.counts
        notes.insert(0, f"The {rows:,} × {columns:,} matrix is too large to print; --json has it as `normal_form`.")
    return tables, notes


def _matrix(form: gdl.analysis.NormalForm) -> Iterator[gdl.Table]:
    if len(form.counts) != 2 or max(form.counts) > _MOST_MATRIX_ROWS:
        return
    first, second = form.game.players
    wording = Wording(form, BRIEF)
    title = f"Normal form: {first} picks a row, {second} a column"
    rows, columns = ([wording.strategy(player, each) for each in range(form.counts[player])] for player in range(2))
    if not _fits(rows, columns):
        rows, columns = form.names(0), form.names(1)
        title += "; a strategy has its actions in the order of its sets"
    if _fits(rows, columns):
        payoffs = form.payoffs.reshape(*form.counts, 2).tolist()
        yield gdl.Table(["", *columns], [[row, *paid] for row, paid in zip(rows, payoffs, strict=True)], title)


def _fits(rows: list[str], columns: list[str]) -> bool:
    return sum(2 + max(len(name), len("(0, 0)")) for name in [max(rows, key=len), *columns]) <= _WIDEST_MATRIX


def _outcomes(found: Findings, room: Room) -> gdl.Table:
    form, pure, wording = found.form, found.pure, Wording(found.form, room)
    is_grouped = len(pure.outcomes) < len(pure.profiles)
    # Say only what this game can tell apart.
    is_hidden = not gdl.properties.perfect_information.holds(form.game)
    shows_beliefs = is_hidden and gdl.properties.perfect_recall.holds(form.game) and _has_off_path(found)
    marks = [mark for mark in MARKS if mark != "perfect_bayesian" or shows_beliefs]
    rows = []
    for first, count, _ in pure.outcomes[: room.rows]:
        strategies = [wording.actions(player, pure.actions[first, sets]) for player, sets in enumerate(form.sets)]
        payoffs = form.payoffs[pure.profiles[first]].tolist()
        row = [first + 1, *strategies, payoffs, *(pure.marks[mark][first] for mark in marks)]
        rows.append([*row, count] if is_grouped else row)
    header = ["#", *form.game.players, "payoffs", *map(mark_text, marks)]
    title = "Pure equilibria"
    if is_grouped:
        header.append("equilibria")
        title = f"Outcomes of the {len(pure.profiles):,} pure equilibria, each with its most refined one"
    return first_rows(header, rows, title, len(pure.outcomes))


def _has_off_path(found: Findings) -> bool:
    return any((outcome.actions < 0).any() for outcome in found.pure.outcomes)


def _mixed(found: Findings, extremes: Extremes, room: Room) -> gdl.Table:
    """The pure ones are here too if they share a component, whose shape they then help to show."""
    game, wording = found.form.game, Wording(extremes.form, room)
    sizes = np.bincount([each.component for each in extremes.found])
    numbers = {id(each): number for number, each in enumerate(found.mixed, len(found.pure.profiles) + 1)}
    listed = [
        each
        for each in extremes.found
        if (sizes[each.component] > 1 if each.is_pure else id(each) in numbers or not extremes.has_recall)
    ]
    # Every component gets a row before any gets a second.
    leaders = list({each.component: each for each in reversed(listed)}.values())[::-1]
    shown = islice({id(each): each for each in [*leaders, *listed]}.values(), room.rows)
    rows = []
    for each in sorted(shown, key=lambda each: each.component):
        mixtures = [wording.mixture(player, mixture) for player, mixture in enumerate(each.mixtures)]
        payoffs = each.payoffs if game.is_exact else list(map(float, each.payoffs))
        rows.append([numbers.get(id(each), ""), *mixtures, payoffs, each.component])
    if sizes.max() == 1:
        return first_rows(["#", *game.players, "payoffs"], [row[:-1] for row in rows], "Mixed equilibria", len(listed))
    title = "Mixed equilibria: the corners of each connected component"
    return first_rows(["#", *game.players, "payoffs", "component"], rows, title, len(listed))


def _dominated(found: Findings, room: Room) -> gdl.Table:
    """The players share the rows, and strict dominance comes first."""
    wording, (weak, strict, _, _) = Wording(found.form, room), found.dominance
    rows: list[list[Any]] = []
    for player, name in enumerate(found.form.game.players):
        for strategy in islice(strict[player] | weak[player], max(1, room.rows // sum(map(bool, weak)))):
            how, by = ("strictly", strict) if strategy in strict[player] else ("weakly", weak)
            rows.append([name, wording.strategy(player, strategy), how, wording.mixture(player, by[player][strategy])])
    return first_rows(["player", "strategy", "dominated", "by"], rows, "Dominated strategies", sum(map(len, weak)))


def _survivors(found: Findings, room: Room) -> gdl.Table:
    form, wording, rows = found.form, Wording(found.form, room), []
    for player, (name, left) in enumerate(zip(form.game.players, found.dominance.survivors, strict=True)):
        first = [wording.strategy(player, strategy) for strategy in left[: max(room.rows, _MOST_MATRIX_ROWS)]]
        rows.append([name, f"{len(left):,} of {form.counts[player]:,}", room.some(first, " | ", total=len(left))])
    return gdl.Table(["player", "left", "strategies"], rows, "After iterated strict dominance")


def _notes(found: Findings) -> Iterator[str]:
    dominance, marks = found.dominance, found.pure.marks
    has_recall = gdl.properties.perfect_recall.holds(found.form.game)
    if any((own < 0).any() for own in found.form.strategies):
        yield "The full strategies are too many, so these are reduced: they have no action at sets that they rule out."
    if not dominance.is_complete:
        yield "The game is too large to try every mixture as a dominator, so more strategies may be dominated."
    elif not any(dominance.strict):
        how = "strictly dominated" if any(dominance.weak) else "dominated"
        yield f"No strategy is {how}, even by a mixture, so all survive iterated strict dominance."
    if has_recall and (undecided := marks["perfect_bayesian"].tolist().count(None)):
        yield f"For {undecided:,} of the pure equilibria, play off the path took too long to check: a mark is `-`."
    if not len(found.pure.profiles):
        yield "There is no pure equilibrium."
    elif set(marks["subgame_perfect"].tolist()) == {False}:
        yield "No pure equilibrium is subgame perfect."
    if found.extremes and all(each.is_pure for each in found.extremes.found):
        extremes = found.extremes.found
        if len({each.component for each in extremes}) == len(extremes):
            yield "There is no other equilibrium, even in mixed strategies."
        else:
            yield "Every other equilibrium mixes these; `extreme_equilibria` in --json says which are connected."
    if len(found) > 1:
        yield "The policy and start value are those of equilibrium 1."
    if not has_recall:
        yield "Recall is imperfect, so a policy that randomises at a set may pay more than any strategy here."
