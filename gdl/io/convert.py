"""Saving a model in the format that a file's suffix names."""

from collections.abc import Iterator
from pathlib import Path

from gdl.diagnostics import Diagnostic, GdlError, Source, usage_error
from gdl.files import PathLike, format_of, write_text
from gdl.io import game_writers, mdp_writers, stochastic_writers
from gdl.io.gambit.remarks import SET_NAMES, remarks_in
from gdl.io.problems import NOT_CARRIED, WRONG_KIND
from gdl.io.writing import Warn
from gdl.model.base import Model
from gdl.text import listed

WRITERS = {"game": game_writers.WRITERS, "mdp": mdp_writers.WRITERS, "stochastic-game": stochastic_writers.WRITERS}
SUFFIXES = tuple({suffix: None for writers in WRITERS.values() for suffix in writers})


def save(model: Model, path: PathLike) -> None:
    """Write any model as `.game`, a game tree as `.efg` or `.nfg`, or an MDP as `.csv`, keeping exact fractions.

    Whatever the format has no place for is named in a `GdlWarning`.
    """
    if not isinstance(model, Model):
        raise usage_error(f"a {type(model).__name__} is not a model", "call gdl.save(model, path)")
    suffix, writers = format_of(path, SUFFIXES), WRITERS[model.kind]
    if suffix not in writers:
        message = f"a {suffix} file cannot hold {model.noun}"
        raise WRONG_KIND.error(None, message, f"write a {' or '.join(writers)} file")
    lost = list(_left_in_source(model, suffix))
    write_text(path, writers[suffix](_unrounded(model, lost.append), lost.append), keep=model.sources)
    for warning in lost:
        warning.warn()


def _left_in_source(model: Model, suffix: str) -> Iterator[Diagnostic]:
    """What the file that a model came from says, and no writer puts down."""
    source = model.span.source if model.span else Source("", "")
    origin = Path(source.name).suffix.lower()
    if origin in (".efg", ".nfg"):
        if remarks := [kind for kind in remarks_in(source) if (kind, suffix) != (SET_NAMES, ".efg")]:
            yield NOT_CARRIED.at(None, f"the new file lacks the {listed(remarks)} in {source.name}", "keep both files")
    elif model.params and origin not in (".csv", ".tsv"):
        params = listed(f"`{name}`" for name in model.params)
        message = f"the file holds the model at one value of {params}, without parameters"
        yield NOT_CARRIED.at(None, message, "for other values, convert again with --set")


def _unrounded(model: Model, warn: Warn) -> Model:
    """The model in fractions, if it was made from them."""
    try:
        return model.exact() if model.build_exact else model
    except GdlError as error:
        message = "the model has numbers that are not fractions, so all are written to 17 digits"
        warn(NOT_CARRIED.at(error.diagnostics[0].span, message))
        return model
