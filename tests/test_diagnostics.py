import difflib
import pickle

import pytest

from gdl.diagnostics import GdlError, Note, Problem, Source, Span, suggest

SLIP = Problem("Z001", "slip", "A slip.")


def span_of(word, text):
    source = Source("a.game", text)
    start = source.text.index(word)
    return Span(source, start, start + len(word))


def test_a_diagnostic_shows_place_cause_excerpt_and_fix():
    diagnostic = SLIP.at(span_of("oops", "game\nstart oops\n"), "no such node", "define it", [Note("while building")])
    assert str(diagnostic).splitlines() == [
        "a.game:2:7: error[Z001]: no such node",
        "    2 | start oops",
        "      |       ^^^^",
        "  note: while building",
        "  fix: define it",
    ]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_places_ignore_the_line_ending_and_byte_order_mark(ending):
    assert str(span_of("oops", f"\ufeffgame{ending}{ending}  oops")) == "a.game:3:3"


def test_the_caret_allows_for_wide_characters():
    assert span_of("x", "李 x").excerpt()[1].endswith("|    ^")


def test_a_long_line_is_cut_round_the_caret():
    line, carets = span_of("oops", "a" * 5000 + "oops" + "b" * 5000).excerpt()
    assert len(line) < 120
    assert line[carets.index("^") :].startswith("oops")


def test_control_characters_never_reach_the_terminal():
    assert "\x1b" not in str(SLIP.at(span_of("\x1b[2J", "a \x1b[2J"), "bad \x1b[2J", "drop \x1b[2J"))


def test_an_error_crosses_between_processes():
    error = SLIP.error(span_of("oops", "oops"), "bad")
    copy = pickle.loads(pickle.dumps(error))
    assert isinstance(copy, GdlError)
    assert str(copy) == str(error)


def test_suggestions_are_near_matches_or_else_everything():
    assert suggest("Belman", ["bellman", "nash"]) == "did you mean `bellman`?"
    assert suggest("zzz", ["bellman", "nash"]) == "choose from `bellman`, `nash`"


def test_a_notebook_shows_the_diagnostic_in_place_of_a_traceback():
    error = SLIP.error(span_of("oops", "oops"), "bad", "mend it")
    assert "".join(error._render_traceback_()).splitlines() == [
        "a.game:1:1: error[Z001]: bad",
        "    1 | oops",
        "      | ^^^^",
        "  fix: mend it",
    ]


@pytest.mark.parametrize("slip", ["stok(1234)", "tsock(1234)", "Stock(1234)", "stock(1234"])
def test_a_slip_among_thousands_of_names_takes_few_comparisons(monkeypatch, slip):
    compared, ratio = [], difflib.SequenceMatcher.ratio
    monkeypatch.setattr(difflib.SequenceMatcher, "ratio", lambda self: compared.append(self.a) or ratio(self))
    assert suggest(slip, (f"stock({k})" for k in range(5000))).startswith("did you mean `stock(1234)`")
    assert len(set(compared)) <= 100
