"""`gdl fmt`"""

import sys
from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path

import click

from gdl.cli import common


@click.command()
@common.paths
@click.option("--check", is_flag=True, help="Change nothing; exit with 1 if a file would change.")
@click.option("--diff", is_flag=True, help="As --check, and show the changes.")
def fmt(paths: Sequence[Path], check: bool, diff: bool) -> None:
    """Put .game files in the one style.

    A PATH is a file or a folder; by default, this folder.
    """
    from gdl.diagnostics import GdlError
    from gdl.linting.paths import game_files
    from gdl.text import counted

    files, changed, failed = game_files(paths or [Path()]), 0, 0
    for file in files:
        try:
            changed += _format_file(file, write=not (check or diff), diff=diff)
        except GdlError as error:
            print(error, end="\n\n", file=sys.stderr)
            failed += 1
    counts = {
        "would change" if check or diff else "formatted": changed,
        "already formatted": len(files) - changed - failed,
        "left alone because of errors": failed,
    }
    summary = ", ".join(f"{counted(count, 'file')} {what}" for what, count in counts.items() if count)
    print(summary or "No .game files found", file=sys.stderr if diff else sys.stdout)
    if failed or (changed and (check or diff)):
        sys.exit(1)


def _format_file(file: Path, *, write: bool, diff: bool) -> bool:
    """Whether the file is, or would be, changed."""
    from difflib import unified_diff

    from gdl.files import OTHER_FORMATS, UNREADABLE, read_source, write_text
    from gdl.syntax.formatter import format_source
    from gdl.text import printable

    if file.suffix.lower() in OTHER_FORMATS:
        raise UNREADABLE.error(None, f"{file} is not a .game file", "`gdl convert` can write it as one")
    source = read_source(file)
    text = format_source(source)
    if text == source.text:
        return False
    if write:
        saved = file.read_bytes()
        text = "\ufeff" * saved.startswith(BOM_UTF8) + text
        write_text(file, text.replace("\n", "\r\n") if b"\r\n" in saved else text)
    elif diff:
        old, new = ([f"{line}\n" for line in each.split("\n")] for each in (source.text, text))
        old[-1:] = [f"{old[-1]}\\ No newline at end of file\n"] if old[-1] != "\n" else []
        sys.stdout.writelines(unified_diff(old, new[:-1], str(file), str(file)))
    else:
        print(printable(f"would change {file}"))
    return True
