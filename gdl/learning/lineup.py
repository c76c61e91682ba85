"""A rule for each player of a game, as one learner."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import attrs
import numpy as np

from gdl.diagnostics import Diagnostic, Problem, suggest
from gdl.learning.learner import UNMET_ASSUMPTION, Context, Learner
from gdl.learning.result import Result
from gdl.model.base import Model
from gdl.model.game import GameTree
from gdl.text import listed

BAD_LINEUP = Problem("L012", "bad-lineup", "The rules given to the players do not fit the game.")
OTHERS = ""
"""In place of a player's name: everyone who is not named."""


class Role(NamedTuple):
    """A rule, and the numbers of the players who learn by it."""

    name: str
    learner: Any
    players: tuple[int, ...]


def family_of(player: str) -> str:
    """`P` for `P[1]`."""
    return player.partition("[")[0]


def covering(player: str) -> list[str]:
    """The names that can stand for a player, the widest first."""
    return list(dict.fromkeys([OTHERS, family_of(player), player]))


@attrs.frozen
class Lineup(Learner):
    """Several rules that learn together, and give one result."""

    rules: Mapping[str, tuple[str, Learner]]
    """A player, a family of players or `OTHERS` → a rule's name, and the rule with its options."""
    random = True

    @property
    def name(self) -> str:
        if OTHERS in self.rules:
            return self.rules[OTHERS][0]
        names = {player: name for player, (name, _) in self.rules.items()}
        news = [player for player, name in names.items() if "[" not in player or names.get(family_of(player)) != name]
        return " ".join(f"{player}={names[player]}" for player in news)

    def roles(self, game: Model) -> list[Role]:
        """One for each distinct rule. Players who never move have none."""
        roles: list[Role] = []
        for player in movers_of(game):
            name, learner = self.rules[self._key(game.players[player])]
            for place, role in enumerate(roles):
                if _are_equal(role.learner, learner):
                    roles[place] = role._replace(players=(*role.players, player))
                    break
            else:
                roles.append(Role(name, learner, (player,)))
        return roles

    def _key(self, player: str) -> str:
        return [key for key in covering(player) if key in self.rules][-1]

    def misfits(self, game: Model) -> Iterator[Diagnostic]:
        """What is wrong with the names of the players."""
        if not game.players:
            message = f"{game.noun} has no players to give rules or options to"
            yield BAD_LINEUP.at(game.span, message, f"leave out `{next(filter(None, self.rules), '')}`")
            return
        movers = [game.players[player] for player in movers_of(game)]
        known = dict.fromkeys(key for player in game.players for key in covering(player) if key)
        unknown = [key for key in self.rules if key and key not in known]
        for key in unknown:
            if OTHERS in self.rules:
                fix = suggest(key, [*known, self.name])
                yield BAD_LINEUP.at(None, f"`{key}` is not a player, and not a learner that is being run", fix)
            else:
                yield BAD_LINEUP.at(None, f"there is no player `{key}`", suggest(key, known))
        for policy, players in game.fixed.items():
            for player in set(players).intersection(self.rules).difference(movers):
                message = f"{player} follows the fixed policy `{policy}`, and so learns nothing"
                yield BAD_LINEUP.at(None, message, f"leave out the rule and the options for {player}")
        missing = [player for player in movers if not self.rules.keys() & set(covering(player))]
        if missing and not unknown:
            fix = f"add {missing[0]}=RULE, or have a policy play with --fix"
            yield BAD_LINEUP.at(None, f"there is no rule for {listed(missing)}", fix)
        if not movers:
            yield BAD_LINEUP.at(game.span, "no player has a move to learn", "name one learner, with no player")

    def honours(self, model: Any) -> Collection[str]:
        return set.intersection(*(set(role.learner.honours(model)) for role in self.roles(model)))

    def run(self, model: Any, context: Context) -> Result:
        roles = self.roles(model)
        result: Result = roles[0].learner._run_together(roles, model, context)
        return result


def members(learner: Learner) -> dict[str, Learner]:
    """A lineup's rules, or any other learner alone, each by the prefix of its options."""
    if not isinstance(learner, Lineup):
        return {"": learner}
    return {key and f"{key}.": rule for key, (_, rule) in learner.rules.items()}


def options_of(learner: Learner) -> dict[str, Any]:
    """The value of each option, by the name that sets it."""
    each = {prefix: attrs.asdict(member, recurse=False) for prefix, member in members(learner).items()}
    return {prefix + name: value for prefix, options in each.items() for name, value in options.items()}


def as_seen_by(role: Role, game: Model) -> Model:
    """The game for a rule to check. What it pays to the other players is none of that rule's concern."""
    if not isinstance(game, GameTree):
        return game
    payoffs = np.full_like(game.payoffs, abs(game.payoffs[:, role.players]).max() + 1)
    payoffs[:, role.players] = game.payoffs[:, role.players]
    return attrs.evolve(game, payoffs=payoffs)


def is_about_theory(finding: Diagnostic) -> bool:
    """No rule's theory is about play against other rules, so a lineup leaves these out."""
    return finding.code == UNMET_ASSUMPTION.code


def movers_of(game: Model) -> list[int]:
    """The numbers of the players who have a decision."""
    return [] if game.point_player is None else np.unique(game.point_player).tolist()


def _are_equal(one: Learner, other: Learner) -> bool:
    with suppress(ValueError):  # an option may be an array
        return one is other or bool(one == other)
    return False
