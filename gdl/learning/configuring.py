"""From the learners and options that a user names to learners with their options set."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from gdl.diagnostics import suggest, usage_error
from gdl.learning.faults import blaming
from gdl.learning.learner import Learner
from gdl.learning.lineup import OTHERS, Lineup, covering
from gdl.learning.options import option_of
from gdl.learning.registry import check_declarations, find, is_installed, learners, name_of

OneWanted = str | os.PathLike[str] | Learner | type[Learner]
Wanted = OneWanted | Mapping[str, OneWanted]
Named = tuple[str, Learner]


@attrs.frozen
class _Draft:
    """A learner whose options are yet to be set, for one player or family, or for all."""

    name: str
    kind: type[Learner]
    given: Learner | None
    player: str = OTHERS
    settings: dict[str, Any] = attrs.field(init=False, factory=dict)

    @property
    def fields(self) -> dict[str, Any]:
        return {field.alias: field for field in attrs.fields(self.kind) if field.init}

    @property
    def owners(self) -> list[str]:
        """What may stand before the dot of its options. A later one overrides an earlier one."""
        return ["", self.name, *covering(self.player)[1:]]

    def made(self) -> Named:
        with blaming(self.name, f"check its options: `gdl learners {self.name}` lists them"):
            return self.name, attrs.evolve(self.given, **self.settings) if self.given else self.kind(**self.settings)


def configure(wanted: Iterable[Wanted], options: Mapping[str, Any]) -> list[Named]:
    """The learners with their options. A dict of player → rule is one learner.

    `OPTION` goes to all that have it, `LEARNER.OPTION` to one learner, and `PLAYER.OPTION` to one player's rule.
    """
    entries = [_drafts(each) for each in wanted]
    names = {draft.name for entry in entries for draft in entry.values()}
    for owner, _ in map(_split, options):
        if owner and owner not in names and not is_installed(owner):
            for entry in entries:
                _set_apart(entry, owner)
    drafts = [draft for entry in entries for draft in entry.values()]
    for key in options:
        _require_taker(drafts, key)
    for draft in drafts:
        _take(draft, options)
    return [_made(entry) for entry in entries]


def _split(key: str) -> tuple[str, str]:
    owner, _, option = key.rpartition(".")
    return owner, option.replace("-", "_")


def _drafts(wanted: Wanted) -> dict[str, _Draft]:
    if not isinstance(wanted, Mapping):
        return {OTHERS: _Draft(*_resolve(wanted))}
    if not wanted or not all(isinstance(player, str) and player for player in wanted):
        raise usage_error("a dict of learners needs the players' names as its keys", 'write {"PLAYER": "RULE", …}')
    drafts = {player: _Draft(*_resolve(rule), player) for player, rule in wanted.items()}
    for player, draft in drafts.items():
        if not _is_rule(draft.kind):
            rules = [name for name, each in learners().items() if _is_rule(each.learner)]
            message = f"`{draft.name}` does not learn by playing, so it cannot be the rule of {player}"
            raise usage_error(message, f"choose from {', '.join(rules)}; `--fix POLICY` has a player follow a policy")
    return drafts


def _is_rule(kind: type[Learner]) -> bool:
    return hasattr(kind, "_run_together")


def _set_apart(entry: dict[str, _Draft], player: str) -> None:
    """Give a player who has an option of their own a copy of the rule that covers them."""
    wider = [entry[key] for key in covering(player) if key in entry]
    if wider and _is_rule((rule := wider[-1]).kind):
        entry.setdefault(player, _Draft(rule.name, rule.kind, rule.given, player))


def _require_taker(drafts: list[_Draft], key: str) -> None:
    owner, option = _split(key)
    owned = [draft for draft in drafts if owner in draft.owners]
    if not owned:
        known = dict.fromkeys(each for draft in drafts for each in draft.owners if each)
        has_players = any(draft.player for draft in drafts)
        fault = "is not being run, and is no player with a rule" if has_players else "is not being run"
        raise usage_error(f"`{key}` is for `{owner}`, which {fault}", suggest(owner, known))
    if not any(option in draft.fields for draft in owned):
        known = dict.fromkeys(each for draft in owned for each in draft.fields)
        names = " or ".join(dict.fromkeys(draft.name for draft in owned))
        raise usage_error(f"there is no option `{option}` for {names}", suggest(option, known) or "leave it out")


def _take(draft: _Draft, options: Mapping[str, Any]) -> None:
    for wanted in draft.owners:
        for key, value in options.items():
            owner, option = _split(key)
            if owner == wanted and (field := draft.fields.get(option)):
                is_unread = isinstance(value, str) and not field.converter  # a plain field would take "false" for true
                draft.settings[option] = option_of(field).convert(value, field) if is_unread else value


def _made(entry: dict[str, _Draft]) -> Named:
    if list(entry) == [OTHERS]:
        return entry[OTHERS].made()
    lineup = Lineup({player: draft.made() for player, draft in entry.items()})
    return lineup.name, lineup


def _resolve(wanted: OneWanted) -> tuple[str, type[Learner], Learner | None]:
    if isinstance(wanted, str | os.PathLike):
        return os.fspath(wanted), find(os.fspath(wanted)), None
    if isinstance(wanted, Lineup):
        return wanted.name, Lineup, wanted
    kind, given = (type(wanted), wanted) if isinstance(wanted, Learner) else (wanted, None)
    if not (isinstance(kind, type) and issubclass(kind, Learner)):
        raise usage_error(f"{wanted!r} is not a learner", "give a learner's name, or an instance of a gdl.Learner")
    with blaming(kind.__name__, "mend the class"):
        check_declarations(kind)
    return name_of(kind), kind, given
