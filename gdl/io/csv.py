"""An MDP as a CSV file on its own. What the table does not say comes as parameters."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import attrs

from gdl.builder import Expression, evaluate
from gdl.diagnostics import GdlError, Source, Span, suggest, usage_error
from gdl.io.problems import BAD_SETTING, RENAME_REWARD
from gdl.io.settings import Settings
from gdl.io.tables import read_table
from gdl.io.tables.reading import inline_name
from gdl.model.mdp import Mdp
from gdl.model.rows import UNKNOWN_NEXT_STATE
from gdl.syntax.tables import split

PARAMETERS = ("discount", "terminal", "start", "horizon", "average", "minimize")


def read_csv(source: Source, params: Mapping[str, Any], max_size: int, exact: bool = False) -> Mdp:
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
    again = partial(read_csv, source, values, max_size, exact=True)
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
