import itertools
import re
from contextlib import suppress
from fractions import Fraction

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdl
from gdl.io.plays import read_plays
from tests.io.plays.laboratory import DILEMMA, DILEMMA_TEXT, ENTRY, PENNIES, SIGNALS, ULTIMATUM, ULTIMATUM_TEXT, told

PAIRS = "round,group,subject,action / "
ROLES = "round,group,subject,player,action / "
CLEAN = "round,group,subject,action\n2,1,ann,C\n2,1,Zoë,D\n10,1,ann,D\n10,1,Zoë,D\n"
CLEAN_PLAYS = ["2 ann+Zoë: C D", "10 ann+Zoë: D D"]


def one_choice(labels):
    return gdl.loads(f"game\nplayers A\nstart A {{ {'; '.join(f'{label} -> (0)' for label in labels)} }}")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        *(CLEAN.replace(",", mark) for mark in (";", "\t", " | ", ", ")),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", ',"a, ""b""\nc"\n').replace('"a, ""b""\nc"', "notes", 1),
        CLEAN.replace("\n10", '\n# 5" disk, lost, here, and, there\n10'),
        CLEAN.replace("\n10,1,ann", "\n\ufeffround,group,subject,action\n10,1,ann"),
        CLEAN.replace("round,group,subject,action", "Period,Group ID, SUBJECT ,Choice"),
        CLEAN.replace("ann", '"ann"').replace(",D", ",d").replace("2,1,", "2.0,1.0,", 1),
        "Results, by round\n\n" + CLEAN + "Total,,,\nend of file\n",
    ],
)
def test_a_file_as_people_save_it(read, text):
    assert told(read(DILEMMA, text)) == CLEAN_PLAYS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_encodings(read, encoding):
    assert told(read(DILEMMA, CLEAN, encoding)) == CLEAN_PLAYS


def test_any_order_of_rows_that_keeps_each_movers_own(read):
    rows = ["1,1,,chance,weak", "1,1,s,Sender,beer", "1,1,r,Receiver,duel"]
    later = "10,1,r,Sender,quiche / 10,1,s,Receiver,pass / 10,1,,chance,strong / "
    for order in itertools.permutations(rows):
        plays = read(SIGNALS, ROLES + later + " / ".join(order))
        assert told(plays) == ["1 s+r: weak beer duel", "10 r+s: strong quiche pass"]
    assert (plays.subjects, plays.symmetric) == (["r", "s"], False)
    assert [plays.place(move).line for move in range(4)] == [6, 5, 2, 3]


def test_subjects_and_groups_are_numbered_within_sessions(read):
    plays = read(DILEMMA, "session," + PAIRS + "b10,1,1,1,C / b10,1,1,2,C / b9,1,1,2,D / b9,1,1,1,C")
    assert (plays.sessions, plays.subject_session.tolist()) == (["b9", "b10"], [0, 0, 1, 1])
    assert plays.seats.tolist() == [[1, 0], [2, 3]]


@pytest.mark.parametrize(
    ("labels", "cell", "label"),
    [
        (["5", "10"], "10.0", "10"),
        (["5", "10"], "1e1", "10"),
        (["1/2", "1/3"], "0.5", "1/2"),
        (["1/2", "1/3"], "0,50", "1/2"),
        (["1/2", "1/3"], "50%", "1/2"),
        (["1/2", "1/3"], "0.3333333333333333", "1/3"),
        (["1", "-1"], "−1", "-1"),
        (["up", "Up"], "Up", "Up"),
        (["up", "down"], "UP", "up"),
        (["bid(1)", "bid(2)"], "2.0", "bid(2)"),
        (["cell(1, 2)", "cell(2, 1)"], "cell(2,1)", "cell(2, 1)"),
        (["0", "1"], "TRUE", "1"),
        (["yes", "no"], "0", "no"),
        (["NA", "EU"], "NA", "NA"),
        (['"=a"', "b"], "'=a", "=a"),
    ],
)
def test_actions_as_people_write_them(read, labels, cell, label):
    assert told(read(one_choice(labels), f"round;subject;action / 1;s;{cell}")) == [f"1 s: {label}"]


