"""`gdl info`"""

from typing import Annotated

import typer

from gdl.cli import common


def info(
    file: common.File,
    name: Annotated[
        str | None,
        typer.Argument(metavar="NAME", help="Show just this information set or state.", show_default=False),
    ] = None,
    listing: Annotated[
        bool, typer.Option("--list", help="Show each information set with its plays, or state with its outcomes.")
    ] = False,
    sets: common.Sets = None,
    exact: common.Exact = False,
    json: common.Json = False,
    max_size: common.MaxSize = None,
) -> None:
    """Show a model's size and properties, or what is in it."""
    from gdl.report.info import detail_blocks, model_blocks, model_facts, point_details
    from gdl.report.terminal import blocks_text

    model = common.load_model(file, sets, max_size)
    model = model.exact() if exact else model
    details = point_details(model, name) if listing or name is not None else None
    if json:
        common.print_json(model_facts(model) | ({"list": list(details)} if details else {}))
    elif details:
        for detail in details:
            print(blocks_text(detail_blocks(detail)).replace("\n\n", "\n"))
    else:
        print(blocks_text(model_blocks(model)))
