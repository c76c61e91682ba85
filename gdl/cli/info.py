"""`gdl info`"""

from collections.abc import Sequence
from pathlib import Path

import click

from gdl.cli import common


@click.command()
@common.file
@click.argument("name", required=False)
@click.option("--list", "listing", is_flag=True, help="Show each information set's plays, or each state's outcomes.")
@common.sets
@common.fix
@common.exact
@common.json
@common.max_size
def info(
    file: Path,
    name: str | None,
    listing: bool,
    sets: Sequence[str],
    fix: Sequence[str],
    exact: bool,
    json: bool,
    max_size: str | None,
) -> None:
    """Show a model's size and properties, or what is in it.

    FILE is a .game, .efg, .nfg or .csv file. NAME picks one information set or state.
    """
    from gdl.report.info import detail_blocks, model_blocks, model_facts, point_details
    from gdl.report.terminal import blocks_text

    model = common.load_model(file, sets, fix, max_size)
    model = model.exact() if exact else model
    details = point_details(model, name) if listing or name is not None else None
    if json:
        common.print_json(model_facts(model) | ({"list": list(details)} if details else {}))
    elif details:
        for detail in details:
            print(blocks_text(detail_blocks(detail)).replace("\n\n", "\n"))
    else:
        print(blocks_text(model_blocks(model)))
