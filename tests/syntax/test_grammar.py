import gc
import sys

import lark
import pytest
from lark.exceptions import GrammarError

from gdl.diagnostics import Source
from gdl.syntax import grammar as module
from gdl.syntax import literals, reductions
from gdl.syntax.grammar import GRAMMAR, STARTS, grammar
from gdl.syntax.parser import parse
from gdl.syntax.transformer import NodeMaker


def test_the_grammar_is_lalr_without_conflicts():
    text = GRAMMAR.read_text("utf-8")
    plain = lark.Lark(text, parser="lalr", start=STARTS, strict=True)
    assert plain.parse("game\nplayers A\nstart A {\nl -> (1)\nr -> (2)\n}", "file").data == "file"


def test_strict_mode_would_see_a_conflict():
    dangling_else = GRAMMAR.read_text("utf-8").replace('"then" step "else" step', '"then" step ["else" step]')
    with pytest.raises(GrammarError, match="conflict"):
        lark.Lark(dangling_else, parser="lalr", start=STARTS, strict=True)


def test_every_rule_has_its_function():
    rules = [rule for rule in grammar().parser.rules if rule.alias or not rule.options.expand1]
    assert {name for rule in rules if not hasattr(NodeMaker(), name := rule.alias or rule.origin.name)} == set()


def test_labels_and_the_grammar_agree_on_what_a_number_is():
    assert grammar().patterns["NUMBER"] == literals.NUMBER


def test_parsing_leaves_the_interpreter_as_it_is(monkeypatch):
    seen = []
    monkeypatch.setattr(reductions.literals, "normal", lambda _: seen.append((gc.isenabled(), sys.getrecursionlimit())))
    parse(Source("a", "game\nplayers A\n"))
    assert seen == [(True, sys.getrecursionlimit())]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache folder, and a grammar that is quick to compile."""
    small = tmp_path / "small.lark"
    small.write_text('file: "yes" -> true\nexpression: "no" -> false\n')
    monkeypatch.setattr(module, "GRAMMAR", small)
    monkeypatch.setattr(module.platformdirs, "user_cache_path", lambda name: tmp_path / name)
    return tmp_path / "gdl"


def load():
    """Whether the parser came from the cache, having checked that it is right."""
    loaded = grammar.__wrapped__()
    assert loaded.literals == {"yes": "YES", "no": "NO"}
    return loaded.parser.source_path == "<deserialized>"


def test_the_parser_is_cached(cache):
    assert [load(), load()] == [False, True]
    assert sorted(file.suffix for file in cache.iterdir()) == [".crc", ".pickle"]


@pytest.mark.parametrize("suffix", ["pickle", "crc"])
@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda saved: saved[:-3], lambda saved: saved.replace(b"yes", b"yet") + b"\xff"]
)
def test_a_damaged_cache_is_made_again(cache, suffix, damage):
    load()
    (file,) = cache.glob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [load(), load()] == [False, True]


def test_no_cache_folder_is_needed(cache):
    cache.write_text("a file in the folder's place")
    assert [load(), load()] == [False, False]
