import pickle
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdl
from gdl.diagnostics import Source, Span
from gdl.io.tables import read_table


def load(body, head="", **options):
    return gdl.loads(f"mdp\nparam price = 10\ndiscount 0.9{head}\ntable {{\n{body}}}\n", **options)


@pytest.mark.parametrize(
    "body",
    [
        's a next p r\nu go "v, w" 1/4 (price - 4)\nu go u 0.75 max(0, 1) # a } here\n\n"v, w" go u 1 0\n',
        'R, S, A, P, s\'\nprice - 4, u, go, .25, "v, w"\nmax(0, 1), u, go, 3/4, u\n0, "v, w", go, 1, u',
        "| **State** | Action | Next state | Probability | Reward |\n|:--|---|---|---|--:|\n"
        "| u | go | v, w | 1/4 | price - 4 |\n| u | go | u | 1 - 1/4 | 1 |\nv, w | go | u | 1 | 0\n",
        'state\taction\tnext_state\tprob\treward\n----- --- --- --- ---\nu\tgo\t"v, w"\t25e-2\t6\n'
        'u\tgo\tu\t0.75\t+1\n"v, w"\tgo\tu\t1.\t-0\n',
    ],
)
def test_every_separator_gives_the_same_table(body):
    assert load(body).to_rows() == [["u", "v, w", "go", 0.25, 6], ["u", "u", "go", 0.75, 1], ["v, w", "u", "go", 1, 0]]


def test_a_number_has_one_spelling_and_text_keeps_its_own():
    mdp = load('s a next p r\n0.50 go 01 1 0\n01 go 1.0 1 0\n1 go "0.5" 1 0\n"0.5" go f(1,2) 1 0\nf(1, 2) go 1/2 1 0\n')
    assert mdp.states == ["1/2", "01", "1", "0.5", "f(1, 2)"]


def test_probabilities_are_merged_before_they_are_rounded():
    mdp = load("s a next p r\nu go u 0.1 1\nu go u 0.2 1\nu go u 0.7 2\n")
    assert mdp.outcome_probability.tolist() == [0.3, 0.7]
    assert mdp.exact().outcome_probability.tolist() == [Fraction(3, 10), Fraction(7, 10)]


def test_only_distinct_expressions_are_evaluated():
    text = "s a next p r\n" + "".join(f"{s} go 0 q {s}.5\n{s} go 1 q 1/3\n" for s in range(1500))
    asked = []
    mdp = read_table(
        Span(Source("t", text), 0, len(text)),
        inline=True,
        evaluate=lambda span: asked.append(span) or Fraction(1, 2),
        terminal={},
        exact=False,
        max_size=10**6,
    )
    assert [(span.text, span.line, span.column) for span in asked] == [("q", 2, 8)]
    assert mdp.reward(1499, "go", 0) == 1499.5


def test_states_know_their_places():
    mdp = pickle.loads(
        pickle.dumps(load("a, s, next, p, r\n# first\ngo, u, v, 1, 0\n\ngo,  v, z, 1, 0\n", "\nterminal z"))
    )
    assert [(mdp.place(s).text, mdp.place(s).line) for s in range(3)] == [("u", 8), ("v", 10), ("z", 4)]


@pytest.mark.parametrize(
    ("body", "line", "marked", "words"),
    [
        ("s a next p r\nu go u 1 price - 4\n", 6, "- 4", "parentheses"),
        ("s a next p r\nu go u 1\n", 6, "u go u 1", "4 cells"),
        ("s, a, next, p, r\nu, go, u, 1, 2,5\n", 6, "5", "decimals with a point"),
        ("s a next p r\nhigh go hihg 1 0\n", 6, "hihg", "did you mean `high`"),
        ("s a next p r\nu go u 1/2 0\nu stay u 1 0\nu go u 1/3 1\n", 6, "1/2", "5/6"),
        ("s a next p r\nu go u 1.5 0\nu go u -0.5 1\n", 7, "-0.5", "negative"),
        ("s a next p r\nu go u 1 prize\n", 6, "prize", "`price`"),
        ("s a next p r\nu go u _ 0\n", 6, "_", "`chance`"),
        ("s a next p r\nu go u 1 1e999\n", 6, "1e999", "large"),
        ("s | a | next | p | r\nu | | u | 1 | 0\n", 6, "", "`action` cell is empty"),
        ("s, a, next, p, r\nu, go, u, 1,\n", 6, "", "`reward` cell is empty"),
        ("s a next p rewrd\nu go u 1 0\n", 5, "rewrd", "did you mean `reward`"),
        ("s a next p\nu go u 1\n", 5, "s a next p", "no `reward` column"),
        ("s a state p r\nu go u 1 0\n", 5, "state", "both name"),
        ("u go u 1 0\n", 5, "u go u 1 0", "no header"),
        ("s;a;next;p;r\nu;go;u;1;0\n", 5, "s;a;next;p;r", "semicolons"),
        ("s,a,next,p,r,\nu,go,u,1,0,\n", 5, "", "extra separator"),
        ('s a next p r\nu go u "1" 0\n', 6, '"1"', "without quotes"),
        ("s a next p r\n", 5, "s", "no rows"),
    ],
)
def test_an_error_marks_its_cell(body, line, marked, words):
    with pytest.raises(gdl.GdlError) as caught:
        load(body)
    (error,) = caught.value.diagnostics
    assert (error.span.line, error.span.text) == (line, marked)
    assert words in str(error)


def test_all_the_typos_are_reported_at_once():
    with pytest.raises(gdl.GdlError) as caught:
        load("s a next p r\nhigh go lwo 1 0\nlow go hihg 1 0\n")
    assert [error.span.text for error in caught.value.diagnostics] == ["lwo", "hihg"]


@given(st.sampled_from([" ", ", ", " | "]), st.data())
def test_a_damaged_table_gives_an_mdp_or_a_diagnostic_with_a_place(mark, data):
    text = 's;a;next;p;r\nu;go;"v w";1/4;(price - 4)\nu;go;u;0.75;max(0, 1) # why\n"v w";go;u;1;0\n'.replace(";", mark)
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(text)))
        junk = data.draw(st.sampled_from(["", "1e999999", *'"(),|#{}\\\n -0李']))
        text = text[:at] + junk + text[at + data.draw(st.integers(0, 3)) :]
    try:
        mdp = load(text)
    except gdl.GdlError as error:
        assert str(error).startswith("<text>:")
    else:
        assert mdp.outcome_probability.sum() == pytest.approx(len(mdp.choice_label))


def test_the_size_limit_holds():
    with pytest.raises(gdl.GdlError, match="max-size"):
        load("s a next p r\nu go u 1 0\nu stay u 1 0\n", max_size=1)


def test_a_number_has_one_spelling_as_an_argument():
    rows = "s a next p r\nc(0.50) bid(2.0) c(.5) 1/2 0\nc(0.50) bid(2.0) d([1.0,01]) 1/2 0\n"
    mdp = load(rows, '\nstart c(0.5)\nterminal d([1, "01"])\npolicy all { c(0.5) -> bid(2) }')
    assert mdp.transitions("c(1/2)", "bid(2)") == {"c(1/2)": 0.5, "d([1, 01])": 0.5}
    assert load("s a next p r\nc(-0) go c(0) 1 0\n").states == ["c(0)"]
