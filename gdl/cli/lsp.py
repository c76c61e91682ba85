"""`gdl lsp`"""

import sys

import click


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # many editors pass it unasked
def lsp() -> None:
    """Serve an editor.

    It speaks the Language Server Protocol, on standard input and output.
    """
    from gdl.lsp.server import serve

    sys.exit(serve())
