"""The learners that are to be fitted, and which of their options are free, for all players or for one."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import attrs

from gdl.diagnostics import suggest, usage_error
from gdl.learning.configuring import Wanted, configure
from gdl.learning.episodes.games import GameLearner
from gdl.learning.episodes.reinforcement import Reinforcement
from gdl.learning.learner import Learner
from gdl.learning.lineup import OTHERS, Lineup, covering, movers_of
from gdl.learning.options import Option, option_of
from gdl.learning.registry import is_installed
from gdl.model.game import GameTree

Rules = Mapping[str, tuple[str, Learner]]
"""As in a `Lineup`. A learner that all players share is the rule of `OTHERS`."""


class Free(NamedTuple):
    """One number to estimate: an option of the rules with those keys."""

    field: str
    option: Option
    keys: tuple[str, ...]


@attrs.frozen
class Candidate:
    name: str
    rules: Rules
    """With the options that are held."""
    free: Mapping[str, Free]
    held: tuple[str, ...]
    asked: frozenset[str]
    """The options that the user freed."""

    def learner(self, values: Mapping[str, float]) -> Learner:
        """With those values for free options."""
        rules = {}
        for key, (name, rule) in self.rules.items():
            own = {self.free[each].field: value for each, value in values.items() if key in self.free[each].keys}
            rules[key] = name, attrs.evolve(rule, **own)
        return rules[OTHERS][1] if list(rules) == [OTHERS] else Lineup(rules)

    def in_use(self, games: Sequence[GameTree]) -> Candidate:
        """Without the free options of a rule that is left with no player."""
        used = {key_of(self.rules, player) for player in _movers(games)}
        return attrs.evolve(self, free={name: each for name, each in self.free.items() if used & set(each.keys)})

    def by_player(self, games: Sequence[GameTree]) -> Candidate | None:
        """With an `initial` for each player, if they share a free one whose default is not the same for them all."""
        shared = self.free.get("initial")
        if shared is None or "initial" in self.asked or OTHERS not in self.rules:
            return None
        rule = self.rules[OTHERS][1]
        if not (isinstance(rule, Reinforcement) and any(map(rule._starts_unevenly, games))):
            return None
        players = {player: key for player in _movers(games) if (key := key_of(self.rules, player)) in shared.keys}
        if len(players) < 2 or any(not set(players) <= set(game.players) for game in games):
            return None
        free = {f"{player}.initial": shared._replace(keys=(player,)) for player in players}
        for name, each in self.free.items():
            if name != "initial":
                free[name] = each._replace(keys=(*each.keys, *(own for own in players if players[own] in each.keys)))
        rules = {**self.rules, **{player: self.rules[key] for player, key in players.items()}}
        return attrs.evolve(self, rules=rules, free=free)


def key_of(rules: Collection[str], player: str) -> str | None:
    """That of the rule which a player follows."""
    return next((key for key in reversed(covering(player)) if key in rules), None)


def _movers(games: Sequence[GameTree]) -> list[str]:
    return list(dict.fromkeys(game.players[player] for game in games for player in movers_of(game)))


def candidates(wanted: Sequence[Wanted], options: Mapping[str, Any], freed: Sequence[str]) -> list[Candidate]:
    """An option is held if it is set, here or in an instance. Else it is free if it is `fitted` or among `freed`.

    Where both name it, the narrower wins, as among options: a player over a learner, and a learner over all.
    """
    is_set, is_freed = set(map(_split, options)), list(map(_split, freed))
    for key in freed:
        if _split(key) in is_set:
            raise usage_error(f"`{key}` is both set and freed", "do one or the other")
    every = [(name, _rules(name, learner)) for name, learner in configure(wanted, options)]
    names = {name for _, rules in every for name, _ in rules.values()}
    players = [owner for owner, _ in is_freed if owner and owner not in names and not is_installed(owner)]
    every = [(name, _set_apart(rules, players)) for name, rules in every]
    for key in freed:
        _require_number([rules for _, rules in every], key)
    return [_candidate(name, rules, is_set, set(is_freed)) for name, rules in every]


def _split(key: str) -> tuple[str, str]:
    owner, _, option = key.rpartition(".")
    return owner, option.replace("-", "_")


def _rules(name: str, learner: Learner) -> Rules:
    return learner.rules if isinstance(learner, Lineup) else {OTHERS: (name, learner)}


def _set_apart(rules: Rules, players: Sequence[str]) -> Rules:
    """Each of those players gets a copy of the rule that covers them."""
    keys = {player: key for player in players if (key := key_of(rules, player)) is not None}
    return {**rules, **{player: rules[key] for player, key in keys.items() if isinstance(rules[key][1], GameLearner)}}


def _declared(rule: Learner) -> dict[str, Option]:
    return {field.alias: option_of(field) for field in attrs.fields(type(rule)) if field.init}


def _owners(key: str, name: str) -> list[str]:
    """What may stand before the dot of a rule's option, the widest first."""
    return ["", name, *covering(key)[1:]]


def _require_number(every: Sequence[Rules], key: str) -> None:
    owner, wanted = _split(key)
    owned = [rule for rules in every for player, (name, rule) in rules.items() if owner in _owners(player, name)]
    known = dict.fromkeys(field for rule in owned for field, each in _declared(rule).items() if each.kind is float)
    if wanted not in known:
        names = dict.fromkeys(name for rules in every for name, _ in rules.values())
        message = f"`{key}` is no option of {' or '.join(names)} that takes a real number"
        raise usage_error(message, suggest(wanted, known) or "leave it out")


def _candidate(
    title: str, rules: Rules, is_set: Collection[tuple[str, str]], is_freed: Collection[tuple[str, str]]
) -> Candidate:
    free: dict[str, Free] = {}
    held, asked = [], set()
    for key, (name, rule) in rules.items():
        # A player who was set apart for one option shares the others with those whose rule they had.
        widest = next(each for each in covering(key) if each in rules and rules[each][0] == name)
        for field, option in _declared(rule).items():
            naming = [owner for owner in _owners(key, name) if (owner, field) in is_set or (owner, field) in is_freed]
            owner = naming[-1] if naming and naming[-1] and naming[-1] in rules else widest
            full = f"{owner}.{field}" if owner else field
            was_freed = bool(naming) and (naming[-1], field) in is_freed
            if not was_freed and (naming or getattr(rule, field) != option.default):
                held.append(full)
            elif option.kind is float and (was_freed or option.fitted):
                free[full] = Free(field, option, (*free[full].keys, key) if full in free else (key,))
                asked |= {full} if was_freed else set()
    return Candidate(title, rules, free, tuple(dict.fromkeys(held)), frozenset(asked))
