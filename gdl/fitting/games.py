"""The game of each treatment."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, cast

from gdl.diagnostics import usage_error
from gdl.files import PathLike
from gdl.learning.learner import WRONG_KIND
from gdl.loading import fixed, read_input, read_model
from gdl.model.base import Model
from gdl.model.game import GameTree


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
