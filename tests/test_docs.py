"""The examples in the README and the docs, run in order in a folder that holds a copy of `examples/`.

A `python` block is executed. A block opened with a file name after its language is written to that
file, and a `game` block must load. In a `console` block each `$ gdl` line is run, and the lines
shown under it must be in its output.
"""

import re
import shlex
import shutil
import sys
from pathlib import Path
from types import ModuleType

import pytest

import gdl
from gdl.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def check_console(text, capfd):
    for session in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
        command, _, shown = session.partition("\n")
        program, *words = shlex.split(command, comments=True)
        if program != "gdl":
            continue
        capfd.readouterr()
        status = main(words)
        output = "".join(capfd.readouterr())
        assert status == 0 or re.search("error|warning", shown), f"{command}\n{output}"
        for line in shown.splitlines():
            assert line.strip() == "..." or line.strip() in output, f"{command}\n{output}"


@pytest.mark.filterwarnings("ignore::gdl.GdlWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_on_a_page_run(page, examples, tmp_path, monkeypatch, capfd):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    module = ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)
    for language, name, text in BLOCK.findall(page.read_text("utf-8")):
        if name:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, "utf-8")
        elif language == "python":
            exec(compile(text, page.name, "exec"), vars(module))
        elif language == "game":
            assert isinstance(gdl.loads(text), gdl.Model)
        elif language == "console":
            check_console(text, capfd)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "examples/README.md"], ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text("utf-8")))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
