"""The model of a sweep, in a form that a worker with no access to the user's disk can build."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from gdl.builder import resolve
from gdl.diagnostics import GdlError, Source, Span, suggest, usage_error
from gdl.files import OTHER_FORMATS, UNREADABLE, PathLike
from gdl.loading import fixed, is_table, read_beside, read_input, read_model
from gdl.model.base import Model
from gdl.model.names import Names
from gdl.model.objective import Objective
from gdl.sweeps.grid import digest
from gdl.syntax import nodes
from gdl.syntax.parser import parse


@attrs.frozen(eq=False)
class Written:
    """A file's text, and those of the table and data that it names."""

    source: Source
    tables: Mapping[str, Source]
    max_size: int
    fix: Sequence[str] = ()

    @property
    def sources(self) -> tuple[Path, ...]:
        return tuple(Path(each.name).resolve() for each in (self.source, *self.tables.values()))

    def build(self, params: Mapping[str, Any]) -> Model:
        model = read_model(self.source, params, max_size=self.max_size, read_file=self._named)
        return fixed(model, self.fix)

    def _named(self, name: str, span: Span) -> Source:
        if name not in self.tables:
            fix = "read it in a `let`, and pick among the lists with a parameter"
            raise UNREADABLE.error(span, f"a sweep reads only the files that the model names, and not {name}", fix)
        return self.tables[name]

    def digest(self) -> str:
        return digest([self.source.text, {name: table.text for name, table in self.tables.items()}, *self.fix])


@attrs.frozen(eq=False)
class Built:
    """A model from Python, which has no parameters left to set."""

    model: Model

    @property
    def sources(self) -> tuple[Path, ...]:
        return self.model.sources

    def build(self, params: Mapping[str, Any]) -> Model:
        return self.model

    def digest(self) -> str:
        content = hashlib.sha256()
        for part in _content(self.model):
            if isinstance(part, np.ndarray) and part.dtype != object:
                content.update(part.tobytes())
            else:
                content.update(repr(part.tolist() if isinstance(part, Names | np.ndarray) else part).encode())
        return content.hexdigest()[:20]


Subject = Written | Built
_NOT_CONTENT = "title", "params", "fixed", "warnings", "span", "places", "build_exact", "sources", "policies"


def _content(model: Model) -> Iterator[Any]:
    """What results depend on. Stored sweeps hold its hash, so a field that they lacked counts only where it is set."""
    for field in attrs.fields(type(model)):
        value = getattr(model, field.name)
        if isinstance(value, Objective):
            yield from (value.discount, value.horizon)
            for later in attrs.fields(Objective):
                if later.name not in ("discount", "horizon") and getattr(value, later.name) is not later.default:
                    yield from (later.name, getattr(value, later.name))
        elif field.name not in _NOT_CONTENT and value is not field.default:
            yield value
    policies = getattr(model, "policies", {})
    yield from (list(policies), *policies.values())


def subject_of(model: PathLike | Model, params: Iterable[str], max_size: int, fix: Sequence[str] = ()) -> Subject:
    """Read all that the model needs. Mistakes that every cell would share are raised now."""
    if isinstance(model, Model):
        if params:
            raise usage_error("a model that is already built has no parameters to sweep", "give its file's path")
        return Built(fixed(model, fix))
    source = read_input(model)
    if Path(model).suffix.lower() in OTHER_FORMATS or is_table(source):
        return Written(source, {}, max_size, fix)
    file = parse(source)
    names = resolve(file)
    if errors := [finding for finding in names.diagnostics if finding.severity == "error"]:
        raise GdlError(*errors)
    declared = [each.name.name for each in file.declarations if isinstance(each, nodes.Param)]
    for name in params:
        if name not in declared:
            raise usage_error(
                f"{model} has no parameter `{name}`", suggest(name, declared) or "declare it with `param`"
            )
    named = {name: read_beside(source, name, span) for name, span in names.files.items()}
    return Written(source, named, max_size, fix)
