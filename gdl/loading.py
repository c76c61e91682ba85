"""From a file or a text to a model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gdl.build import MAX_SIZE, build
from gdl.diagnostics import Source
from gdl.files import PathLike, read_source
from gdl.model.base import Model


def load(path: PathLike, params: Mapping[str, Any] | None = None, /, *, max_size: int = MAX_SIZE, **more: Any) -> Any:
    """The `GameTree` or `Mdp` in a file. Keywords, or a dict, set its parameters."""
    return _warned(read_model(read_source(path), {**(params or {}), **more}, max_size=max_size))


def loads(text: str, params: Mapping[str, Any] | None = None, /, *, max_size: int = MAX_SIZE, **more: Any) -> Any:
    """The model in a `.game` text; see `load`."""
    return _warned(read_model(Source("<text>", text), {**(params or {}), **more}, max_size=max_size))


def read_model(source: Source, params: Mapping[str, Any], *, max_size: int = MAX_SIZE) -> Model:
    """The model in a source, whose warnings are left in `model.warnings`."""
    folder = Path(source.name).parent
    return build(source, params, max_size=max_size, read_file=lambda name, span: read_source(folder / name, span))


def _warned(model: Model) -> Model:
    for warning in model.warnings:
        warning.warn()
    return model
