"""Lark's LALR parser of `game.lark`. Making it takes longer than linting a file, so Lark caches it."""

import sys
import zlib
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import lark
import platformdirs

from gdl.syntax.transformer import NodeMaker

GRAMMAR = Path(str(import_module("gdl.grammar").__file__)).with_name("game.lark")
STARTS = ["file", "expression"]
END = "$END"
BREAK = "_BREAK"


class Grammar(NamedTuple):
    parser: lark.Lark
    literals: dict[str, str]
    """Each keyword and sign, with the name that Lark gave its terminal."""
    patterns: dict[str, str]
    """The other terminals by name, each with its regular expression."""


@cache
def grammar() -> Grammar:
    text = GRAMMAR.read_text("utf-8")
    try:
        parser = _cached_parser(text)
    except OSError:
        parser = _parser(text, cache=False)
    literals = {each.pattern.value: each.name for each in parser.terminals if each.pattern.type == "str"}
    patterns = {each.name: each.pattern.value for each in parser.terminals if each.pattern.type == "re"}
    return Grammar(parser, literals, patterns)


def _parser(text: str, cache: str | bool) -> lark.Lark:
    # The tokens come from our lexer, so Lark's is the one that is quickest to set up.
    return lark.Lark(
        text, parser="lalr", lexer="basic", start=STARTS, keep_all_tokens=True, transformer=NodeMaker(), cache=cache
    )


def _cached_parser(text: str) -> lark.Lark:
    """Lark would believe a damaged cache that still unpickles, so a checksum is kept beside it."""
    version = _checksum(f"{text}{lark.__version__}{sys.version_info[:2]}".encode())
    file = platformdirs.user_cache_path("gdl") / f"grammar-{version}.pickle"
    file.parent.mkdir(parents=True, exist_ok=True)
    seal = file.with_suffix(".crc")
    if file.exists() and seal.exists() and seal.read_bytes() == _checksum(file.read_bytes()).encode():
        return _parser(text, str(file))
    file.unlink(missing_ok=True)
    parser = _parser(text, str(file))
    with suppress(OSError):
        seal.write_text(_checksum(file.read_bytes()), "ascii")
    return parser


def _checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"
