"""The design's rules about who may import what."""

import ast
import inspect
import pkgutil
import subprocess
import sys
import tomllib
from functools import cache
from pathlib import Path

import pytest

import gdl
from gdl.hooks import SUPPLIERS

ROOT = Path(__file__).parent.parent
LAYERS = [
    "version text hooks forks grammar",
    "diagnostics",
    "files discovery",
    "jit",
    "syntax model",
    "analysis",
    "io.tables",
    "builder",
    "io",
    "loading",
    "learning",
    "report",
    "fitting linting sweeps testing scaffold",
    "lsp",
    "cli",
    "__main__",
]
"""A part imports only itself and the parts in earlier rows."""
LEVEL = {part: level for level, row in enumerate(LAYERS) for part in row.split()}
LEARNERS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["entry-points"]["gdl.learners"]
PLUGINS = sorted(folder.name for folder in (ROOT / "plugins").glob("gdl_*") if (folder / "__init__.py").exists())


@cache
def modules(folder):
    """The syntax tree of each module, by its name."""
    top = ROOT / folder
    names = {file: ".".join(file.relative_to(top.parent).with_suffix("").parts) for file in top.rglob("*.py")}
    return {name: ast.parse(file.read_text("utf-8")) for file, name in names.items()}


def imports(folder):
    """Pairs of a module and a name that it imports, in a function or for type checking too."""
    for module, tree in modules(folder).items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                package = module.split(".")[: -node.level] if node.level else []
                yield from ((module, ".".join(filter(None, [*package, node.module, a.name]))) for a in node.names)


def part_of(name):
    """None for the package itself, which stands above all."""
    return max((part for part in LEVEL if f"{name}.".startswith(f"gdl.{part}.")), key=len, default=None)


def test_every_module_has_a_layer():
    assert [module for module in modules("gdl") if not part_of(module)] == ["gdl.__init__"]


@pytest.mark.parametrize("part", LEVEL)
def test_a_layer_imports_nothing_above_it(part):
    own = [(module, name) for module, name in imports("gdl") if part_of(module) == part]
    if part == "linting":  # the catalogue of diagnostics has to load every module that declares one
        own = [pair for pair in own if pair != ("gdl.linting.catalogue", "gdl")]
    allowed = {part, *(lower for lower in LEVEL if LEVEL[lower] < LEVEL[part])}
    assert [
        (module, name) for module, name in own if name.split(".")[0] == "gdl" and part_of(name) not in allowed
    ] == []


@pytest.mark.parametrize("method", SUPPLIERS)
def test_a_supplier_takes_the_arguments_of_its_method(method):
    owner, name = method.split(".")
    declared = inspect.signature(getattr(getattr(gdl, owner), name)).parameters.values()
    positional = [each.name for each in declared if each.kind is each.POSITIONAL_OR_KEYWORD]
    keywords = {each.name: None for each in declared if each.kind in (each.KEYWORD_ONLY, each.VAR_KEYWORD)}
    assert inspect.signature(pkgutil.resolve_name(SUPPLIERS[method])).bind(*positional, **keywords)


def test_only_jit_touches_the_internals_of_numba():
    def is_internal(name):
        return name.startswith(("llvmlite", "numba.core", "numba.np", "numba.cpython", "numba.misc", "numba._"))

    def dotted_names(module):
        return (ast.unparse(node) for node in ast.walk(modules("gdl")[module]) if isinstance(node, ast.Attribute))

    used = [*imports("gdl"), *((module, name) for module in modules("gdl") for name in dotted_names(module))]
    assert [(module, name) for module, name in used if is_internal(name) and part_of(module) != "jit"] == []


@pytest.mark.parametrize("plugin", PLUGINS)
def test_a_plugin_uses_only_the_public_api_and_no_other_plugin(plugin):
    public = {"gdl", *(f"gdl.{name}" for name in gdl.__all__)}
    guarded = {"gdl", "numba", "llvmlite", *PLUGINS} - {plugin}
    assert {name for _, name in imports(f"plugins/{plugin}") if name.split(".")[0] in guarded} <= public


def test_the_core_imports_no_plugin():
    assert [(module, name) for module, name in imports("gdl") if name.startswith("gdl_")] == []


def test_the_core_names_no_plugin_and_none_of_their_keys():
    """A sentence may mention a learner. A string that is only its name is there to call it or to test for it."""
    names = {*LEARNERS, *PLUGINS, "policy_by_stage", "values_by_stage", "_by_stage", "action_values", "equilibria"}
    constants = [
        (module, node.value)
        for module, tree in modules("gdl").items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and node.value in names
    ]
    # `MdpLearner` gives this key itself, and the builder exports a function of this name.
    own = [("gdl.learning.episodes.mdps", "action_values"), ("gdl.builder.__init__", "evaluate")]
    assert [each for each in constants if each not in own] == []


def test_every_public_name_exists():
    assert all(hasattr(gdl, name) for name in gdl.__all__)


@pytest.mark.parametrize(
    "command",
    [
        "--help",
        "learners",
        "lint examples/leduc.game",
        "fmt --check examples/leduc.game",
        "info examples/kuhn.game",
        "run examples/environment1.game",
    ],
)
def test_light_commands_import_no_heavy_library(command):
    program = (
        "import sys; from gdl.cli import main; assert main(sys.argv[1:]) == 0;"
        "print({'numba', 'scipy', 'polars', 'matplotlib', 'rich', 'pygls'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program, *command.split()], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1:] == ["set()"], done.stderr
