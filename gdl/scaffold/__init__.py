"""Write a new learner's package from the templates in this folder."""

import keyword
import re
import shutil
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from gdl.diagnostics import usage_error
from gdl.discovery import entries
from gdl.files import UNWRITABLE
from gdl.learning.registry import GROUP

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*")
_LONGEST_NAME = 40
_EXAMPLES = {"game": "chain_store.game", "forgone": "chicken.game", "mdp": "environment1.game", "solver": "kuhn.game"}


def module_of(name: str) -> str:
    """The prefix keeps a learner called `random`, say, from hiding another module."""
    return "gdl_" + name.lower().replace("-", "_")


def package_files(name: str, kind: str) -> dict[str, str]:
    """File name → text, for a learner of the kind `game`, `forgone`, `mdp` or `solver`."""
    module = module_of(name)
    class_name = "".join(word.capitalize() for word in re.split("[-_]", name))
    words = {
        "name": name,
        "module": module,
        "distribution": module.replace("_", "-"),
        "Class": class_name + "Learner" * keyword.iskeyword(class_name),
        "example": _EXAMPLES[kind],
    }
    templates = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"{module}.py": f"{kind}.py",
        f"test_{module}.py": f"test_{kind}.py",
    }
    return {
        file: Template(files(__name__).joinpath(f"{template}.template").read_text("utf-8")).substitute(words)
        for file, template in templates.items()
    }


def write_package(name: str, kind: str) -> list[Path]:
    """Make the folder `name`, whole or not at all, and give the files in it."""
    _check_name(name)
    folder, texts = Path(name), package_files(name, kind)
    try:
        folder.mkdir()
        try:
            for file, text in texts.items():
                (folder / file).write_text(text, "utf-8")
        except BaseException:
            shutil.rmtree(folder)
            raise
    except FileExistsError:
        raise UNWRITABLE.error(None, f"{folder} already exists", "choose another name, or move it away") from None
    except OSError as error:
        message = f"cannot write {folder}: {error.strerror or error}"
        raise UNWRITABLE.error(None, message, "run this in a folder that you can write to") from None
    return [folder / file for file in texts]


def _check_name(name: str) -> None:
    if not _NAME.fullmatch(name) or len(name) > _LONGEST_NAME:
        fix = f"use up to {_LONGEST_NAME} ASCII letters, digits and inner hyphens, with a letter first, as in `my-rule`"
        raise usage_error(f"`{name}` cannot name a learner", fix)
    if Path(name).exists():
        return  # that is the more useful thing to hear
    if name in entries(GROUP):
        raise usage_error(f"a learner named `{name}` is already installed", "choose another name")
    module = module_of(name)
    if module == "gdl_lang" or find_spec(module):
        raise usage_error(f"the package for `{name}` would replace {module}, which is installed", "choose another name")
