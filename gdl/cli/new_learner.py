"""`gdl new-learner`"""

import click


@click.command()
@click.argument("name")
@click.option(
    "--kind",
    type=click.Choice(["game", "forgone", "mdp", "solver"]),
    default="game",
    help="A rule that plays games (the default), one that also learns from forgone payoffs, a rule that plays MDPs, "
    "or a solver with its own `run`.",
)
def new_learner(name: str, kind: str) -> None:
    """Write a package with a working learner and its tests.

    NAME names the learner and its folder, such as my-rule. Nothing is overwritten.
    """
    from gdl.scaffold import module_of, write_package

    for path in write_package(name, kind):
        print(f"wrote {path}")
    print(f"\nTry it:      gdl run FILE {name}/{module_of(name)}.py")
    print(f"Test it:     pytest {name}")
    print(f"Install it:  pip install -e ./{name}, then gdl run FILE {name}")
