"""Reading and writing files, with failures as diagnostics."""

import locale
import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gdl.diagnostics import Problem, Source, Span, usage_error

UNREADABLE = Problem("F001", "unreadable-file", "A file is missing, is not a regular file, or is not UTF-8.")
UNWRITABLE = Problem("F002", "unwritable-file", "A file cannot be written.")

OTHER_FORMATS = (".csv", ".tsv", ".efg", ".nfg")
"""The suffixes of models that are not `.game` text."""
PathLike = str | os.PathLike[str]


def read_source(path: PathLike, named_at: Span | None = None) -> Source:
    """The text of a regular UTF-8 file. `named_at` is where another file asked for it."""
    file = Path(path)
    try:
        return Source(str(file), _read_bytes(file, named_at).decode("utf-8"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UNREADABLE.error(named_at, f"{file}:{line}: the text is not UTF-8", "save it as UTF-8") from None


def read_sheet(path: PathLike, named_at: Span | None = None) -> Source:
    """The text of a table as spreadsheets save it: with a byte-order mark, as UTF-8, or in a code page of Windows."""
    from bs4 import UnicodeDammit

    file = Path(path)
    encodings = ["utf-8", locale.getencoding(), "windows-1252", "latin-1"]
    data = _read_bytes(file, named_at)
    text = UnicodeDammit(data, user_encodings=encodings).unicode_markup if data else ""  # bs4 4.13 gives "b''"
    return Source(str(file), text or "")


def _read_bytes(file: Path, named_at: Span | None) -> bytes:
    try:
        if not stat.S_ISREG(file.stat().st_mode):
            raise UNREADABLE.error(named_at, f"{file} is not a regular file", "name a file")
        return file.read_bytes()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UNREADABLE.error(named_at, f"cannot read {file}: {cause}", "check the path") from None


def format_of(path: PathLike, suffixes: Sequence[str], otherwise: str = "") -> str:
    """The suffix of a file to be written, in lower case. `otherwise` is more advice if it is none of `suffixes`."""
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        fix = f"end its name in {', '.join(suffixes[:-1])} or {suffixes[-1]}"
        raise usage_error(f"cannot tell the format of {path}", f"{fix}; {otherwise}" if otherwise else fix)
    return suffix


@contextmanager
def replacing(path: PathLike, *, keep: Iterable[PathLike]) -> Iterator[Path]:
    """A scratch path, with the same suffix, that takes the place of `path` once the block succeeds.

    `keep` are the files that must not be replaced, such as a model's `sources`.
    """
    _check_not_kept(path, keep)
    target = Path(path).resolve()
    scratch = target.with_name(f".{os.urandom(6).hex()}.part{target.suffix}")
    try:
        if target.exists() and not target.is_file():
            raise UNWRITABLE.error(None, f"{path} is not a regular file", "name a file")
        scratch.touch(exist_ok=False)
        try:
            yield scratch
            if target.exists():
                scratch.chmod(target.stat().st_mode)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        message = f"cannot write {path}: {error.strerror or error}"
        raise UNWRITABLE.error(None, message, "name a file in a folder that you can write to") from None


def write_text(path: PathLike, text: str, *, keep: Iterable[PathLike]) -> None:
    with replacing(path, keep=keep) as scratch:
        scratch.write_text(text, "utf-8", newline="")


def check_writable(path: PathLike, keep: Iterable[PathLike]) -> None:
    """Fail now, not after long work, if `replacing` would."""
    _check_not_kept(path, keep)
    target = Path(path).resolve()
    if target.is_dir() or not (target.parent.is_dir() and os.access(target.parent, os.W_OK)):
        raise UNWRITABLE.error(None, f"cannot write {path}", "name a file in a folder that you can write to")


def _check_not_kept(path: PathLike, keep: Iterable[PathLike]) -> None:
    """The system says which names are one file, so links and letter case cannot hide it."""
    target = os.path.realpath(path)
    for kept in keep:
        if os.path.exists(target) and os.path.exists(kept) and os.path.samefile(target, kept):
            raise UNWRITABLE.error(None, f"{path} is the input file, or one that it reads", "name another file")
