"""Files laid out as oTree and z-Tree write them."""

import pytest

import gdl
from tests.io.plays.laboratory import DILEMMA, DILEMMA_TEXT, ENTRY, PENNIES, SIGNALS, ULTIMATUM, told


def o_tree(fields, *rows):
    """Each row has the participant, their place in the group, their role, the round, and then the app's fields."""
    lines = [
        "participant.id_in_session,participant.code,participant.label,player.id_in_group,player.role,player.payoff,"
        f"{fields},group.id_in_subsession,subsession.round_number,session.code,session.label"
    ]
    for row in rows:
        code, seat, role, round, own = row.split(",", 4)
        lines.append(f"{ord(code) - 96},{code},,{seat},{role},0.0,{own},1,{round},12e45678,")
    return "\ufeff" + "\r\n".join(lines)


def z_tree(*lines):
    return "".join("270104_0930\t" + line.replace(" ", "\t") + "\r\n" for line in lines)


def test_the_place_in_a_group_is_no_role_in_a_symmetric_game(read):
    text = o_tree("player.cooperate", "a,1,,1,C", "b,2,,1,D", "a,2,,2,D", "b,1,,2,D", "a,1,,3,", "b,2,,3,")
    plays = read(DILEMMA, text, columns={"action": "player.cooperate"})
    assert (told(plays), plays.symmetric, plays.sessions) == (["1 a+b: C D", "2 a+b: D D"], True, ["12e45678"])


@pytest.mark.parametrize(
    ("rows", "warnings"),
    [
        (["a,2,,1,H", "b,1,,1,T"], []),
        (["a,1,B,1,H", "b,2,a,1,T"], []),
        (["a,2,Mismatcher,1,H", "b,1,Matcher,1,T"], ["assumed-layout"]),
    ],
)
def test_the_role_or_else_the_place_gives_the_player(read, rows, warnings):
    plays = read(PENNIES, o_tree("player.side", *rows), columns={"action": "player.side"})
    assert (told(plays), [each.name for each in plays.warnings]) == (["1 b+a: T H"], warnings)


@pytest.mark.parametrize(
    "columns",
    [
        {"Proposer": "group.offer", "Responder": "group.accepted"},
        {"action": "group.offer,group.accepted"},
        {"action": ["group.offer", "group.accepted"]},
    ],
)
def test_fields_of_the_group(read, refused, columns):
    rows = ["a,1,,1,1.0,0", "b,2,,1,1.0,0", "a,2,,2,2.0,1", "b,1,,2,2.0,1", "a,1,,3,2.0,", "b,2,,3,2.0,"]
    plays = read(ULTIMATUM, o_tree("group.offer,group.accepted", *rows), columns=columns)
    assert told(plays) == ["1 a+b: 1 reject", "2 b+a: 2 accept"]
    assert [each.name for each in plays.warnings] == ["unfinished-play"]
    clash = o_tree("group.offer,group.accepted", "a,1,,1,1,0", "b,2,,1,2,0")
    assert refused(ULTIMATUM, clash, columns=columns)[:2] == ("bad-group", 3)


def test_a_dictators_choice_is_made_once(read):
    game = gdl.loads("game\nplayers D, R\nstart D { for x in 0..3 { keep(x) -> (x, 3 - x) } }")
    plays = read(game, o_tree("group.kept", "a,2,,1,2.0", "b,1,,1,2.0"), columns={"action": "group.kept"})
    assert (told(plays), plays.moves.subject.tolist()) == (["1 b+a: keep(2)"], [1])


def test_a_column_for_chance(read):
    text = o_tree("player.say,player.do,group.type", "a,1,,1,beer,,weak", "b,2,,1,,duel,weak")
    columns = {"action": "player.say,player.do", "chance": "group.type"}
    assert told(read(SIGNALS, text, columns=columns)) == ["1 a+b: weak beer duel"]


def test_a_draw_for_each_member(read, examples):
    text = o_tree("player.value,player.bid", "a,2,,1,3,1", "b,1,,1,3,2", "a,2,,2,5,4", "b,1,,2,1,0")
    plays = read(
        gdl.load(examples / "first_price.game"), text, columns={"action": "player.bid", "chance": "player.value"}
    )
    assert told(plays) == ["1 b+a: value(3) value(3) bid(2) bid(1)", "2 b+a: value(1) value(5) bid(0) bid(4)"]


