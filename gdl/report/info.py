"""What a model is: its size, its properties, and each of its information sets or states."""

from collections.abc import Iterator
from typing import Any

from gdl.learning.result import Result, Table
from gdl.model import properties
from gdl.model.base import Model
from gdl.model.beliefs import play_name
from gdl.model.markov import MarkovModel
from gdl.report.precision import Precision
from gdl.report.terminal import Block, cell_text
from gdl.text import listed


def model_facts(model: Model) -> dict[str, Any]:
    """The data of `gdl info --json`."""
    witnesses = properties.of_model(model)
    return {
        "kind": model.kind,
        "title": model.title,
        "params": model.params,
        **({"fixed_policies": model.fixed} if model.fixed else {}),
        **model.facts(),
        "properties": {name: witness is None for name, witness in witnesses.items()},
        "witnesses": {name: witness.text for name, witness in witnesses.items() if witness},
    }


def model_blocks(model: Model) -> list[Block]:
    """A heading, then lines and tables."""
    parameters = listed(f"{name} = {value_text(value)}" for name, value in model.params.items())
    lines = {"parameters": parameters, **model.summary(Precision.of(Result(model=model)).value)}
    witnesses = properties.of_model(model)
    rows = [[name, cell_text(not witness), witness.text if witness else ""] for name, witness in witnesses.items()]
    return [
        repr(model),
        *(f"{title}: {text}" for title, text in lines.items() if text),
        Table(["property", "holds", "why not"], rows),
    ]


def value_text(value: Any) -> str:
    """A parameter's value, as it could be typed after `--set`."""
    if isinstance(value, list | tuple):
        return f"[{listed(map(value_text, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return f'"{value}"' if isinstance(value, str) else str(value)


def point_details(model: Model, only: str | None = None) -> Iterator[dict[str, Any]]:
    """Each information set with its actions and plays, or each state with its outcomes."""
    if not isinstance(model, MarkovModel):
        return model.details(range(len(model.points)) if only is None else [model.point(only)])
    if only is None:
        return model.state_details(range(len(model.states)))
    point = model.points.look_up(only)  # a decision stands for its state
    return model.state_details([model.state(only) if point is None else model.point_state.item(point)])


def detail_blocks(detail: dict[str, Any]) -> list[Block]:
    """One of `point_details`, for people."""
    if "plays" in detail:
        plays = (f"play: {play_name(play)}" for play in detail["plays"])
        return [detail["name"], f"actions: {', '.join(detail['actions'])}", *plays]
    if not detail["outcomes"]:
        return [detail["name"], "no actions: play ends here"]
    return [detail["name"], Table(list(detail["outcomes"][0]), [list(row.values()) for row in detail["outcomes"]])]
