"""What is to be fitted: the game, the learners, and which of their options are free."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, cast

import attrs

from gdl.diagnostics import suggest, usage_error
from gdl.files import PathLike
from gdl.learning.configuring import Wanted, configure
from gdl.learning.learner import WRONG_KIND, Learner
from gdl.learning.options import Option, option_of
from gdl.loading import fixed, read_input, read_model
from gdl.model.base import Model
from gdl.model.game import GameTree


@attrs.frozen
class Candidate:
    name: str
    learner: Learner
    """With the options that are held."""
    free: Mapping[str, Option]
    held: tuple[str, ...]


def candidates(wanted: Sequence[Wanted], options: Mapping[str, Any], freed: Sequence[str]) -> list[Candidate]:
    """An option is held if it is set, here or in an instance. Else it is free if it is `fitted` or among `freed`."""
    made, numeric = [], {}
    for given, (name, learner) in zip(wanted, configure(wanted, options), strict=True):
        declared = {field.alias: option_of(field) for field in attrs.fields(type(learner)) if field.init}
        is_set, is_freed = _for_learner(name, list(options)), _for_learner(name, freed)
        if isinstance(given, Learner):
            is_set |= {key for key, each in declared.items() if getattr(given, key) != each.default} - is_freed
        held = [key for key in declared if key in is_set]
        numbers = {key: option for key, option in declared.items() if option.kind is float}
        free = {key: each for key, each in numbers.items() if key not in held and (each.fitted or key in is_freed)}
        made.append(Candidate(name, learner, free, tuple(held)))
        numeric[name] = list(numbers)
    for key in freed:
        if not any(_for_learner(each.name, [key]) & set(each.free) for each in made):
            raise _not_freed(key, numeric)
    return made


def _for_learner(name: str, keys: Sequence[str]) -> set[str]:
    """The options that those of the form `OPTION` or `LEARNER.OPTION` mean for one learner."""
    parts = (key.rpartition(".") for key in keys)
    return {option.replace("-", "_") for owner, _, option in parts if owner in ("", name)}


def _not_freed(key: str, numeric: Mapping[str, Sequence[str]]) -> Exception:
    if any(_for_learner(name, [key]) & set(options) for name, options in numeric.items()):
        return usage_error(f"`{key}` is both set and freed", "do one or the other")
    known = dict.fromkeys(option for options in numeric.values() for option in options)
    message = f"`{key}` is no option of {' or '.join(numeric)} that takes a real number"
    return usage_error(message, suggest(key.rpartition(".")[2], known) or "leave it out")


def game_builder(
    game: PathLike | Model, params: Mapping[str, Any], fix: Sequence[str], max_size: int
) -> Callable[[Mapping[str, Any]], GameTree]:
    """A function from the parameters of a treatment to its game. A warning that several share is given once."""
    source = game if isinstance(game, Model) else read_input(game)
    warned: set[str] = set()

    def build(treatment: Mapping[str, Any]) -> GameTree:
        values = {**params, **treatment}
        if not isinstance(source, Model):
            model = read_model(source, values, max_size=max_size)
            for warning in model.warnings:
                if str(warning) not in warned:
                    warned.add(str(warning))
                    warning.warn()
        elif others := [name for name, value in values.items() if not _same(source.params.get(name), value)]:
            raise usage_error(f"a game that is already built cannot have another `{others[0]}`", "give its file's path")
        else:
            model = source
        if not isinstance(model, GameTree):
            message = f"learners are fitted to play in a game tree, and this is {model.noun}"
            raise WRONG_KIND.error(model.span, message, "write one round of the experiment as a `game` with no `state`")
        return cast(GameTree, fixed(model, fix).rounded())

    return build


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, Real) and isinstance(other, Real):
        return math.isclose(one, other, rel_tol=1e-12)
    return bool(one == other)
