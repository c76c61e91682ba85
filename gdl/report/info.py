"""What a model is: its size, its properties, and each of its information sets or states."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gdl.learning.result import Table
from gdl.model import properties
from gdl.model.arrays import starts_of
from gdl.model.base import Model
from gdl.model.game import GameTree
from gdl.model.mdp import Mdp
from gdl.report.terminal import Block, cell_text
from gdl.text import listed


def model_facts(model: Model) -> dict[str, Any]:
    """The data of `gdl info --json`."""
    witnesses = properties.of_model(model)
    return {
        "kind": model.kind,
        "title": model.title,
        "params": model.params,
        **_sizes(model),
        "properties": {name: witness is None for name, witness in witnesses.items()},
        "witnesses": {name: witness.text for name, witness in witnesses.items() if witness},
    }


def _sizes(model: Model) -> dict[str, Any]:
    if isinstance(model, GameTree):
        from gdl.analysis import expected_payoffs

        return {
            "players": model.players,
            "nodes": model.node_count,
            "ends": len(model.ends),
            "infosets": len(model.infosets),
            "random_play_value": expected_payoffs(model, model.uniform_policy()[None])[0].tolist(),
        }
    assert isinstance(model, Mdp)
    return {
        "states": len(model.states),
        "terminal_states": int(model.is_terminal.sum()),
        "choices": len(model.choice_label),
        "transitions": len(model.outcome_state),
        "discount": model.discount,
        "horizon": model.horizon,
        "start": {
            model.states[state]: p for state, p in zip(model.start_state, model.start_probability.tolist(), strict=True)
        },
        "policies": list(model.policies),
    }


def model_blocks(model: Model) -> list[Block]:
    """A heading, then lines and tables."""
    facts = model_facts(model)
    lines = {"parameters": listed(f"{name} = {value_text(value)}" for name, value in model.params.items())}
    if isinstance(model, GameTree):
        values = zip(model.players, facts["random_play_value"], strict=True)
        lines["players"] = listed(model.players)
        lines["value of random play"] = listed(f"{player} {cell_text(value)}" for player, value in values)
    elif isinstance(model, Mdp):
        lines["start"] = listed(name if p == 1 else f"{name} {cell_text(p)}" for name, p in facts["start"].items())
        if model.horizon is None:
            ends = np.flatnonzero(model.is_terminal)
            more = f" and {len(ends) - 6:,} more" if len(ends) > 6 else ""
            lines["terminal"] = listed(model.states[state] for state in ends[:6]) + more
        lines["policies"] = listed(model.policies)
    rows = [[name, holds, facts["witnesses"].get(name, "")] for name, holds in facts["properties"].items()]
    rows = [[name, cell_text(holds), why] for name, holds, why in rows]
    return [
        repr(model),
        *(f"{title}: {text}" for title, text in lines.items() if text),
        Table(["property", "holds", "why not"], rows),
    ]


def value_text(value: Any) -> str:
    """A parameter's value, as it could be typed after `--set`."""
    if isinstance(value, list | tuple):
        return f"[{listed(map(value_text, value))}]"
    return str(value).lower() if isinstance(value, bool) else f'"{value}"' if isinstance(value, str) else str(value)


def point_details(model: Model, only: str | None = None) -> Iterator[dict[str, Any]]:
    """Each information set with its actions and plays, or each state with its outcomes."""
    points = range(len(model.points)) if only is None else [model.point(only)]
    names = model.points.tolist() if only is None else model.points
    if isinstance(model, GameTree):
        decisions = np.flatnonzero(model.node_infoset >= 0)
        nodes = decisions[np.argsort(model.node_infoset[decisions], kind="stable")]
        starts = starts_of(np.bincount(model.node_infoset[decisions]))
        for point in points:
            yield {
                "name": names[point],
                "player": model.players[model.infoset_player[point]],
                "actions": [model.action_name(choice) for choice in model.choices(point)],
                "plays": [model.play(node) for node in nodes[starts[point] : starts[point + 1]]],
            }
    elif isinstance(model, Mdp):
        for point in points:
            outcomes = [
                {
                    "action": model.action_name(choice),
                    "next": names[model.outcome_state[outcome]],
                    "prob": model.outcome_probability.item(outcome),
                    "reward": model.outcome_reward.item(outcome),
                }
                for choice in model.choices(point)
                for outcome in model.outcomes(choice)
            ]
            yield {"name": names[point], "outcomes": outcomes}


def detail_blocks(detail: dict[str, Any]) -> list[Block]:
    """One of `point_details`, for people."""
    if "plays" in detail:
        plays = (f"play: {', '.join(play) or '(the start)'}" for play in detail["plays"])
        return [detail["name"], f"actions: {', '.join(detail['actions'])}", *plays]
    if not detail["outcomes"]:
        return [detail["name"], "no actions: play ends here"]
    return [detail["name"], Table(list(detail["outcomes"][0]), [list(row.values()) for row in detail["outcomes"]])]
