"""The model of a sweep, in a form that a worker with no access to the user's disk can build."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from gdl.builder import check_names
from gdl.diagnostics import GdlError, Source, suggest, usage_error
from gdl.files import OTHER_FORMATS, PathLike, read_source
from gdl.loading import read_model
from gdl.model.base import Model
from gdl.model.names import Names
from gdl.sweeps.grid import digest
from gdl.syntax import nodes
from gdl.syntax.parser import parse


@attrs.frozen(eq=False)
class Written:
    """A file's text, and that of the table it names."""

    source: Source
    tables: Mapping[str, Source]
    max_size: int

    def build(self, params: Mapping[str, Any]) -> Model:
        return read_model(self.source, params, max_size=self.max_size, read_file=lambda name, _: self.tables[name])

    def digest(self) -> str:
        return digest([self.source.text, {name: table.text for name, table in self.tables.items()}])


@attrs.frozen(eq=False)
class Built:
    """A model from Python, which has no parameters left to set."""

    model: Model

    def build(self, params: Mapping[str, Any]) -> Model:
        return self.model

    def digest(self) -> str:
        content = hashlib.sha256()
        parts = {field.name: getattr(self.model, field.name) for field in attrs.fields(type(self.model))}
        for name in ("title", "params", "warnings", "span", "places", "build_exact"):
            del parts[name]
        policies = parts.pop("policies", {})
        for part in (*parts.values(), list(policies), *policies.values()):
            if isinstance(part, np.ndarray) and part.dtype != object:
                content.update(part.tobytes())
            else:
                content.update(repr(part.tolist() if isinstance(part, Names | np.ndarray) else part).encode())
        return content.hexdigest()[:20]


Subject = Written | Built


def subject_of(model: PathLike | Model, params: Iterable[str], max_size: int) -> Subject:
    """Read all that the model needs. Mistakes that every cell would share are raised now."""
    if isinstance(model, Model):
        if params:
            raise usage_error("a model that is already built has no parameters to sweep", "give its file's path")
        return Built(model)
    source = read_source(model)
    if Path(model).suffix.lower() in OTHER_FORMATS:
        return Written(source, {}, max_size)
    file = parse(source)
    if errors := [finding for finding in check_names(file) if finding.severity == "error"]:
        raise GdlError(*errors)
    declared = [each.name.name for each in file.declarations if isinstance(each, nodes.Param)]
    for name in params:
        if name not in declared:
            raise usage_error(
                f"{model} has no parameter `{name}`", suggest(name, declared) or "declare it with `param`"
            )
    named = [each for each in file.declarations if isinstance(each, nodes.TableFile)]
    return Written(
        source, {each.name: read_source(Path(model).parent / each.name, each.span) for each in named}, max_size
    )