@pytest.mark.parametrize(
    ("labels", "cell"),
    [(["up", "Up"], "UP"), (["1/3", "1"], "0.33"), (["bid(1)", "ask(1)"], "1"), (["left", "right"], "1")],
)
def test_no_action_is_guessed(refused, labels, cell):
    assert refused(one_choice(labels), f"round;subject;action / 1;s;{cell}")[:2] == ("illegal-move", 2)


def test_a_mark_that_may_set_off_thousands_is_refused(refused):
    assert refused(one_choice(["1", "1000"]), "round;subject;action / 1;s;1.000")[0] == "ambiguous-number"


def test_a_heading_says_what_true_means(read, refused):
    game, text = one_choice(["accept", "reject"]), "round,subject,{} / 1,s,1 / 2,s,False"
    for heading, first, second in [("offerAccepted", "accept", "reject"), ("rejects", "reject", "accept")]:
        plays = read(game, text.format(heading), columns={"action": heading})
        assert told(plays) == [f"1 s: {first}", f"2 s: {second}"]
    assert refused(game, text.format("not_accepted"), columns={"action": "not_accepted"})[0] == "illegal-move"


def test_codes(read, refused):
    text = ROLES + "1,1,a,0,1 / 1,1,b,1,1 / 2,1,a,0,2 / 2,1,b,1,2"
    roles = {"player.0": "Proposer", "player.1": "Responder"}
    assert told(read(ULTIMATUM, text, labels={**roles, 1: "accept", 2: "reject"})) == [
        "1 a+b: 1 accept",
        "2 a+b: 2 reject",
    ]
    own = {"A.1": "H", "A.2": "T", "B.1": "T", "B.2": "H", "player.0": "A", "player.1": "B"}
    assert told(read(PENNIES, text, labels=own)) == ["1 a+b: H T", "2 a+b: T H"]
    assert "did you mean `accept`" in refused(ULTIMATUM, text, labels={**roles, 1: "acept"})[2]


@pytest.mark.parametrize("row", ["", " / 1,1,b,Incumbent,", " / 1,1,b,Incumbent,NA"])
def test_a_second_mover_who_had_no_move(read, row):
    plays = read(ENTRY, ROLES + "1,1,a,Entrant,out" + row)
    assert (told(plays), plays.warnings) == (["1 a+b: out" if row else "1 a+-: out"], ())


def test_blank_rounds_were_not_played(read):
    plays = read(DILEMMA, CLEAN + "11,1,ann,\n11,1,Zoë,\n11,1,eve,\n12,,ann,\n")
    assert (told(plays), plays.warnings, plays.subjects) == (CLEAN_PLAYS, (), ["Zoë", "ann"])


def test_a_partner_who_dropped_out_takes_the_play_with_them(read):
    plays = read(DILEMMA, CLEAN + "3,1,ann,C\n3,1,Zoë,\n")
    assert told(plays) == CLEAN_PLAYS
    assert [(each.name, each.span.line) for each in plays.warnings] == [("unfinished-play", 7)]
    assert [plays.place(move).line for move in range(4)] == [2, 3, 4, 5]


def test_a_move_that_is_the_only_one_may_be_left_out(read):
    game = gdl.loads("game\nplayers A\nstart A { wait -> chance { rain: 1 -> A { x -> (0); y -> (1) } } }")
    for rows in ("1,s,y", "1,s,wait / 1,,rain / 1,s,y"):
        assert told(read(game, "round,subject,action / " + rows)) == ["1 s: wait rain y"]


def test_a_fixed_players_rows_are_chances(read):
    game = gdl.loads(DILEMMA_TEXT + "\npolicy nice { Column -> C }").fix("nice")
    assert told(read(game, ROLES + "1,1,a,Row,D / 1,1,robot,Column,C")) == ["1 a+-: D C"]


