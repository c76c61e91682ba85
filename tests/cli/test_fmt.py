import shutil
import subprocess
from pathlib import Path

import pytest

MESSY = "game\nplayers A\nstart A{l->(1);r->(2)}"
TIDY = "game\nplayers A\nstart A { l -> (1); r -> (2) }\n"


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.game").write_text(MESSY)
    return Path("a.game")


def test_every_example_is_formatted(cli, examples):
    assert cli("fmt", "--check", examples).status == 0


def test_a_file_is_replaced_once(cli, file):
    file.chmod(0o640)
    assert cli("fmt") == (0, "1 file formatted\n", "")
    assert (file.read_text(), file.stat().st_mode & 0o777, list(Path().iterdir())) == (TIDY, 0o640, [file])
    before = file.stat()
    assert cli("fmt") == (0, "1 file already formatted\n", "")
    assert (file.stat().st_ino, file.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_check_and_diff_change_nothing(cli, file):
    assert cli("fmt", "--check", file)[:2] == (1, "would change a.game\n1 file would change\n")
    assert cli("fmt", "--diff", file)[:2] == (
        1,
        "--- a.game\n+++ a.game\n@@ -1,3 +1,3 @@\n game\n players A\n-start A{l->(1);r->(2)}\n"
        "\\ No newline at end of file\n+start A { l -> (1); r -> (2) }\n",
    )
    assert file.read_text() == MESSY


@pytest.mark.parametrize("content", [b"game\nstart A{l (1)}", b"game # caf\xe9\nstart   end"])
def test_a_file_with_errors_is_left_alone_and_the_rest_are_done(cli, file, content):
    Path("0.game").write_bytes(content)
    status, out, err = cli("fmt")
    assert (status, out) == (1, "1 file formatted, 1 file left alone because of errors\n")
    assert "0.game:" in err
    assert (Path("0.game").read_bytes(), file.read_text()) == (content, TIDY)


def test_line_endings_and_the_byte_order_mark_stay(cli, file):
    file.write_text(MESSY, "utf-8-sig", newline="\r\n")
    cli("fmt", file)
    assert file.read_bytes() == TIDY.replace("\n", "\r\n").encode("utf-8-sig")


def test_a_link_stays_a_link(cli, file):
    Path("link.game").symlink_to(file)
    cli("fmt", "link.game")
    assert Path("link.game").is_symlink() and file.read_text() == TIDY


def test_a_file_in_another_format_gets_one_error(cli, file):
    Path("t.csv").write_text("s,a,next,p,r\nx,go,x,1,0\n")
    status, _, errors = cli("fmt", "t.csv")
    assert (status, errors.count("error[")) == (1, 1)
    assert "t.csv is not a .game file" in errors


@pytest.mark.parametrize("tool", ["patch -p0", "git apply -p0"])
@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-8", "\r\n"), ("utf-8-sig", "\r\n")])
def test_the_diff_applies(cli, file, tool, encoding, ending):
    if not shutil.which(tool.split()[0]):
        pytest.skip(f"needs {tool}")
    comment = "# caf\xe9\xa0\u2028 \tnoir\n"
    Path("my games").mkdir()
    file = file.rename("my games/a b.game")
    file.write_text(comment + MESSY, encoding, newline=ending)
    subprocess.run(tool.split(), input=cli("fmt", "--diff").out.encode(), check=True, capture_output=True)
    assert file.read_bytes() == (comment + TIDY).replace("\n", ending).encode(encoding)


def test_the_diff_cannot_steer_a_terminal(cli, file):
    file.write_text(MESSY + " # \x1b[2J\x9b\x07 x", "utf-8")
    _, out, err = cli("fmt", "--diff")
    assert r"# \x1b[2J\x9b\x07 x" in out and out.replace("\n", "").isprintable()
    assert "will not apply" in err
