"""A CSV file on its own: a game's payoff matrix, or an MDP's table, which takes the rest as parameters."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import attrs

from gdl.builder import Expression, evaluate
from gdl.diagnostics import GdlError, Source, Span, suggest, usage_error
from gdl.io.problems import BAD_SETTING, RENAME_REWARD, TOO_LARGE
from gdl.io.settings import Settings
from gdl.io.simultaneous import simultaneous_game
from gdl.io.tables import read_table
from gdl.io.tables.matrices import find_matrix, is_mdp_table
from gdl.io.tables.payoffs import read_payoffs
from gdl.io.tables.problems import BAD_MATRIX
from gdl.io.tables.reading import inline_name
from gdl.model.base import Model
from gdl.model.game import GameTree
from gdl.model.mdp import Mdp
from gdl.model.rows import UNKNOWN_NEXT_STATE
from gdl.syntax.tables import split

PARAMETERS = ("discount", "terminal", "start", "horizon", "average", "minimize")


def read_csv(source: Source, params: Mapping[str, Any], max_size: int) -> Model:
    if is_mdp_table(source):
        return _read_mdp(source, params, max_size)
    if params:  # only an MDP has any, so its reader says what is wrong with a file that is no matrix
        if find_matrix(source):
            fix = "leave it out; or, for an MDP, begin the file with the header state,action,next,prob,reward"
            raise usage_error(f"{source.name} is a payoff matrix, and has no parameter `{next(iter(params))}`", fix)
        return _read_mdp(source, params, max_size)
    return _read_game(source, max_size)


def _read_game(source: Source, max_size: int, exact: bool = False) -> GameTree:
    top, matrix = Span(source, 0, 0), find_matrix(source)
    if matrix is None:
        fix = (
            "for a game, write a blank corner and then the column player's actions, and under them a row for each"
            " action, such as up,(3, 1),(0, 2); for an MDP, begin with the header state,action,next,prob,reward"
        )
        raise BAD_MATRIX.error(top, "this file holds neither a payoff matrix nor the table of an MDP", fix)
    rows, columns = map(len, matrix.actions)
    if 1 + rows + rows * columns > max_size:
        raise TOO_LARGE.error(top, f"the game has more than {max_size:,} nodes", "raise the limit with --max-size")
    again = partial(_read_game, source, max_size, exact=True)
    return simultaneous_game(matrix.players, matrix.actions, read_payoffs(matrix, exact), span=top, build_exact=again)


def _read_mdp(source: Source, params: Mapping[str, Any], max_size: int, exact: bool = False) -> Mdp:
    for name in params:
        if name not in PARAMETERS:
            raise usage_error(f"a CSV table has no parameter `{name}`", suggest(name, PARAMETERS))
    top, whole = Span(source, 0, 0), Span(source, 0, len(source.text))
    if not params.keys() & {"discount", "horizon", "average"}:
        fix = "add --set discount=0.9 (in Python, discount=0.9), or any number from 0 to 1; or --set average=true"
        raise BAD_SETTING.error(top, "a CSV table does not say what the discount is", fix)
    values = {name: _value(name, value) for name, value in params.items()}
    settings = Settings(**values)
    try:
        mdp = read_table(
            whole,
            inline=False,
            evaluate=evaluate,
            terminal=dict.fromkeys(settings.terminal),
            exact=exact,
            max_size=max_size,
        )
    except GdlError as error:
        hint = {UNKNOWN_NEXT_STATE.code: " with --set terminal=NAME,NAME"}
        raise GdlError(*(attrs.evolve(d, fix=d.fix + hint.get(d.code, "")) for d in error.diagnostics)) from None
    has_costs = mdp.objective.minimize
    if settings.minimize and not has_costs:
        raise BAD_SETTING.error(top, "the table has rewards, which are never minimised", RENAME_REWARD)
    settings = attrs.evolve(settings, minimize=values.get("minimize", has_costs))
    again = partial(_read_mdp, source, values, max_size, exact=True)
    return attrs.evolve(settings.applied_to(mdp), params=values, span=top, build_exact=again)


def _value(name: str, value: Any) -> Any:
    """States are set by their names, as in `terminal=won,lost`, and numbers by expressions."""
    if not isinstance(value, Expression):
        return value
    if name == "terminal":
        names = re.sub(r"^\[(.*)\]$", r"\1", value.text.strip())
        return [inline_name(cell) for cell in split(names, ",") if cell]
    if name in ("average", "minimize"):
        return {"true": True, "false": False}.get(value.text.strip().lower(), value.text)
    if name == "start":
        return inline_name(value.text.strip())
    return evaluate(Span(Source(f"--set {name}", value.text), 0, len(value.text)))