def test_one_simultaneous_move_needs_no_groups(read):
    plays = read(PENNIES, "round,subject,player,action / 1,1,B,H / 1,2,A,T / 1,3,A,H / 1,4,B,")
    assert not plays.has_groups
    assert (plays.moves.subject.tolist(), plays.moves.choice.tolist()) == ([0, 1, 2], [2, 1, 0])


def test_a_session_of_one_group_needs_no_column_for_it(read):
    assert told(read(ENTRY, "round,subject,player,action / 1,a,1,enter / 1,b,2,share")) == ["1 a+b: enter share"]


def test_symmetry_goes_by_labels_and_covers_all_players(read, refused):
    crossed = (
        "game\nplayers A, B\nstart together A, B { c, d -> (0, 3); c, c -> (2, 2); d, d -> (1, 1); d, c -> (3, 0) }"
    )
    assert read(gdl.loads(crossed), PAIRS + "1,1,a,c / 1,1,b,d").symmetric
    three, text = "game\nplayers P[3]\nstart together P pick 0..1 as e then ({})", PAIRS + "1,1,a,0 / 1,1,b,1 / 1,1,c,1"
    assert read(gdl.loads(three.format("[sum(e) - 2 * x for x in e]")), text).symmetric
    assert refused(gdl.loads(three.format("e[1], e[2], e[0]")), text)[0] == "not-symmetric"


def test_parameters_make_treatments(read):
    text = "session;round;group;subject;action;Temptation / 1;1;1;a;C;5 / 1;1;1;b;D;5,0 / 2;1;1;a;C;3,5 / 2;1;1;b;D;"
    plays = read(DILEMMA, text, build=lambda values: gdl.loads(DILEMMA_TEXT, values))
    assert [game.params["temptation"] for game in plays.games] == [Fraction(7, 2), 5]
    assert [plays.games[each].payoffs[end, 1] for each, end in zip(plays.treatment, plays.end, strict=True)] == [5, 3.5]
    assert read(DILEMMA, text, columns={"temptation": None}).games == (DILEMMA,)
    assert len(read(DILEMMA, text, where={"session": 1})) == 1


def test_other_choices_need_another_memory(read):
    text = "pie," + ROLES + "4,1,1,a,1,4 / 4,1,1,b,2,accept / 9,2,1,a,1,9 / 9,2,1,b,2,reject"
    plays = read(ULTIMATUM, text, build=lambda values: gdl.loads(ULTIMATUM_TEXT, values))
    assert (told(plays), plays.subjects) == (["1 a+b: 4 accept", "2 a+b: 9 reject"], ["a", "a", "b", "b"])


def test_treatments_may_differ_in_the_size_of_groups(read):
    game = "game\nparam n = 2\nplayers P[n]\nstart together P pick 1..2 as e then ([min(e) for x in e])"
    text = "n," + PAIRS + "2,1,1,a,1 / 2,1,1,b,2 / 3,1,2,c,2 / 3,1,2,d,2 / 3,1,2,e,1"
    plays = read(gdl.loads(game), text, build=lambda values: gdl.loads(game, values))
    assert told(plays) == ["1 a+b+-: 1 2", "1 c+d+e: 2 2 1"]


