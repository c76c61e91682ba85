"""Observed against predicted play, by round."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import attrs
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gdl.files import PathLike
from gdl.fitting.fits import Fit
from gdl.fitting.likelihood import Observations
from gdl.fitting.summary import names_of
from gdl.model.arrays import Floats, Ints, starts_of
from gdl.model.plays import Plays
from gdl.report.figures import INK, check_picture_path, line_look, wrapped
from gdl.report.panels import Panel, legend_below, whole_ticks
from gdl.report.sheet import AxesLike, figure_of
from gdl.report.style import Style
from gdl.report.terminal import cell_text
from gdl.text import listed, shortened

MOST_PANELS = 9
MOST_OFFERED = 200
"""How many panels there are to choose from by their words."""
MOST_ACTIONS = 6
"""A set with more, all of them numbers, is shown first by its mean action."""
MOST_POINTS, FEWEST_POINTS, CHOICES_A_POINT = 20, 4, 40


@attrs.frozen(eq=False)
class _Set:
    """The observations at one information set of one treatment."""

    number: int
    name: str
    actions: list[str]
    rounds: Ints
    """Of each observation."""
    slots: Ints
    """Observations × actions: places in `Observations.on_offer`."""
    chosen: Ints
    """For each observation, its action's position."""

    def measures(self) -> list[tuple[str, str, Floats]]:
        """What there is to show, the most telling first: a title, an axis label, and a number for each action."""
        count = len(self.actions)
        if count > MOST_ACTIONS:
            shown = np.argsort(-np.bincount(self.chosen, minlength=count), kind="stable")[:MOST_OFFERED]
        else:
            shown = np.arange(1 if count == 2 else count)  # the second of two has what the first leaves
        shares = [(self.actions[action], "frequency", 1.0 * (np.arange(count) == action)) for action in shown]
        numbers = _numbers(self.actions) if count > MOST_ACTIONS else None
        return shares if numbers is None else [("mean action", "action", numbers), *shares]

    def blocks(self) -> tuple[Ints, int]:
        """For each observation its block of rounds, and how many rounds make one."""
        rounds, place = np.unique(self.rounds, return_inverse=True)
        points = np.clip(len(place) // CHOICES_A_POINT, FEWEST_POINTS, MOST_POINTS)
        length = -(-len(rounds) // points)
        return np.minimum(place // length, max(round(len(rounds) / length) - 1, 0)), int(length)


def plot_fits(
    fits: Sequence[Fit],
    path: PathLike | None,
    keep: Sequence[Path],
    chosen: str | Sequence[str],
    style: Style,
    ax: AxesLike,
) -> Figure:
    if path is not None:
        check_picture_path(path)
    observed = fits[0]._observed
    predicted = {
        name: fit._likelihood.predictor.probabilities(fit.fitted)[1]
        for name, fit in zip(names_of(fits), fits, strict=True)
        if np.isfinite(fit.log_likelihood)
    }
    sets = list(islice(_sets(observed), MOST_OFFERED))
    offered = [(each, rank, measure) for each in sets for rank, measure in enumerate(each.measures())]
    # A set's share of the panels goes by its visits.
    offered.sort(key=lambda entry: (entry[1] + 1) / len(entry[0].rounds))
    shown = sorted(offered[: MOST_OFFERED if chosen else MOST_PANELS], key=lambda entry: (entry[0].number, entry[1]))
    panels: list[Panel] = [partial(_draw, each, measure, predicted) for each, _, measure in shown]
    footnote = "Each prediction is made from the play before it."
    if len(shown) < len(offered) and not chosen:
        footnote = "These are the commonest sets and actions. --panel chooses others."
    title = observed.plays.games[0].caption or "Observed and predicted play"
    return figure_of(panels, title, path, keep=keep, footnote=footnote, chosen=chosen, style=style, ax=ax)


def _sets(observed: Observations) -> Iterator[_Set]:
    """The most visited first. The seats of a symmetric game are taken together."""
    plays, starts = observed.plays, observed.choice_start
    firsts = observed.first_choice
    stands_for = np.concatenate([plays.remembered(number) + firsts[number] for number in range(len(plays.games))])
    choices = stands_for[observed.move_choice[observed.moves]]
    at = np.searchsorted(starts, choices, "right") - 1
    first_slot = starts_of(observed.widths)[observed.moves]
    visits = np.bincount(at)
    for number in np.argsort(-visits, kind="stable")[: np.count_nonzero(visits)]:
        here, first = np.flatnonzero(at == number), int(starts[number])
        treatment = int(np.searchsorted(firsts, first, "right")) - 1
        game = plays.games[treatment]
        point = int(game.choice_point[first - firsts[treatment]])
        slots = first_slot[here, None] + np.arange(starts[number + 1] - first)
        slots = np.take_along_axis(slots, stands_for[observed.on_offer[slots]].argsort(axis=1), axis=1)
        name = ", ".join(
            filter(None, [_treatment_name(plays, treatment), "" if plays.symmetric else game.points[point]])
        )
        actions = [game.action_name(choice) for choice in game.choices(point)]
        rounds = plays.round[plays.moves.play[observed.moves[here]]]
        yield _Set(int(number), name, actions, rounds, slots, choices[here] - first)


def _treatment_name(plays: Plays, treatment: int) -> str:
    own = plays.games[treatment].params
    varied = [name for name in own if any(str(game.params.get(name)) != str(own[name]) for game in plays.games)]
    return listed(f"{name}={shortened(cell_text(own[name]), 12)}" for name in varied)


def _numbers(actions: Sequence[str]) -> Floats | None:
    """Those of actions such as `3`, or such as `offer(3)`."""
    head = actions[0].partition("(")[0] + "("
    try:
        return np.array([action.removeprefix(head).removesuffix(")") for action in actions], float)
    except ValueError:
        return None


def _draw(shown: _Set, measure: tuple[str, str, Floats], predicted: dict[str, Floats], axes: Axes) -> None:
    title, label, numbers = measure
    block, length = shown.blocks()

    def means(values: Floats | Ints) -> Floats:
        return np.asarray(np.bincount(block, values) / np.bincount(block))

    rounds = means(shown.rounds)
    handles = axes.plot(rounds, means(numbers[shown.chosen]), "o", color=INK, markersize=5, zorder=3)
    for number, probabilities in enumerate(predicted.values()):
        look = line_look(number)
        look.update(marker="_" if len(rounds) == 1 else "", markersize=30)
        handles += axes.plot(rounds, means(probabilities[shown.slots] @ numbers), **look)
    axes.set(title=wrapped(f"{shown.name}: {title}" if shown.name else title), ylabel=label)
    axes.set_xlabel("round" if length == 1 else f"round, in blocks of {length:,}")
    if label == "frequency":
        axes.set_ylim(0, min(axes.get_ylim()[1] * 1.15, 1))
        handles[0].set_clip_on(False)
    axes.xaxis.set_major_locator(whole_ticks())
    axes.grid(True)
    legend_below(axes, handles, ["observed", *predicted])
