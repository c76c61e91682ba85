"""From an equilibrium in floating point to one in fractions.

Once it is known which actions are played and which nodes are believed, the equations of indifference are linear in
the weights of any one player's sequences. With two players, each player's equations hold only the other's weights,
so solving for each in turn is exact. With more it works if the others' weights are simple fractions.
"""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

import gdl
from gdl_equilibrium.action_values import half_ranges
from gdl_equilibrium.elimination import Equation, solve_near
from gdl_equilibrium.finish import Profile
from gdl_equilibrium.paths import Array

_PRECISIONS = (3e-2, 1e-4, 1e-7, 1e-11)
_NEAR_TIE = 1e-11


def in_fractions(game: gdl.GameTree, profile: Profile, sequential: bool) -> Iterator[Profile]:
    """Profiles near that one for an exact game, the simplest first, and unchecked.

    If it is not `sequential`, movers have to choose best only where the others' play can lead.
    """
    rounded = game.rounded()
    assessment = gdl.analysis.assess(rounded, profile.policy, profile.trembles)
    best = np.maximum.reduceat(assessment.q_values, game.choice_start[:-1])[game.choice_point]
    spans = half_ranges(rounded)[game.infoset_player[game.choice_point]]
    tied = (best - assessment.q_values) / 2 <= _NEAR_TIE * spans
    believed, played = assessment.beliefs.array > 0, profile.order == 0
    binding = np.ones(len(game.points), bool) if sequential else _within_reach(rounded, profile.policy)
    for precision in _PRECISIONS:
        weight = np.array([_simple(each, precision) for each in profile.weight.tolist()], object)
        totals = np.add.reduceat(weight * played, game.choice_start[:-1])[game.choice_point]
        weight[played] /= totals[played]
        yield Profile(weight, profile.order)
        # An action that is not played may tie by necessity, or only miss a tie by very little.
        for equal in [played, played | tied][: 1 + (tied & ~played).any()]:
            solved = Profile(weight, profile.order)
            for player in range(len(game.players)):
                equations = _indifference(game, solved, player, believed, equal & binding[game.choice_point])
                if not (further := _solved_for(game, solved, player, equations)):
                    break
                solved = further
                yield solved


def _within_reach(game: gdl.GameTree, policy: Array) -> Array:
    """For each set, whether its mover could bring play there against the others' policies."""
    reachable = np.zeros(len(game.points), bool)
    for player in range(len(game.players)):
        own = game.infoset_player == player
        reach = gdl.analysis.reach_probabilities(game, np.where(own[game.choice_point], game.uniform_policy(), policy))
        reachable[own] = reach[own] > 0
    return reachable


def _simple(number: float, precision: float) -> Fraction:
    """A fraction with a small denominator, within a relative error."""
    exact, most = Fraction(number), 1
    while abs((near := exact.limit_denominator(most)) - exact) > precision * exact:
        most *= 2
    return near


def _indifference(game: gdl.GameTree, profile: Profile, player: int, believed: Array, equal: Array) -> list[Equation]:
    """That the others find the choices in `equal` equally good, as equations in the player's sequences."""
    form = gdl.analysis.sequence_form(game)
    movers = game.infoset_player[game.choice_point]
    wanted = equal & (movers != player) & (np.bincount(game.choice_point, equal)[game.choice_point] > 1)
    worth: dict[int, dict[int, Fraction]] = {
        choice: defaultdict(Fraction) for choice in np.flatnonzero(wanted).tolist()
    }
    for end, sequence in zip(game.ends.tolist(), form.end_sequences[player].tolist(), strict=True):
        path, counted = game.path(end), []
        for node in reversed(path):
            choice = game.node_choice[node]
            if choice >= 0 and wanted[choice] and believed[game.parent[node]]:
                counted.append(choice)
            if profile.order[choice] if choice >= 0 else not game.node_probability[node]:
                break
        if not counted:
            continue
        weight = Fraction(1)
        for node in path:
            choice = game.node_choice[node]
            if choice < 0:
                weight *= game.node_probability[node] or 1
            elif movers[choice] != player:
                weight *= profile.weight[choice]
        for choice in counted:
            worth[choice][sequence] += weight / profile.weight[choice] * game.payoffs[end, movers[choice]]
    equations: list[Equation] = []
    firsts: dict[int, dict[int, Fraction]] = {}
    for choice, own in worth.items():
        first = firsts.setdefault(game.choice_point[choice], own)
        equations.append({key: own.get(key, 0) - first.get(key, 0) for key in own.keys() | first.keys()})
    return equations


def _solved_for(game: gdl.GameTree, profile: Profile, player: int, equations: list[Equation]) -> Profile | None:
    """The profile with new weights for the player, or None if one of them is not above 0."""
    before = gdl.analysis.sequence_form(game).set_sequence.tolist()
    sets, empty = np.flatnonzero(game.infoset_player == player).tolist(), len(game.choice_label)
    plan, sums = {empty: Fraction(1)}, []
    for infoset in sets:
        plan |= {choice: plan[before[infoset]] * profile.weight[choice] for choice in game.choices(infoset)}
        sums.append({before[infoset]: -1} | {c: 1 for c in game.choices(infoset) if not profile.order[c]})
    plan |= solve_near([*sums, *equations], plan.__getitem__, known=empty)
    if min(plan.values()) <= 0:
        return None
    weight = profile.weight.copy()
    for infoset in sets:
        for choice in game.choices(infoset):
            weight[choice] = plan[choice] / plan[before[infoset]]
        if sum(weight[choice] for choice in game.choices(infoset) if not profile.order[choice]) != 1:
            return None
    return Profile(weight, profile.order)