@pytest.mark.parametrize(
    ("game", "text", "name", "line", "words"),
    [
        (ENTRY, ROLES + "1,1,a,1,enter / 1,1,b,2,fihgt", "illegal-move", 3, "no move `fihgt` after enter"),
        (DILEMMA, PAIRS + "1,1,a,C / 1,1,b,7", "illegal-move", 3, "choose from `C`, `D`"),
        (DILEMMA, PAIRS + "1,1,a,C / 1,1,b,C / 1,2,c,C", "bad-group", 4, "group 2 in round 1 has 1 subject"),
        (DILEMMA, PAIRS + "1,1,a,C / 1,1,b,C / 1,1,c,C", "bad-group", 4, "subject c is one too many"),
        (ENTRY, ROLES + "1,1,a,1,enter", "bad-group", 2, "nobody to move as Incumbent after enter"),
        (ENTRY, ROLES + "1,1,a,1,out / 1,1,b,1,out", "bad-group", 3, "are both Entrant"),
        (DILEMMA, PAIRS + "1,1,a,C / 1,1,b,C / 1,1,a,C / 1,1,b,C", "repeated-round", 4, "a plays round 1 twice"),
        (
            ENTRY,
            "session," + ROLES + " / ".join(f"1,{round},1,a,1,out" for round in [1, 2, 3] * 2),
            "repeated-round",
            5,
            "if two files were joined",
        ),
        (ENTRY, ROLES + "1,1,a,1,out / 1,2,a,1,out", "repeated-round", 3, "a plays round 1 twice"),
        (ENTRY, ROLES + "1,1,a,1,out / 1,1,a,1,out", "repeated-round", 3, "a plays round 1 twice"),
        (ENTRY, ROLES + "1,1,a,1,out / 1,1,b,2,fight", "wrong-length", 3, "the game is over after out"),
        (SIGNALS, ROLES + "1,1,a,1,beer / 1,1,b,2,duel", "wrong-length", 3, "chance is to move at the start"),
        (ENTRY, ROLES + "1,1,a,1,out / 2,1,a,1,enter / 2,1,b,2,", "wrong-length", 4, "--column Incumbent="),
        (PENNIES, PAIRS + "1,1,a,H / 1,1,b,T", "not-symmetric", 1, "A gets 1 after H, H, but B gets -1 after H, H"),
        (ENTRY, PAIRS + "1,1,a,out", "not-symmetric", 1, "not one simultaneous move"),
        (ENTRY, ROLES + "1,1,a,Entrnt,out", "data-value", 2, "did you mean `Entrant`"),
        (DILEMMA, PAIRS + "1,1,a,C / 1.5,1,b,C", "data-value", 3, "`1.5` is not a whole number"),
        (DILEMMA, PAIRS + "1,1,a,C / ,1,b,C", "data-value", 3, "no round"),
        (DILEMMA, PAIRS + "1,1,a,C / 1,,b,C", "data-value", 3, "no group"),
        (DILEMMA, PAIRS + "1,1,a,C / 1,1,,C", "data-value", 3, "no subject"),
        (DILEMMA, "temptation," + PAIRS + "high,1,1,a,C", "data-value", 2, "`high` is not a number"),
        (DILEMMA, "temptation," + PAIRS + ",1,1,a,C / ,1,1,b,C", "data-value", 2, "has no value"),
        (DILEMMA, "temptation," + PAIRS + "6,1,1,a,C / 6,1,1,b,C", "usage", None, "built with another"),
        (DILEMMA, PAIRS + "1,1,a,C / 1,1,b", "cell-count", 3, "3 cells, and not 4"),
        (DILEMMA, PAIRS + "1,1,a,C / 1,1,b,0,5", "cell-count", 3, "5 cells, and not 4"),
        (DILEMMA, CLEAN + "11;1;a;C / 11;1;b;C", "cell-count", 6, "one separator"),
        (SIGNALS, ROLES + "1,1,,chance,weak", "no-plays", 1, "chance's"),
        (DILEMMA, "1,1,a,C / " + PAIRS + "1,1,b,C", "table-header", 1, "above the header"),
        (DILEMMA, "round,group,subject,move / 1,1,a,C", "data-columns", 1, "--column action=HEADING`, one of move"),
        (DILEMMA, "round,subject,action,action / 1,a,C,D", "data-columns", 1, "two columns"),
        (ENTRY, "round,subject,player,action / 1,a,1,out / 1,b,1,out / 1,c,1,out", "data-columns", 1, "together"),
        (DILEMMA, PAIRS, "no-plays", 1, "no row has an action"),
        (DILEMMA, "", "no-plays", 1, "empty"),
        (DILEMMA, "PK\x03\x04\x14\0", "unreadable-file", None, "workbook"),
    ],
)
def test_an_error_is_at_its_row(refused, game, text, name, line, words):
    found = refused(game, text)
    assert found[:2] == (name, line)
    assert words in found[2]


