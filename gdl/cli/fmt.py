"""`gdl fmt`"""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from gdl.cli import common

BYTE_ORDER_MARK = "\ufeff"
LINE = re.compile(r".*\n|.+")
CONTROL = re.compile(r"(?![\t\n]|\r\n)[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@click.command()
@common.paths
@click.option("--check", is_flag=True, help="Change nothing; exit with 1 if a file would change.")
@click.option("--diff", is_flag=True, help="As --check, and show the changes.")
def fmt(paths: Sequence[Path], check: bool, diff: bool) -> None:
    """Put .game files in the one style.

    A PATH is a file, a folder or a pattern; by default, this folder.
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
    from gdl.files import OTHER_FORMATS, UNREADABLE, read_source, write_text
    from gdl.syntax.formatter import format_source
    from gdl.text import printable

    if file.suffix.lower() in OTHER_FORMATS:
        raise UNREADABLE.error(None, f"{file} is not a .game file", "`gdl convert` can write it as one")
    source = read_source(file)
    text = format_source(source)
    if text == source.text:
        return False
    saved = file.read_bytes().decode()
    if "\r\n" in saved:
        text = text.replace("\n", "\r\n")
    if saved.startswith(BYTE_ORDER_MARK):
        text = BYTE_ORDER_MARK + text
    if write:
        write_text(file, text, keep=())
    elif diff:
        _print_diff(file, saved, text)
    else:
        print(printable(f"would change {file}"))
    return True


def _print_diff(file: Path, old: str, new: str) -> None:
    """A patch for the file's very bytes, unless they could steer a terminal."""
    from difflib import unified_diff

    from gdl.text import printable

    name = file.as_posix()
    if " " in name:
        name += "\t"  # or `patch` would end the name at the space
    lines = unified_diff(LINE.findall(old), LINE.findall(new), name, name)
    patch = "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
    patch, escaped = CONTROL.subn(lambda control: printable(control[0]), patch)
    sys.stdout.buffer.write(patch.encode(errors="surrogateescape"))
    sys.stdout.buffer.flush()
    if escaped:
        note = f"note: the control characters in {file} are spelt out, so its diff will not apply"
        print(printable(note), file=sys.stderr)
