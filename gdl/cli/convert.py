"""`gdl convert`"""

from collections.abc import Sequence
from pathlib import Path

import click

from gdl.cli import common


@click.command()
@click.argument("file", metavar="IN", type=common.PATH)
@click.argument("out", type=common.PATH)
@common.sets
@common.fix
@common.max_size
def convert(file: Path, out: Path, sets: Sequence[str], fix: Sequence[str], max_size: str | None) -> None:
    """Write a model in another format, keeping exact fractions.

    IN is a .game, .efg, .nfg or .csv file. OUT is .game, .efg or .nfg for a game, and .game or .csv for an MDP.
    """
    from gdl.files import format_of
    from gdl.io.convert import SUFFIXES, save
    from gdl.text import printable

    format_of(out, SUFFIXES)
    common.check_outputs([out], [file])
    model = common.load_model(file, sets, fix, max_size)
    common.check_outputs([out], model.sources)
    save(model, out)
    print(printable(f"Wrote {out}. {model!r}"))
