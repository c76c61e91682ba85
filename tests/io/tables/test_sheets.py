import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdl
from gdl.diagnostics import Source
from gdl.loading import read_input, read_model

HEADER = "state,action,next,prob,reward\n"
NOTED = "state,action,next,prob,reward,notes\n"
BODY = "01,go,1,0.25,1234.5\n01,go,01,0.75,-2\n1,stay put,1,1,0\n"
ROWS = [["01", 1, "go", 0.25, 1234.5], ["01", "01", "go", 0.75, -2], [1, 1, "stay put", 1, 0]]
SEMICOLONS = (HEADER + BODY).replace(",", ";").replace(".", ",")


def read(text, large=False):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gdl.io.tables.reading.LARGE_SHEET", 0 if large else 10**9)
        return read_model(Source("t.csv", text), {"discount": 0.9})


def each_line(change, text=HEADER + BODY):
    return "".join(change(number, line) + "\n" for number, line in enumerate(text.splitlines()))


SAVED = {
    "clean": HEADER + BODY,
    "windows": "\ufeff" + (HEADER + BODY).replace("\n", "\r\n").rstrip(),
    "semicolons": SEMICOLONS,
    "separator line": "sep=;\n" + SEMICOLONS,
    "tabs": (HEADER + BODY).replace(",", "\t"),
    "quoted": each_line(lambda _, line: '"' + line.replace(",", '","') + '"'),
    "padded": each_line(lambda _, line: " " + line.replace(",", " , ") + " "),
    "padded quotes": each_line(lambda _, line: '"' + line.replace(",", '", "') + '"'),
    "blank rows": HEADER + ",,,,\n" + BODY.replace("\n", "\n\n") + "  \n",
    "title": "My model,,,,\nby me\n\n" + HEADER + BODY,
    "index": each_line(lambda number, line: f"{number - 1 if number else ''},{line}"),
    "index twice": each_line(lambda number, line: f"{number},{number},{line}" if number else f",Unnamed: 0,{line}"),
    "empty columns": each_line(lambda _, line: f",{line},,"),
    "notes": each_line(lambda number, line: line + (',"two\nlines"' if number else ",Notes")),
    "quote in a comment": HEADER + '# as she said, "go\n' + BODY,
    "hash in a note": each_line(lambda number, line: line + (',"two\n# lines" ' if number else ",Notes")),
    "quoted empty column": each_line(lambda _, line: line + ',""'),
    "header words": "STATE,Action,Next State,Probability,R\n" + BODY,
    "header again": HEADER + BODY.replace("\n", "\n" + HEADER, 1),
    "comment": HEADER + "# by hand, today\n" + BODY,
    "row commented out": HEADER + "# 01,wait,1,1,0\n" + BODY,
    "index with hashes": each_line(lambda number, line: f"#{number or ''},{line}"),
    "float states": HEADER + BODY.replace("go,1,", "go,1.0,").replace("put,1,", "put,1.0,"),
    "CRAAM": "idstatefrom,idaction,idstateto,probability,reward\n" + BODY,
    "per cent": HEADER + BODY.replace("0.25", "25%").replace("0.75", "75.0 %"),
    "fractions": HEADER + BODY.replace("0.25", "1/4").replace("0.75", "1 - 1/4"),
    "minus sign": HEADER + BODY.replace("-", "−"),
    "thousands": HEADER + BODY.replace("1234.5", '"1,234.5"'),
    "thousands with commas": SEMICOLONS.replace("1234", "1.234"),
    "spaced thousands": SEMICOLONS.replace("1234", "1\u202f234"),
    "quoted decimal commas": HEADER + BODY.replace("0.25", '"0,25"').replace("0.75", '"0,75"'),
}


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("way", SAVED)
def test_a_file_gives_the_same_model_however_it_was_saved(way, large):
    mdp = read(SAVED[way], large)
    assert (mdp.to_rows(), mdp.warnings) == (ROWS, ())
    assert mdp.place(1).text == "1"


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(
    ("rows", "reward"),
    [
        ("s;a;next;p;r\nu;go;u;1;1,234\nu;stay;u;1;0,5", 1.234),
        ("s;a;next;p;r\nu;go;u;1;1.234\nu;stay;u;1;0.5", 1.234),
        ("s;a;next;p;r\nu;go;u;1,000;1,234", 1.234),
        ("s,a,next,p,r\nu,go,u,1,1.234", 1.234),
        ("s;a;next;p;r\nu;go;u;1;1.234\nu;stay;u;1;1.250,5", 1234),
        ('s,a,next,p,r\nu,go,u,1.0,"1,234"', 1234),
    ],
)
def test_the_rest_of_the_file_settles_a_doubtful_number(rows, reward, large):
    assert read(rows, large).reward("u", "go") == reward


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(
    ("text", "line", "marked", "words"),
    [
        ("s;a;next;p;r\nu;go;u;1;1.234", 2, "1.234", "write 1.2340 or 1234"),
        ("s;a;next;p;r\nu;go;u;1;0,5\nu;stay;u;1;1.234", 3, "1.234", "thousands"),
        (HEADER + 'u,go,u,1,"1,234"', 2, "1,234", "thousands"),
        (HEADER + "u,go,u,1,(5)", 2, "(5)", "write -5 or 5"),
        (HEADER + "u,go,u,1,01/03/2024", 2, "01/03/2024", "date"),
        (HEADER + "u,go,u,3-Jan,0", 2, "3-Jan", "date"),
        (HEADER + "\n\nu,go,u,1,NaN", 4, "NaN", "not a number"),
        (HEADER + "u,go,u,1,$5", 2, "$5", "no unit or currency"),
        (HEADER + "u,go,u,1,5-", 2, "5-", "not a number"),
        (HEADER + "u,go,u,1,0\n#u,stay,u,1,0", 3, "#u", "commented out"),
        (HEADER + "u,go,u,1,0\nu,1e999999,u,1,0", 3, "1e999999", "`action` cell is too large"),
        (HEADER + "u,go,u,1,inf", 2, "inf", "not a number"),
        (HEADER + "u,go,u,1,", 2, "", "`reward` cell is empty"),
        (HEADER + "u,go,u,0.5,0\n,,u,0.5,1", 3, "", "`state` cell is empty"),
        (NOTED + 'u,go,u,1,0,"cheap\nu,stay,u,1,5,dear\n', 2, '"', "never closed"),
        (NOTED + 'u,go,u,1,0,"cheap\nu,stay,u,1,5,"dear\nu,wait,u,1,2,\n', 2, '"', "never closed"),
        (HEADER + 'u,go,u,1,0\n"u,stay,u,1,5', 3, '"', "never closed"),
        (HEADER + "1.1,go,1.2,1,0\n1.2,go,1.1,1,0\n1.10,go,1.1,1,0", 4, "1.10", "`1.1` in the `state` column"),
        (HEADER + "1,go,1,1,0\n1,stay,1.0,1,0", 3, "1.0", "`1` in the `next` column"),
        (HEADER + "u,bid(1000),u,1,0\nu,bid(1e3),u,1,0", 3, "bid(1e3)", "in the `action` column"),
        ("s,a,next,idoutcome,p,r\nu,go,u,0,1,1\nu,go,u,1,1,3", 2, "1", "`idoutcome` is not read"),
        ("id,s,a,next,p,r\n0,u,go,u,1,1\n1,u,go,u,1,3", 2, "1", "take away 1"),
        (HEADER + "u,go,u,1,2,5", 2, "5", "6 cells"),
        (HEADER + "u,go,u,1,0\nTotal,,,,7", 3, "", "total"),
        ("title\n" + HEADER + 'up,go,up,1,0\n\nup,stay,"upp",1,0', 5, "upp", "did you mean `up`"),
        ("u,go,u,1,0\n" + HEADER + "u,stay,u,1,0", 1, "u", "above the header"),
        ("from,action,next,prob,reward\nu,go,u,1,0", 1, "from,action,next,prob,reward", "rename `from`"),
        ("u,go,u,1,0", 1, "u,go,u,1,0", "no header"),
        (HEADER, 1, "state", "no rows"),
        ("", 1, "", "empty"),
    ],
)
def test_an_error_marks_its_cell(text, line, marked, words, large):
    with pytest.raises(gdl.GdlError) as caught:
        read(text, large)
    (error,) = caught.value.diagnostics
    assert (error.span.line, error.span.text) == (line, marked)
    assert words in str(error)