def test_a_group_has_one_treatment(refused):
    text = "temptation," + PAIRS + "5,1,1,a,C / 6,1,1,b,C"
    assert refused(DILEMMA, text, build=lambda values: gdl.loads(DILEMMA_TEXT, values))[:2] == ("bad-group", 3)


def in_pandas(data):
    return pytest.importorskip("pandas").DataFrame(data)


FRAME = {
    "round": [1, 1, 1],
    "group": [1, 1, 1],
    "subject": [None, 7, 8],
    "player": ["chance", "Sender", "Receiver"],
    "action": ["weak", "beer", "duel"],
    "other": [[1], [2], [3]],
}


@pytest.mark.parametrize(
    "make",
    [
        pl.DataFrame,
        pl.LazyFrame,
        in_pandas,
        lambda data: in_pandas(data).convert_dtypes().astype({"action": "category"}),
        lambda data: in_pandas(data).set_index(["round", "group"]),
    ],
)
def test_frames(make):
    assert told(read_plays(make(FRAME), SIGNALS)) == ["1 7+8: weak beer duel"]
    with pytest.raises(gdl.GdlError, match=r"<frame, row 2>.*Receiver has no move `beer`"):
        read_plays(make({**FRAME, "action": ["weak", "beer", "beer"]}), SIGNALS)


def test_a_column_that_only_resembles_a_parameter_is_not_read(read):
    game = gdl.loads("game\nparam T = 1\nparam size = 1\nplayers A\nstart A { x -> (T); y -> (size) }")
    assert read(game, "round,subject,action,t,group_size / 1,s,x,7,7").games == (game,)


SAMPLES = [
    (SIGNALS, ROLES + "1,1,,chance,weak / 1,1,s,1,beer / 1,1,r,2,duel / 2,1,,chance,weak / 2,1,s,2,"),
    (DILEMMA, "session,temptation," + PAIRS + "1,5,1,1,a,C / 1,5,1,1,b,D / 2,4,1,1,a,C / 2,4,1,1,b,C"),
    (PENNIES, "round,subject,player,action / 1,1,B,H / 1,2,A,T / 1,3,A,H"),
    (
        DILEMMA,
        "s,1,globals,Period,temptation / s,1,globals,1,4 / s,1,subjects,Period,Subject,Group,Choice / "
        "s,1,subjects,1,1,1,C / s,1,subjects,1,2,1,D",
    ),
]
SLIPS = [
    "",
    "1",
    "2",
    "-1",
    "1e400",
    "1/0",
    "9" * 30,
    "NA",
    "chance",
    '"',
    "# x",
    "\n",
    ",",
    "C",
    "é",
    "round",
    "Period",
]


@settings(max_examples=150)
@given(st.sampled_from(SAMPLES), st.lists(st.tuples(st.integers(0, 40), st.sampled_from(SLIPS)), max_size=4))
def test_a_damaged_file_gives_whole_plays_or_an_error(tmp_path_factory, sample, slips):
    game, text = sample
    parts = re.split("([,\n])", text.replace(" / ", "\n"))
    for cell, slip in slips:
        parts[2 * cell % (len(parts) + 1)] = slip
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_text("".join(parts), "utf-8")
    with suppress(gdl.GdlError):
        plays = read_plays(path, game, build=lambda values: gdl.loads(DILEMMA_TEXT, values))
        assert not plays.has_groups or set(plays.end) <= set(game.ends)
        assert (plays.moves.subject < len(plays.subjects)).all()
