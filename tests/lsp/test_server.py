import json
import os
import subprocess
import sys

import pytest
from lsprotocol import types as lsp

from tests.lsp.editor import Editor

# The die is two UTF-16 units and four bytes; é is one and two.
TEXT = """game "🎲"
players Zoé, 甲
# What it *pays*.
param größe = 2 + 1/2
node tour(k) = 甲 { "🎲" -> (k, größe); é -> end }
start Zoé { "🎲" -> tour(größe); b -> (1, 2) }
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("jeux é")


@pytest.fixture(scope="module")
def editor(folder):
    with Editor(folder / "dé 1.game", options={"maxSize": 5000, "seconds": 100}) as opened:
        yield opened


def place(found):
    return found.start.line, found.start.character, found.end.character


def test_diagnostics_follow_the_text(editor):
    editor.type(TEXT.replace("(k, größe)", "(k, gröse)"))
    (found,) = editor.diagnostics()
    assert (found.code, found.severity, place(found.range)) == ("N001", lsp.DiagnosticSeverity.Error, (4, 31, 36))
    assert "did you mean `größe`?" in found.message
    editor.type(TEXT)
    assert editor.diagnostics() == []


def test_the_model_is_checked_too(editor):
    for typed in range(0, len(TEXT), 7):
        editor.type(TEXT[:typed])
    editor.type(TEXT + "require größe > 3")
    assert [found.range.start.line for found in editor.diagnostics("N015")] == [6]


@pytest.mark.parametrize(("start", "line_end"), [("", "\r\n"), ("\ufeff", "\n"), ("", " # \u2028\x0c\n")])
def test_lines_are_counted_as_editors_count_them(editor, start, line_end):
    editor.type(start + TEXT.replace("tour(größe)", "tuor(größe)").replace("\n", line_end))
    assert [place(found.range) for found in editor.diagnostics("N002")] == [(5, 20, 31)]


def test_a_fault_in_a_table_file_shows_at_the_line_that_names_it(editor, folder):
    (folder / "t.csv").write_text("s,a,next,p,r\nx,go,y,1,0\n")
    editor.type('mdp\ndiscount 0.9\ntable "t.csv"')
    (found,) = editor.diagnostics("T001")
    assert found.range.start.line == 2 and "t.csv:2:" in found.message


def test_definition(editor):
    editor.type(TEXT)
    uses = {(5, 21): (4, 5, 9), (5, 26): (3, 6, 11), (4, 28): (4, 10, 11), (4, 15): (1, 13, 14)}
    assert {use: place(editor.definition(*use).range) for use in uses} == uses
    assert editor.definition(0, 1) is None
    assert editor.definition(99, 99) is None


def test_hover(editor):
    editor.type(TEXT)
    assert editor.hover(5, 26) == "```game\nparam größe = 5/2\n```\n\nWhat it \\*pays\\*."
    assert editor.hover(5, 21) == "```game\nnode tour(k)\n```"
    assert editor.hover(0, 1) is None


def test_completion_works_in_a_half_written_line(editor):
    editor.type(TEXT + "node more(depth) = (max(de\n# a comment\nexpect ")
    assert {"depth", "größe", "tour", "甲", "max", "chance"} <= editor.completions(6, 26)
    assert editor.completions(7, 5) == set()
    assert "zero_sum" in editor.completions(8, 7)


def test_outline(editor):
    editor.type(TEXT)
    assert [symbol.name for symbol in editor.outline()] == ["Zoé", "甲", "größe", "tour", "start"]


def test_formatting(editor):
    editor.type(TEXT.replace(" -> ", "->") + "#🎲")
    (edit,) = editor.format()
    assert (edit.new_text, edit.range) == (TEXT + "#🎲\n", lsp.Range(lsp.Position(0, 0), lsp.Position(6, 3)))
    editor.type(TEXT + "}")
    assert editor.format() is None


def test_a_model_past_the_size_budget_is_said_to_be(editor):
    editor.type("game\nplayers A\nparam unused = 1\nstart A { for i in 1..6000 { i -> (i) } }")
    found = {each.code: each for each in editor.diagnostics("X103")}
    assert set(found) == {"W101", "X103"}
    assert "too large to check fully" in found["X103"].message


def test_a_model_past_the_time_budget_is_stopped(tmp_path):
    with Editor(tmp_path / "a.game", options={"maxSize": 1e9, "seconds": 0.2}) as editor:
        editor.type("game\nplayers A\nstart n(0)\nnode n(k) = n(k + 1)")
        assert len(editor.diagnostics("X103")) == 1
        editor.type("game\nplayers A\nstart (x)")
        assert [found.code for found in editor.diagnostics()] == ["N001"]


def test_utf_8_columns_a_noisy_plugin_and_closing(tmp_path):
    (tmp_path / "noisy.py").write_text("print('Content-Length: 1')\nfrom gdl.linting.notes import PayoffTie")
    (info := tmp_path / "noisy-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: noisy\nVersion: 1")
    (info / "entry_points.txt").write_text("[gdl.lint_rules]\nnoisy = noisy:PayoffTie")
    with Editor(tmp_path / "a.game", "utf-8", env=os.environ | {"PYTHONPATH": str(tmp_path)}) as editor:
        assert editor.capabilities.position_encoding == "utf-8"
        editor.type('game\nplayers A\nstart A { "🎲" -> (1/0) }')
        (found,) = editor.diagnostics("V004")
        assert place(found.range) == (2, 21, 24)
        editor.client.text_document_did_close(lsp.DidCloseTextDocumentParams(editor.file))
        assert editor.diagnostics() == []


TWICE = "game\nplayers A\nparam cost = 1\nlet a = 1\nlet a = 2\nstart (a)"


def test_a_modern_editor_gets_tags_links_and_symbols_with_details(editor):
    editor.type(TWICE)
    found = {each.code: each for each in editor.diagnostics("N006")}
    assert list(found["W101"].tags) == [lsp.DiagnosticTag.Unnecessary]
    assert found["N006"].related_information[0].location.range.start.line == 3
    assert (editor.outline()[0].kind, editor.outline()[0].detail) == (lsp.SymbolKind.EnumMember, "player A")


def test_an_editor_that_claims_nothing_gets_the_first_protocol(tmp_path):
    with Editor(tmp_path / "a.game", abilities=None) as editor:
        editor.type(TWICE)
        assert {(each.tags, each.related_information) for each in editor.diagnostics("N006")} == {(None, None)}
        editor.type(TEXT)
        assert editor.hover(5, 26) == "param größe = 5/2\n\nWhat it *pays*."
        assert all(each.location.uri == editor.uri and each.kind <= lsp.SymbolKind.Array for each in editor.outline())
        asked = lsp.CompletionParams(editor.file, lsp.Position(5, 6))
        items = editor.wait(editor.client.text_document_completion_async(asked))
        assert max(item.kind or 0 for item in items) <= lsp.CompletionItemKind.Reference


def test_a_table_is_looked_for_only_beside_a_file(tmp_path):
    (tmp_path / "t.csv").write_text("s,a,next,p,r\nx,go,y,1,0\n")
    text, uri = 'mdp\ndiscount 0.9\ntable "t.csv"', (tmp_path / "a.game").as_uri()
    with Editor(tmp_path / "a.game") as editor:
        editor.open(uri.replace("file://", "git:") + "?%7B%22ref%22%3A%22~%22%7D", text)
        assert editor.diagnostics() == []
        editor.type(text + "\nhorizon x")
        assert [found.code for found in editor.diagnostics()] == ["N001"]
        editor.open(uri.replace("file://", "file://localhost"), text)
        while not (found := editor.diagnostics()):
            pass
        assert [each.code for each in found] == ["T001"]


@pytest.mark.parametrize(("methods", "status"), [(["shutdown", "exit"], 0), (["exit"], 1), ([], 1)])
def test_the_exit_status_says_whether_shutdown_came_first(methods, status):
    messages = [{"id": 0, "method": "initialize", "params": {"capabilities": {}}}]
    messages += [{"method": method} | ({"id": 1} if method == "shutdown" else {}) for method in methods]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    sent = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies).encode()
    done = subprocess.run([sys.executable, "-m", "gdl", "lsp"], input=sent, capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (status, b"")
