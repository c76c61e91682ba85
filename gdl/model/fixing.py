"""A game tree in which the players that a policy covers have become chance."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from gdl.diagnostics import Span
from gdl.model.arrays import Bools, Ints, Numbers, items_of, starts_of
from gdl.model.names import Names, Places

if TYPE_CHECKING:
    from gdl.model.game import GameTree


class _SomeNames(Names):
    def __init__(self, names: Names, kept: Ints) -> None:
        self._names, self._kept = names, kept

    def __len__(self) -> int:
        return len(self._kept)

    def name(self, position: int) -> str:
        return self._names.name(self._kept.item(position))


@attrs.frozen(eq=False)
class _SomePlaces:
    places: Places
    kept: Ints

    def __call__(self, node: int) -> Span | None:
        return self.places(self.kept.item(node))


def built_and_fixed(build: Callable[[], Any], name: str) -> Any:
    """For the `build_exact` of a fixed game."""
    return build().fix(name)


def fixed_tree(game: GameTree, policy: Numbers) -> GameTree:
    """What the policy never plays is cut off, as is any branch of probability 0."""
    is_open = np.isnan(policy.astype(float))
    is_played = ~np.append(is_open, True)[game.node_choice]
    probability = game.node_probability.copy()
    probability[is_played] = policy[game.node_choice[is_played]]
    is_kept = ~_at_or_below(is_played & (probability == 0), game.parent)
    nodes = np.flatnonzero(is_kept)

    infoset = game.node_infoset[nodes]
    decisions = np.flatnonzero(infoset >= 0)
    is_free = is_open[game.choice_start[infoset[decisions]]]
    infoset[decisions[~is_free]] = game.CHANCE
    decisions = decisions[is_free]
    sets, first, which = np.unique(infoset[decisions], return_index=True, return_inverse=True)
    order = np.argsort(first)
    infoset[decisions] = np.argsort(order)[which]
    sets = sets[order]
    choices = items_of(game.choice_start, sets)
    return attrs.evolve(
        game,
        points=_SomeNames(game.points, sets),
        choice_start=starts_of(np.diff(game.choice_start)[sets]),
        choice_label=game.choice_label[choices],
        infoset_player=game.infoset_player[sets],
        child_start=starts_of(is_kept)[game.child_start[np.append(nodes, game.node_count)]],
        node_infoset=infoset,
        node_label=game.node_label[nodes],
        node_probability=probability[nodes],
        payoffs=game.payoffs[nodes],
        policies={name: each[choices] for name, each in game.policies.items()},
        places=game.places and _SomePlaces(game.places, nodes),
    )


def _at_or_below(marked: Bools, parent: Ints) -> Bools:
    """The reach doubles with each pass, so a deep tree takes few."""
    above = np.maximum(parent, 0)
    while above[-1]:
        marked, above = marked | marked[above], above[above]
    return marked