@pytest.mark.parametrize("large", [False, True])
def test_a_name_can_begin_with_a_hash(large):
    assert read(HEADER + "'#0,go,u,1,0\nu,go,#1,1,0\n#1,go,u,1,0\n", large).states == ["#0", "u", "#1"]


@pytest.mark.parametrize("large", [False, True])
def test_a_column_that_is_not_read_is_named(large):
    (warning,) = read("s,a,next,p,r,done\nu,go,u,1,0,true\n", large).warnings
    assert warning.span.text == "done"


def test_padding_is_no_second_spelling():
    assert read(HEADER + '"c(1,2)",go,1,1,0\n"c(1, 2)",stay, 1 ,1,0\n1,go,1,1,0\n').states == ["c(1, 2)", "1"]


@pytest.mark.parametrize(
    ("name", "encoding", "separator"),
    [
        ("t.csv", "utf-8", ","),
        ("t.csv", "utf-8-sig", ","),
        ("t.csv", "cp1252", ";"),
        ("t.csv", "utf-16", "\t"),
        ("t.txt", "utf-16", "\t"),
    ],
)
def test_a_file_is_read_in_each_of_excels_encodings(tmp_path, name, encoding, separator):
    text = HEADER + "été,5 €,été,1,5\n"
    (tmp_path / name).write_text(text.replace(",", separator), encoding, newline="\r\n")
    (tmp_path / "m.game").write_text(f'mdp\ndiscount 0.5\ntable "{name}"\n')
    for mdp in gdl.load(tmp_path / name, discount=0.5), gdl.load(tmp_path / "m.game"):
        assert mdp.to_rows() == [["été", "été", "5 €", 1, 5]]


@given(st.text(st.characters(codec="utf-8", exclude_characters="\r")))
def test_valid_utf8_stays_utf8(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(f"s{text}".encode())
    assert read_input(path).text == f"s{text}"


@given(st.sampled_from(sorted(SAVED)), st.data())
def test_both_readers_agree_on_damaged_files(way, data):
    text = SAVED[way]
    for _ in range(data.draw(st.integers(1, 2))):
        at = data.draw(st.integers(0, len(text)))
        text = text[:at] + data.draw(st.sampled_from(["", *'",;.\n #0e-x'])) + text[at + data.draw(st.integers(0, 2)) :]

    def outcome(large):
        try:
            return [[*row[:3], round(row[3], 12), row[4]] for row in read(text, large).to_rows()]
        except gdl.GdlError as error:
            return bool(str(error))

    assert outcome(True) == outcome(False)
