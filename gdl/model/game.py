# mypy: disable-error-code="empty-body"
"""A finite game in extensive form."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import attrs
import numpy as np

from gdl.diagnostics import Span, suggest
from gdl.hooks import supplied
from gdl.model.arrays import (
    Ints,
    Numbers,
    frozen_ints,
    frozen_numbers,
    row_of_each,
    starts_of,
    summing_to_one,
    to_fractions,
)
from gdl.model.base import NOT_IN_MODEL, Game
from gdl.model.fixing import built_and_fixed, fixed_tree
from gdl.model.names import Names
from gdl.text import counted, listed


@attrs.frozen(kw_only=True, eq=False, repr=False)
class GameTree(Game):
    """Nodes are numbered breadth first from the root, 0, so a parent comes before its children.

    The children of node `n` are `child_start[n]` up to `child_start[n + 1]`, in the order of its
    information set's choices. Sets are numbered in the order of their first nodes.
    """

    kind: ClassVar[str] = "game"
    noun: ClassVar[str] = "a game tree"
    point_noun: ClassVar[str] = "information set"
    point_key: ClassVar[str] = "infoset"
    drawn_as = "tree"
    CHANCE: ClassVar[int] = -1
    """In `node_infoset`, a lottery."""
    END: ClassVar[int] = -2
    """In `node_infoset`, the end of a play."""

    players: tuple[str, ...]
    """The players' names, in the order of their payoffs."""
    infoset_player: Ints = attrs.field(converter=frozen_ints)
    """For each information set, its mover's position in `players`."""
    child_start: Ints = attrs.field(converter=frozen_ints)
    """Nodes + 1: each node's first child, and then the number of nodes."""
    node_infoset: Ints = attrs.field(converter=frozen_ints)
    """A decision's information set, else `CHANCE` or `END`."""
    node_label: Ints = attrs.field(converter=frozen_ints)
    """The label of the branch into each node; -1 at the root."""
    node_probability: Numbers = attrs.field(converter=frozen_numbers)
    """The probability of the branch into each node if it is chance's, else 1."""
    payoffs: Numbers = attrs.field(converter=frozen_numbers)
    """Nodes × players: at an end, all that was paid along the play; elsewhere 0."""

    @property
    def is_exact(self) -> bool:
        return bool(self.payoffs.dtype == object)

    def _with_fractions(self) -> Self:
        return attrs.evolve(
            self,
            node_probability=to_fractions(self.node_probability),
            payoffs=to_fractions(self.payoffs),
            policies={name: summing_to_one(policy, self.choice_start) for name, policy in self.policies.items()},
        )

    @property
    def infosets(self) -> Names:
        """The names of the information sets: the same as `points`."""
        return self.points

    @property
    def point_player(self) -> Ints:
        return self.infoset_player

    def point_place(self, point: int) -> Span | None:
        return self.place(self.infoset_node[point])

    @property
    def node_count(self) -> int:
        """How many nodes there are, ends included."""
        return len(self.node_infoset)

    @cached_property
    def ends(self) -> Ints:
        """The nodes at which play ends, in rising order."""
        return frozen_ints(np.flatnonzero(self.node_infoset == self.END))

    @cached_property
    def parent(self) -> Ints:
        """Each node's parent; -1 at the root."""
        return frozen_ints(np.concatenate([[-1], row_of_each(self.child_start)]))

    @cached_property
    def node_choice(self) -> Ints:
        """The choice that leads into each node; -1 at the root and after chance."""
        choice = np.full(self.node_count, -1)
        nodes = 1 + np.flatnonzero(self.node_infoset[self.parent[1:]] >= 0)
        parents = self.parent[nodes]
        choice[nodes] = self.choice_start[self.node_infoset[parents]] + nodes - self.child_start[parents]
        return frozen_ints(choice)

    @cached_property
    def infoset_node(self) -> Ints:
        """The first node of each information set."""
        sets, first = np.unique(self.node_infoset, return_index=True)
        return frozen_ints(first[sets >= 0])

    def children(self, node: int) -> range:
        """The nodes that a node's branches lead to."""
        return range(self.child_start[node], self.child_start[node + 1])

    def path(self, node: int) -> list[int]:
        """The nodes on the way to a node, without the root and with the node itself."""
        nodes = []
        while node > 0:
            nodes.append(int(node))
            node = self.parent[node]
        return nodes[::-1]

    def play(self, node: int) -> list[str]:
        """The labels on the way from the root to a node."""
        return [self.labels[self.node_label[step]] for step in self.path(node)]

    def describe_play(self, node: int) -> str:
        """That way in words, for a message."""
        return f"after {listed(self.play(node), 12)}" if node else "at the start"

    def node(self, *play: object) -> int:
        """The node that those labels lead to."""
        node = 0
        for label in map(str, play):
            branches = {self.labels[self.node_label[child]]: child for child in self.children(node)}
            if label not in branches:
                message = f"there is no branch `{label}` {self.describe_play(node)}"
                raise NOT_IN_MODEL.error(None, message, suggest(label, branches))
            node = branches[label]
        return node

    def payoff(self, *play: object) -> list[float]:
        """What each player gets when that play ends the game."""
        node = self.node(*play)
        if self.node_infoset[node] != self.END:
            raise NOT_IN_MODEL.error(None, f"the game goes on {self.describe_play(node)}", "give a whole play")
        return list(self.payoffs[node].tolist())

    def player(self, infoset: object) -> str:
        """Who moves at the information set with that name."""
        return self.players[int(self.infoset_player[self.point(infoset)])]

    def fix(self, name: str) -> GameTree:
        """This game with the moves of the players that the named policy covers as lotteries.

        Everyone's payoffs, and the names of the other sets, stay. What the policy never plays is cut off.
        """
        if name not in self.policies:
            fix = suggest(name, self.policies) or f"declare it in the file, as in `policy {name} {{ … }}`"
            raise NOT_IN_MODEL.error(None, f"there is no policy `{name}`", fix)
        game = fixed_tree(self, self.policies[name])
        return attrs.evolve(
            game,
            policies={other: each for other, each in game.policies.items() if other != name},
            fixed=self._fixed_with(name),
            build_exact=self.build_exact and partial(built_and_fixed, self.build_exact, name),
        )

    @staticmethod
    @supplied
    def from_arrays(*payoffs: Any, players: Any = None, actions: Any = None, title: str = "") -> GameTree:
        """One simultaneous move, from an array of payoffs for each player, with an axis for each player.

        `A[i, j]` and `B[i, j]` are what two players get when the first plays `i` and the second `j`. A single matrix
        is a zero-sum game. `players` are names, and `actions` a list of names for each player.
        """

    @supplied
    def to_arrays(self) -> tuple[Numbers, ...]:
        """The arguments of `from_arrays`: each player's payoffs in the normal form, as in `analysis.normal_form`."""

    @property
    def all_payoffs(self) -> Numbers:
        return self.payoffs.ravel()

    @supplied
    def _expected_payoffs(self, policy: Numbers) -> Numbers: ...

    def facts(self) -> dict[str, Any]:
        return {
            "players": self.players,
            "nodes": self.node_count,
            "ends": len(self.ends),
            "infosets": len(self.infosets),
            "random_play_value": self._expected_payoffs(self.uniform_policy()).tolist(),
            "policies": list(self.policies),
        }

    def summary(self, show_value: Callable[[Any], str]) -> dict[str, str]:
        values = zip(self.players, self.facts()["random_play_value"], strict=True)
        return {
            "players": listed(self.players),
            "value of random play": listed(f"{player} {show_value(value)}" for player, value in values),
            "policies": listed(self.policies),
        }

    def details(self, points: Iterable[int]) -> Iterator[dict[str, Any]]:
        decisions = np.flatnonzero(self.node_infoset >= 0)
        nodes = decisions[np.argsort(self.node_infoset[decisions], kind="stable")]
        starts = starts_of(np.bincount(self.node_infoset[decisions]))
        for point in points:
            yield {
                "name": self.infosets[point],
                "player": self.players[self.infoset_player[point]],
                "actions": [self.action_name(choice) for choice in self.choices(point)],
                "plays": [self.play(node) for node in nodes[starts[point] : starts[point + 1]]],
            }

    def __repr__(self) -> str:
        sizes = [
            (len(self.players), "player"),
            (self.node_count, "node"),
            (len(self.points), self.point_noun),
        ]
        return f"{self.caption or 'Untitled'}: a game with {', '.join(counted(*size) for size in sizes)}"
