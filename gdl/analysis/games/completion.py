"""Which of many pure profiles are subgame perfect or perfect Bayesian, once the actions that they lack are filled in.

Stages are solved from the last back. What matters of a subgame to the stage before is only the payoffs that it can
have in equilibrium, so profiles that agree on a stage and on those payoffs are tested once.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from gdl.analysis.games.problems import require
from gdl.analysis.games.refinements import Test
from gdl.model import properties
from gdl.model.arrays import Ints, items_of
from gdl.model.game import GameTree

_MOST_TESTS = 30_000
_MOST_TESTS_OF_A_PROFILE = 1000


class _Options(NamedTuple):
    """The equilibria of a subgame that agree with a profile."""

    ways: dict[tuple[Any, ...], tuple[Any, dict[int, int]]]
    """Their payoffs → those payoffs with their errors, and the actions filled in at each set to get them."""
    is_all: bool
    """False if the search was cut short."""


def complete_profiles(
    game: GameTree, actions: Ints, *, beliefs: bool, progress: Callable[[float], None] = lambda share: None
) -> tuple[list[bool | None], Ints]:
    """Whether each pure profile can be made subgame perfect or, with `beliefs`, perfect Bayesian; and how.

    `actions` is profiles × sets, as `NormalForm.actions` gives it. It comes back with the actions that do it in place
    of -1. The answer is None where the search gave up: after 1,000 tests of a profile in one subgame, or 30,000 in all.
    """
    require(properties.perfect_recall, game, "the test of an equilibrium")
    search = _Search(game, beliefs)
    stages, inner = defaultdict(list), defaultdict(list)
    for node in np.flatnonzero(game.node_infoset != game.END).tolist():
        stages[int(search.test.roots[node])].append(node)
        if node and search.test.is_root[node]:
            inner[int(search.test.roots[game.parent[node]])].append(node)
    if not stages or not len(actions):
        return [True] * len(actions), actions

    # For each subgame: the distinct options, and which of them each profile has.
    solved: dict[int, tuple[list[_Options], Ints]] = {}
    for done, root in enumerate(sorted(stages, reverse=True)):
        nodes, below = np.array(stages[root]), {child: solved.pop(child) for child in inner[root]}
        sets = np.unique(game.node_infoset[nodes])
        sets = sets[sets >= 0]
        cases = np.column_stack([np.zeros(len(actions), int), actions[:, sets], *(own for _, own in below.values())])
        _, examples, kinds = np.unique(cases, axis=0, return_index=True, return_inverse=True)
        options = []
        for number, profile in enumerate(examples.tolist()):
            after = {child: known[own[profile]] for child, (known, own) in below.items()}
            options.append(search.options(nodes, sets, actions[profile, sets], after))
            progress((done + number / len(examples)) / len(stages))
        solved[root] = options, kinds.ravel()

    options, kind_of_profile = solved[0]
    completed, answers = actions.copy(), []
    for profile, kind in enumerate(kind_of_profile.tolist()):
        ways, is_all = options[kind]
        answers.append(True if ways else False if is_all else None)
        for _, filled_in in ways.values():
            completed[profile, list(filled_in)] = list(filled_in.values())
    return answers, completed


class _Search:
    def __init__(self, game: GameTree, beliefs: bool) -> None:
        self.game, self.beliefs, self.test = game, beliefs, Test(game)
        self.tests_left = _MOST_TESTS
        self.tested: dict[tuple[Any, ...], Any] = {}

    def options(self, nodes: Ints, sets: Ints, actions: Ints, after: dict[int, _Options]) -> _Options:
        """Of the subgame whose first stage has those nodes and sets, and leads to the subgames `after`."""
        if any(each.is_all and not each.ways for each in after.values()):
            return _Options({}, True)
        ways: dict[tuple[Any, ...], tuple[Any, dict[int, int]]] = {}
        for tried, (taken, sequels) in enumerate(self._candidates(sets, actions, after)):
            key = (nodes[0], taken, sequels)
            chosen = {child: after[child].ways[payoffs] for child, payoffs in zip(after, sequels, strict=True)}
            if tried >= _MOST_TESTS_OF_A_PROFILE or (key not in self.tested and not self.tests_left):
                return _Options(ways, False)
            if key not in self.tested:
                self.tested[key] = self._values(nodes, sets, taken, chosen)
            if (values := self.tested[key]) is None:
                continue
            filled_in = {int(sets[position]): taken[position] for position in np.flatnonzero(actions < 0)}
            for _, later in chosen.values():
                filled_in |= later
            ways.setdefault(tuple(values[:, 0]), (values, filled_in))
            if nodes[0] == 0:  # nothing comes before, so one way is enough
                break
        return _Options(ways, all(each.is_all for each in after.values()))

    def _candidates(self, sets: Ints, actions: Ints, after: dict[int, _Options]) -> Iterator[tuple[Any, Any]]:
        given = zip(sets.tolist(), actions.tolist(), strict=True)
        offered = [[action] if action >= 0 else range(len(self.game.choices(each))) for each, action in given]
        for candidate in product(*offered, *(each.ways for each in after.values())):
            yield candidate[: len(sets)], candidate[len(sets) :]

    def _values(self, nodes: Ints, sets: Ints, taken: tuple[int, ...], sequels: dict[int, tuple[Any, Any]]) -> Any:
        """What the stage pays with those actions and later payoffs, or None if someone would deviate."""
        test, choice_start = self.test, self.game.choice_start
        self.tests_left -= 1
        test.policy[items_of(choice_start, sets)] = 0
        test.policy[choice_start[sets] + np.array(taken, int)] = 1
        for child, (values, _) in sequels.items():
            test.values[child] = values
        test.fill_values(nodes)
        return None if any(test.in_stages(nodes, beliefs=self.beliefs)) else test.values[nodes[0]].copy()
