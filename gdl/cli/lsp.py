"""`gdl lsp`"""

from typing import Annotated

import typer


def lsp(_stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = False) -> None:
    """Serve an editor: the Language Server Protocol, on standard input and output."""
    # Many editors pass --stdio unasked.
    from gdl.lsp.server import serve

    serve()
