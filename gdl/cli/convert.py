"""`gdl convert`"""

from pathlib import Path
from typing import Annotated

import typer

from gdl.cli import common


def convert(
    file: Annotated[Path, typer.Argument(metavar="IN", help="A .game, .efg, .nfg or .csv file.", show_default=False)],
    out: Annotated[
        Path,
        typer.Argument(
            metavar="OUT", help="For a game: .game, .efg or .nfg. For an MDP: .game or .csv.", show_default=False
        ),
    ],
    sets: common.Sets = None,
    max_size: common.MaxSize = None,
) -> None:
    """Write a model in another format, keeping exact fractions."""
    from gdl.diagnostics import Source, Span
    from gdl.files import check_writable
    from gdl.formats import warned
    from gdl.formats.convert import save, suffix_of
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
