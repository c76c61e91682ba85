import random
import re
from itertools import islice

import attrs
import numpy as np
import pytest

import gdl
from gdl.diagnostics import GdlError, Source
from gdl.syntax import formatter
from tests.syntax.mutations import EXAMPLES, mutants


def formatted(text):
    return formatter.format_source(Source("a.game", text))


def comments(text):
    return [each.strip() for each in re.findall(r'"(?:[^"\\\n]|\\.)*"|(#.*)', text) if each]


def test_the_style():
    messy = """

# about
game   "T"#title
players A,B;param p=1 / 2



let f( x,y )=- x^2+y [ 0 ]
start A{

l->(1,-2);r->
if p>0
then chance hidden{
a:p->end# why
      # more
b : _->reward 1 then
end

}
else A{for i in 1 .. 3 by 2{i->(A:i)}}
}"""
    tidy = """# about
game "T"  #title
players A, B; param p = 1/2

let f(x, y) = -x^2 + y[0]
start A {
  l -> (1, -2); r ->
    if p > 0
    then chance hidden {
      a: p -> end  # why
      # more
      b: _ -> reward 1 then
        end
    }
    else A { for i in 1..3 by 2 { i -> (A: i) } }
}
"""
    assert formatted(messy) == tidy


@pytest.mark.parametrize(
    ("rows", "lined_up"),
    [
        (
            's a next p r\n日本 go "x  y" (1 - q) 10 # far',
            '  s     a   next    p        r\n  日本  go  "x  y"  (1 - q)  10  # far',
        ),
        ("s,a,next,p,r\nlow,go,low,max(1, q),0", "  s,   a,  next, p,         r\n  low, go, low,  max(1, q), 0"),
        (
            "s|a|next|p|r\n-|-|-|-|-\nlow|go|low|1|0",
            "  | s   | a  | next | p | r |\n  |-----|----|------|---|---|\n  | low | go | low  | 1 | 0 |",
        ),
    ],
)
def test_tables_are_aligned(rows, lined_up):
    assert formatted(f"mdp\ntable{{{rows}\n}}") == f"mdp\ntable {{\n{lined_up}\n}}\n"


def test_a_text_with_errors_is_refused():
    with pytest.raises(GdlError):
        formatted("game\nstart A { x (1) }")


@pytest.mark.parametrize("rows", ["\ns a next p r\nx go x 1\n", " "])
def test_a_table_without_clear_columns_is_left_as_it_is(rows):
    assert formatted(f"mdp\ntable   {{{rows}}}") == f"mdp\ntable {{{rows}}}\n"


@pytest.mark.parametrize("wrong", ["game\nstart (2)\n", "game\nstart (1\n", "game\nstart (1)\nstart (1)\n"])
def test_the_formatter_checks_its_own_work(monkeypatch, wrong):
    monkeypatch.setattr(formatter, "_write", lambda *_: wrong)
    with pytest.raises(GdlError, match="would change this file's meaning"):
        formatted("game\nstart (1)\n")


def respaced(text, rng):
    """The same program with other spaces, blank lines and comments."""

    def other(match):
        if match[0] == "\n":
            return rng.choice(["\n", "\n\n\n", "\t\n   ", f" # {rng.random()}\n", f"\n #{rng.random()} \n"])
        return rng.choice([" ", "  ", "\t"]) if match[0].isspace() else match[0]

    return re.sub(r'#.*|"[^"]*"|\n| +', other, text)


def contents(model):
    fields = attrs.asdict(model, recurse=False)
    arrays = {name: value.tobytes() for name, value in fields.items() if isinstance(value, np.ndarray)}
    return arrays, list(islice(model.points, 1000)), model.labels, repr(model)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_formatting_keeps_the_model_and_every_comment(path, monkeypatch):
    monkeypatch.chdir(path.parent)  # where a text finds its data
    text, rng = path.read_text("utf-8"), random.Random(1)
    for _ in range(10):
        tidy = formatted(messy := respaced(text, rng))
        assert comments(tidy) == comments(messy)
        assert formatted(tidy) == tidy
    assert contents(gdl.loads(tidy)) == contents(gdl.loads(text))


def test_formatting_any_mutant_is_idempotent():
    count = 0
    for text in mutants(2000, seed=2):
        try:
            tidy = formatted(text)
        except GdlError as error:
            assert error.diagnostics[0].name != "unsafe-format", text
            continue
        assert formatted(tidy) == tidy
        assert comments(tidy) == comments(text)
        count += 1
    assert count > 500
