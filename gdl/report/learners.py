"""What a learner says of itself."""

import inspect
from typing import Any

import attrs

from gdl.learning.options import option_of
from gdl.learning.registry import Registered
from gdl.learning.result import Table
from gdl.report.terminal import Block, cell_text


def learner_facts(name: str, registered: Registered) -> dict[str, Any]:
    learner = registered.learner
    options = {field.alias: option_of(field) for field in attrs.fields(learner) if field.init}
    return {
        "name": name,
        "summary": " ".join(inspect.cleandoc(learner.__doc__ or "").partition("\n\n")[0].split()),
        "package": registered.package,
        "version": registered.version,
        "accepts": getattr(learner.accepts, "kind", "game, mdp"),
        "needs": [need.name for need in learner.needs],
        "assumes": [assumption.name for assumption in learner.assumes],
        "source": learner.source,
        "options": {
            name: {"default": option.default, "takes": option.allowed, "fitted": option.fitted, "help": option.help}
            for name, option in options.items()
        },
    }


def learners_table(every: list[dict[str, Any]]) -> Table:
    columns = ["name", "accepts", "package", "summary"]
    return Table(columns, [[facts[column] for column in columns] for facts in every])


def learner_blocks(facts: dict[str, Any]) -> list[Block]:
    lines = {
        "package": f"{facts['package']} {facts['version']}".strip(),
        "accepts": facts["accepts"],
        "needs": ", ".join(facts["needs"]),
        "assumes": ", ".join(facts["assumes"]),
        "source": facts["source"],
        "fitted by default": ", ".join(name for name, each in facts["options"].items() if each["fitted"]),
    }
    rows = [[name, cell_text(each["default"]), each["takes"], each["help"]] for name, each in facts["options"].items()]
    return [
        f"{facts['name']}: {facts['summary']}",
        *(f"{title}: {text}" for title, text in lines.items() if text),
        Table(["option", "default", "takes", "meaning"], rows) if rows else "It has no options.",
    ]
