"""What a writer waits for: `gdl lint`, and the language server's diagnostics after an edit."""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import EXAMPLES, GDL, Row, make_bytecode, process, race
from tests.lsp.editor import Editor

IMPORT = "import lark, numpy, attrs"


def rows():
    make_bytecode()
    importing = process(sys.executable, "-c", IMPORT)
    linting = process(GDL, "lint", "--strict", EXAMPLES / "chain_store.game")
    race(linting, importing, rounds=1)
    yield Row("`gdl lint chain_store.game`", f"`{IMPORT}`", *race(linting, importing, rounds=15), 1 / 2)

    leduc = (EXAMPLES / "leduc.game").read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder, Editor(Path(folder, "leduc.game")) as editor:

        def edit():
            # Only the whole tree shows that the game is not generic, so this waits for the full check.
            editor.type(f"{leduc}expect generic  # edit {editor.version}\n")
            editor.diagnostics(having="N016")

        edit()
        yield Row("diagnostics after an edit to Leduc", f"`{IMPORT}`", *race(edit, importing, rounds=15), 1)
