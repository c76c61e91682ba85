"""Options and helpers that several commands share."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gdl.cli.progress import showing_progress

if TYPE_CHECKING:
    from gdl.model.base import Model

PATH = click.Path(path_type=Path, readable=False)
file = click.argument("file", type=PATH)
paths = click.argument("paths", metavar="[PATH]...", nargs=-1, type=PATH)
learners = click.argument("learners", metavar="[LEARNER]...", nargs=-1)
sets = click.option("--set", "sets", multiple=True, metavar="PARAM=VALUE", help="Set a model's parameter; repeatable.")
fix = click.option("--fix", multiple=True, metavar="POLICY", help="Let a policy play for its players; repeatable.")
max_size = click.option("--max-size", metavar="N", help="The most nodes or transitions to build; by default 5e7.")
json = click.option("--json", is_flag=True, help="Print JSON.")
options = click.option(
    "-o",
    "--option",
    "options",
    multiple=True,
    metavar="[OWNER.]OPTION=VALUE",
    help="Set an option, of one learner or player.",
)
episodes = click.option("--episodes", metavar="N", help="Episodes in each run; 1e6 is accepted.")
runs = click.option("--runs", metavar="R", help="Independent runs to average over.")
seed = click.option("--seed", type=int, metavar="S", help="Repeat a result. Without it, one is drawn and reported.")
jobs = click.option("--jobs", type=int, metavar="J", help="Cores to use; by default all.")
matching = click.option("--matching", metavar="HOW", help="How subjects are grouped: random in each round, or fixed.")
every = click.option("--every", metavar="N", help="Give the curves a point every N episodes, and what was played.")
exact = click.option("--exact", is_flag=True, help="Answer in fractions.")


def assignments(words: Sequence[str], *, blank: bool = False) -> dict[str, str]:
    """`NAME=VALUE` words as a dict. A value may be left out if it can be `blank`."""
    from gdl.diagnostics import usage_error

    pairs: dict[str, str] = {}
    for word in words:
        name, equals, value = (part.strip() for part in word.partition("="))
        if not (name and equals and (value or blank)):
            raise usage_error(f"`{word}` is not a name with a value", f"write {name or 'NAME'}=VALUE")
        if name in pairs:
            raise usage_error(f"`{name}` is set twice", "set it once")
        pairs[name] = value
    return pairs


def wanted(learners: Sequence[str]) -> list[Any]:
    """The `PLAYER=RULE` words together are one learner, in the place of the first; `PLAYER=A,B` makes two."""
    assigned = [word for word in learners if "=" in word and not os.path.exists(word)]
    if not assigned:
        return list(learners)
    rules = assignments(assigned)
    lineups = [dict(zip(rules, each, strict=True)) for each in product(*(text.split(",") for text in rules.values()))]
    first = learners.index(assigned[0])
    return [*learners[:first], *lineups, *(word for word in learners[first:] if word not in assigned)]


def expressions(sets: Sequence[str]) -> dict[str, Any]:
    """The words of `--set` as parameters of a model."""
    from gdl.builder import Expression

    return {name: Expression(text) for name, text in assignments(sets).items()}


def size_limit(max_size: str | None) -> int:
    from gdl.builder import MAX_SIZE
    from gdl.learning.options import count

    return MAX_SIZE if max_size is None else count("--max-size", max_size, 1, 2**31 - 1)


def load_model(file: Path, sets: Sequence[str], fix: Sequence[str], max_size: str | None) -> Model:
    from gdl.io import warned
    from gdl.loading import fixed, read_input, read_model

    params, limit = expressions(sets), size_limit(max_size)
    with showing_progress(file.name) as progress:
        model = read_model(read_input(file), params, max_size=limit, progress=progress)
    return fixed(warned(model), fix)


def print_json(value: Any) -> None:
    from gdl.io.results.json import write_json

    sys.stdout.flush()
    write_json(value, sys.stdout.buffer)


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path], learners: Iterable[str] = ()) -> None:
    """Refuse, before the work, an output that cannot be written or would replace an input or another output."""
    from gdl.files import UNWRITABLE, check_writable

    names = [name for word in learners for name in (word, *word.partition("=")[2].split(","))]
    learner_files = [Path(name.rpartition(".py")[0] + ".py") for name in names if ".py" in name]
    keep = [*inputs, *learner_files]
    taken: dict[str, Path] = {}
    for path in filter(None, outputs):
        check_writable(path, keep=keep)
        target = os.path.normcase(os.path.realpath(path))
        if target in taken:
            raise UNWRITABLE.error(None, f"{taken[target]} and {path} are one file", "give each output its own")
        taken[target] = path
