"""`gdl convert`"""

from collections.abc import Sequence
from pathlib import Path

import click

from gdl.cli import common


@click.command()
@click.argument("file", metavar="IN", type=common.PATH)
@click.argument("out", type=common.PATH)
@common.sets
@common.max_size
def convert(file: Path, out: Path, sets: Sequence[str], max_size: str | None) -> None:
    """Write a model in another format, keeping exact fractions.

    IN is a .game, .efg, .nfg or .csv file. OUT is .game, .efg or .nfg for a game, and .game or .csv for an MDP.
    """
    from gdl.diagnostics import Source, Span
    from gdl.files import check_writable
    from gdl.io import warned
    from gdl.io.convert import save, suffix_of
    from gdl.loading import read_beside, read_input, read_model
    from gdl.text import printable

    def read_table(name: str, span: Span) -> Source:
        table = read_beside(source, name, span)
        check_writable(out, keep=table.name)
        return table

    suffix_of(out)
    check_writable(out, keep=file)
    source = read_input(file)
    model = read_model(source, common.expressions(sets), max_size=common.size_limit(max_size), read_file=read_table)
    save(warned(model), out)
    print(printable(f"Wrote {out}. {model!r}"))