def test_a_field_named_like_a_parameter(read):
    text = o_tree("player.x,subsession.temptation", "a,1,,1,C,4", "b,2,,1,D,4")
    plays = read(DILEMMA, text, columns={"action": "player.x"}, build=lambda values: gdl.loads(DILEMMA_TEXT, values))
    assert plays.games[0].params == {"temptation": 4}


def test_the_apps_fields_are_offered(refused):
    assert "one of player.x, group.y" in refused(DILEMMA, o_tree("player.x,group.y", "a,1,,1,C,4"))[2]


def test_the_wide_export_is_refused(refused):
    text = "participant.code,session.code,pd.1.player.id_in_group,pd.1.player.x / a,s,1,C"
    assert "the file of one app (pd)" in refused(DILEMMA, text, columns={"action": "pd.1.player.x"})[2]


TWO_TREATMENTS = z_tree(
    "1 globals Period NumPeriods temptation",
    "1 globals 1 2 5",
    "1 subjects Period Subject Group Profit Wähle",
    "1 subjects 1 1 1 0 1",
    "1 subjects 1 2 1 5 0",
    "1 summary Period",
    "1 summary 1",
    "1 globals Period NumPeriods temptation",
    "1 globals 2 2 5",
    "1 subjects Period Subject Group Profit Wähle",
    "1 subjects 2 1 1 1 0",
    "1 subjects 2 2 1 1 0",
    "1 contracts Period Subject Group Profit Wähle",
    "1 contracts 2 1 1 1 9",
    "2 subjects Period Subject Group Profit Age",
    "2 subjects 1 1 1 0 23",
    "3 globals Period temptation",
    "3 globals 1 4",
    "3 subjects Period Subject Group Belief Profit Wähle",
    "3 subjects 1 1 1 0 3 1",
    "3 subjects 1 2 1 0 3 1",
    "3 session Subject FinalProfit",
    "3 session 1 4",
)
Z_TREE = {
    "encoding": "latin-1",
    "name": "270104_0930.xls",
    "columns": {"action": "Wähle"},
    "labels": {1: "C", 0: "D"},
    "build": lambda values: gdl.loads(DILEMMA_TEXT, values),
}


def test_z_trees_treatments_run_on(read):
    plays = read(DILEMMA, TWO_TREATMENTS, **Z_TREE)
    assert told(plays) == ["1 1+2: C D", "2 1+2: D D", "3 1+2: C C"]
    assert [plays.games[each].params["temptation"] for each in plays.treatment] == [5, 5, 4]
    assert (plays.sessions, plays.subjects, plays.place(5).line) == (["270104_0930"], ["1", "2"], 21)
    assert "treatments 1, 3 " in plays.warnings[0].message


def test_one_of_z_trees_treatments(read):
    plays = read(DILEMMA, TWO_TREATMENTS, where={"treatment": "3"}, **Z_TREE)
    assert (told(plays), plays.warnings) == (["1 1+2: C C"], ())


def test_z_trees_sessions_end_to_end(read):
    plays = read(DILEMMA, TWO_TREATMENTS + TWO_TREATMENTS.replace("0930", "1400"), **Z_TREE)
    assert (plays.round.tolist(), plays.subject_session.tolist()) == ([1, 2, 3] * 2, [0, 0, 1, 1])


def test_a_variable_that_z_tree_never_set_is_no_move(read, refused):
    header = "1 subjects Period Subject Group Type Enter Fight"
    options = {"columns": {"player": "Type", "Entrant": "Enter", "Incumbent": "Fight"}}
    rows = ["1 subjects 1 1 1 1 0 0", "1 subjects 1 2 1 2 0 0", "1 subjects 2 1 1 1 1 0", "1 subjects 2 2 1 2 0 0"]
    assert told(read(ENTRY, z_tree(header, *rows), **options)) == ["1 1+2: out", "2 1+2: enter share"]
    assert refused(ENTRY, z_tree(header, rows[0], "1 subjects 1 2 1 2 0 1"), **options)[:2] == ("wrong-length", 3)


def test_z_trees_own_columns_are_not_confused_with_variables(read):
    text = "game\nparam treatment = 1\nplayers A\nstart A { 0 -> (0); 1 -> (treatment) }"
    lines = z_tree("1 subjects Period Subject Group Round treatment Choice", "1 subjects 5 1 1 1 7 1")
    plays = read(gdl.loads(text), lines, build=lambda values: gdl.loads(text, values))
    assert (told(plays), plays.games[0].params) == (["5 1: 1"], {"treatment": 7})
