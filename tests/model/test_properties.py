from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdl
from gdl import properties

pytestmark = pytest.mark.filterwarnings("ignore::gdl.GdlWarning")


def game(step):
    return gdl.loads(f"game\nplayers A, B\nstart {step}")


@pytest.mark.parametrize(
    ("name", "having", "lacking", "witness"),
    [
        ("generic", "A { l -> (1, 2); r -> (2, 1) }", "A { l -> (1, 2); r -> (3, 2) }", "B gets 2"),
        ("weakly_generic", "A { l -> (1, 2); r -> (1, 2) }", "A { l -> (1, 2); r -> (1, 3) }", "payoffs of B differ"),
        ("zero_sum", "A { l -> (1/3, -1/3) }", "A { l -> (1e-20, 0) }", "after l"),
        ("constant_sum", "A { l -> (0.1, 0.2); r -> (0.3, 0) }", "A { l -> (1, 2); r -> (1, 3) }", "3 at one end"),
        ("positive_payoffs", "A { l -> (1, 2) }", "A { l -> (1, 2); r -> (1, 0) }", "B gets 0 after r"),
        (
            "perfect_information",
            "A { l -> B { x -> end }; r -> B { x -> end } }",
            "A hidden { l -> B { x -> end }; r -> B { x -> end } }",
            "B cannot tell",
        ),
        (
            "perfect_recall",
            "A hidden { l -> B { x -> end }; r -> B { x -> end } }",
            "A { l -> A knows (0) { x -> end }; r -> A knows (0) { x -> end } }",
            "whether they chose `l` or `r`",
        ),
    ],
)
def test_a_property_holds_or_has_a_witness(name, having, lacking, witness):
    tested = properties.BY_NAME[name]
    for exactly in (lambda model: model, gdl.Model.exact):
        assert tested.holds(exactly(game(having)))
        assert witness in tested.witness(exactly(game(lacking))).text


def test_episodic_names_a_state_that_cannot_end():
    rows = [["a", "end", "quit", 1, 0], ["a", "b", "go", 1, 0], ["b", "b", "stay", 1, 0]]
    assert "`b`" in properties.episodic.witness(gdl.Mdp.from_rows(rows, discount=0.5, terminal=["end"])).text
    assert properties.episodic.holds(gdl.Mdp.from_rows(rows[:1], discount=0.5, terminal=["end"]))


@given(
    st.recursive(
        st.just("end"),
        lambda steps: st.builds(
            "{} knows ({}) {{ l -> {}; r -> {} }}".format, st.sampled_from("AB"), st.integers(0, 3), steps, steps
        ),
        max_leaves=8,
    )
)
def test_perfect_recall_agrees_with_comparing_whole_histories(step):
    tree = game(step)

    def own_moves(node):
        player = tree.infoset_player[tree.node_infoset[node]]
        moves = [(tree.node_infoset[tree.parent[each]], tree.node_label[each]) for each in tree.path(node)]
        return [move for move in moves if tree.infoset_player[move[0]] == player]

    pairs = combinations(range(tree.node_count), 2)
    recalls = all(own_moves(a) == own_moves(b) for a, b in pairs if tree.node_infoset[a] == tree.node_infoset[b] >= 0)
    assert properties.perfect_recall.holds(tree) == recalls
    assert properties.imperfect_recall.holds(tree) != recalls
