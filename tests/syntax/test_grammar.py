import json
import re

import pytest
from lark import Lark
from lark.exceptions import GrammarError

from gdl.syntax import automaton as tables
from gdl.syntax import literals, reductions


def test_the_grammar_is_lalr_without_conflicts():
    assert tables.compile_grammar(strict=True).productions


def test_strict_mode_would_see_a_conflict():
    dangling_else = tables.GRAMMAR.read_text("utf-8").replace('"then" step "else" step', '"then" step ["else" step]')
    with pytest.raises(GrammarError, match="conflict"):
        Lark(dangling_else, parser="lalr", start=tables.STARTS, strict=True)


def test_every_rule_has_its_function():
    functions = {production.function for production in tables.automaton().productions} - {None}
    assert {name for name in functions if not hasattr(reductions, name)} == set()


def test_labels_and_the_grammar_agree_on_what_a_number_is():
    assert tables.automaton().patterns["NUMBER"] == literals.NUMBER


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(tables.platformdirs, "user_cache_path", lambda name: tmp_path / name)
    made = tables.automaton()
    monkeypatch.setattr(tables, "compile_grammar", lambda: made)
    return tmp_path / "gdl"


def test_the_tables_are_kept_as_json_and_read_back(cache, monkeypatch):
    made = tables.automaton.__wrapped__()
    (file,) = cache.iterdir()
    assert json.loads(file.read_text()) and re.fullmatch(r"grammar-\w+\.json", file.name)
    monkeypatch.delattr(tables, "compile_grammar")
    assert tables.automaton.__wrapped__() == made


@pytest.mark.parametrize("damage", ["", "[[{", "null", "[]", "[1, 2]"])
def test_a_damaged_cache_is_made_again(cache, damage):
    made = tables.automaton.__wrapped__()
    (file,) = cache.iterdir()
    file.write_text(damage)
    assert tables.automaton.__wrapped__() == made
    assert file.read_text() != damage


def test_no_cache_folder_is_needed(cache):
    cache.write_text("a file in the folder's place")
    assert tables.automaton.__wrapped__() == tables.automaton()
