import io
import re
import sys

import pytest

from gdl.cli import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def shown(monkeypatch):
    """What some work writes to a stream in place of standard error."""
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "200")

    def run(work, stream, delay=0):
        with monkeypatch.context() as patch:
            patch.setattr(progress, "DELAY", delay)
            patch.setattr(sys, "stderr", stream)
            work()
        return stream.getvalue()

    return run


def reporting(done):
    def work():
        with progress.showing_progress("[red]a") as report:
            report(done)

    return work


def test_a_share_and_a_count_use_one_display(shown):
    assert "25%" in shown(reporting(0.25), Terminal())
    assert "[red]a: 1,200 states" in shown(reporting("1,200 states"), Terminal())


def test_short_work_and_a_file_get_nothing(shown):
    assert shown(reporting(0.25), Terminal(), delay=1000) == ""
    assert shown(reporting(0.25), io.StringIO()) == ""


@pytest.mark.parametrize("words", ["info", "lint", "run", "convert {file}.csv", "draw --out {file}.dot"])
def test_every_command_shows_a_long_build(shown, cli, tmp_path, monkeypatch, words):
    monkeypatch.setattr("gdl.builder.program.SECONDS_BETWEEN_REPORTS", 0)
    file = tmp_path / "walk.game"
    file.write_text("mdp\ndiscount 0.5\nstart s(0)\nstate s(k) = choose { on -> if k < 3000 then s(k + 1) else end }")
    command, *more = (word.format(file=file) for word in words.split())
    assert re.search(r"walk\.game: [\d,]+ \w+", shown(lambda: cli(command, file, *more), Terminal()))
