import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdl.diagnostics import Source
from gdl.lsp.client import Client
from gdl.lsp.document import UNITS, Document
from tests.syntax.mutations import mutants


@pytest.mark.parametrize("encoding", UNITS)
@given(text=st.text("a\né甲🎲\u2028"))
def test_positions_and_offsets_are_inverses(encoding, text):
    document = Document("uri", Source("a.game", text), Client(encoding=encoding, reads_markdown=True))
    offsets = list(range(len(text) + 1))
    assert [document.offset(document.position(offset)) for offset in offsets] == offsets


def test_any_text_can_be_asked_about():
    rng = random.Random(5)
    for text in mutants(300, seed=5):
        document = Document("uri", Source("a.game", text), Client(encoding="utf-16", reads_markdown=True))
        for symbol in document.outline():  # editors reject a symbol that breaks these
            assert symbol.name.strip()
            assert symbol.range.start <= symbol.selection_range.start <= symbol.selection_range.end <= symbol.range.end
        offset = rng.randrange(len(text) + 1)
        assert all(item.label for item in document.completions(offset))
        assert document.hover(offset, {}) != ""


def test_patterns_picks_and_data_are_known():
    text = """game
players A, B
let prizes = column("prizes.csv", "prize")
start turn(1)
node turn(k) = together A, B pick prizes as xs then (if k > 1 then end else turn(sum(xs) * pi))
policy p { A -> 1; B, turn(k) -> k }
"""
    document = Document("uri", Source("a.game", text), Client())
    meant = {"A -> 1": "A, B\n", "B, turn": "B\n", "turn(k) ->": "turn(k) =", "k }": "k) ->", "xs) *": "xs then"}
    for use, definition in {**meant, "turn(sum": "turn(k) ="}.items():
        assert document.definition_at(text.index(use)).span.start == text.index(definition)
    assert document.hover(text.index("column"), {}) == "column(file, heading)"
    assert document.hover(text.index("pi)"), {}).startswith("pi = 3.14159")
    assert {"pick", "cost", "final", "matrix", "pi"} <= {item.label for item in document.completions(len(text))}


def test_a_state_of_a_game_has_its_hover_and_its_place_in_the_outline():
    text = "game\nplayers A\ndiscount 0.5\nstart s(1)\n# For ever.\nstate s(n) = A { go -> s(n) }\n"
    document = Document("uri", Source("a.game", text), Client(encoding="utf-16", reads_markdown=False))
    assert document.hover(text.index("s(1)"), {}) == "state s(n)\n\nFor ever."
    assert "s" in [symbol.name for symbol in document.outline()]
