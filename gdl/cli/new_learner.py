"""`gdl new-learner`"""

from enum import StrEnum
from typing import Annotated

import typer


class Kind(StrEnum):
    game = "game"
    mdp = "mdp"
    solver = "solver"


def new_learner(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The learner and its folder, such as my-rule.")],
    kind: Annotated[
        Kind, typer.Option(help="A rule that plays games, a rule that plays MDPs, or a solver with its own `run`.")
    ] = Kind.game,
) -> None:
    """Write an installable package with a working learner and its tests. It never overwrites."""
    from gdl.scaffold import module_of, write_package

    for path in write_package(name, kind.value):
        print(f"wrote {path}")
    print(f"\nTry it:      gdl run FILE {name}/{module_of(name)}.py")
    print(f"Test it:     pytest {name}")
    print(f"Install it:  pip install -e ./{name}, then gdl run FILE {name}")
