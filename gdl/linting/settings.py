"""What to report: the options of `gdl lint`, and `[tool.gdl.lint]` in `pyproject.toml`."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import attrs

from gdl.diagnostics import Diagnostic, Problem, suggest, usage_error
from gdl.files import read_source
from gdl.linting.catalogue import matches, unknown
from gdl.linting.rule import LintRule

KEYS = {"select": list, "extend-select": list, "ignore": list, "for": list, "exclude": list, "strict": bool}


def _words(given: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(
        word for part in ([given] if isinstance(given, str) else given) for word in part.replace(",", " ").split()
    )


@attrs.frozen(kw_only=True)
class Settings:
    """With nothing in `select`, errors and warnings are reported."""

    select: tuple[str, ...] = attrs.field(default=(), converter=_words)
    extend_select: tuple[str, ...] = attrs.field(default=(), converter=_words)
    ignore: tuple[str, ...] = attrs.field(default=(), converter=_words)
    learners: tuple[str, ...] = ()
    strict: bool = False
    exclude: tuple[str, ...] = ()
    folder: Path = Path()
    """What `exclude` is relative to."""

    def wants(self, kind: Problem | Diagnostic) -> bool:
        """The closest selector decides, and `ignore` wins a tie."""

        def closeness(selectors: tuple[str, ...]) -> int:
            lengths = [
                0 if each.upper() == "ALL" else len(each) for each in selectors if matches(each, kind.code, kind.name)
            ]
            return min(max(lengths, default=-1), len(kind.code))

        by_default = kind.severity == "error" or (kind.severity == "warning" and not self.select)
        chosen = closeness(self.select + self.extend_select)
        return max(chosen, 0 if by_default else -1) > closeness(self.ignore)

    def under(self, given: Settings) -> Settings:
        """These settings with a command's own on top. Its `select` starts the choice afresh."""
        base = Settings() if given.select else self
        return attrs.evolve(
            self,
            select=given.select or self.select,
            extend_select=base.extend_select + given.extend_select,
            ignore=base.ignore + given.ignore,
            learners=given.learners or self.learners,
            strict=given.strict or self.strict,
        )

    def check(self, rules: list[type[LintRule]]) -> None:
        for selector in self.select + self.extend_select + self.ignore:
            if fix := unknown(selector, rules):
                raise usage_error(f"no rule has the code or name `{selector}`", fix)

    def excludes(self, path: Path) -> bool:
        path = path.resolve()
        inside = [each.relative_to(self.folder) for each in (path, *path.parents) if self.folder in each.parents]
        return any(each.match(pattern) for each in inside for pattern in self.exclude if pattern.strip("./"))


def project_settings(folder: Path) -> Settings:
    """From the nearest `pyproject.toml`, in or above a folder, that has `[tool.gdl.lint]`."""
    folder = folder.resolve()
    for file in (each / "pyproject.toml" for each in (folder, *folder.parents)):
        if file.is_file() and "tool.gdl" in (text := read_source(file).text):
            import tomllib

            try:
                table = tomllib.loads(text).get("tool", {}).get("gdl", {}).get("lint")
            except (tomllib.TOMLDecodeError, AttributeError) as error:
                raise usage_error(f"{file} cannot be read: {error}", "mend it") from None
            if table is not None:
                return _from_table(table, file)
    return Settings()


def _from_table(table: object, file: Path) -> Settings:
    if not isinstance(table, dict):
        raise usage_error(f"{file}: `tool.gdl.lint` is not a table", "write [tool.gdl.lint] above its settings")
    for key, value in table.items():
        if key not in KEYS:
            raise usage_error(f"{file}: [tool.gdl.lint] has no setting `{key}`", suggest(key, KEYS))
        if not isinstance(value, KEYS[key]) or (isinstance(value, list) and not all(isinstance(v, str) for v in value)):
            shape = "true" if KEYS[key] is bool else '["…", "…"]'
            raise usage_error(f"{file}: `{key}` has the wrong type", f"write {key} = {shape}")
    for name in table.get("for", ()):
        # Opening a stranger's project in an editor must not run its Python files.
        if ".py" in name:
            raise usage_error(f"{file}: `for` takes only installed learners", f"pass `--for {name}` to `gdl lint`")
    return Settings(
        select=table.get("select", ()),
        extend_select=table.get("extend-select", ()),
        ignore=table.get("ignore", ()),
        learners=tuple(table.get("for", ())),
        strict=table.get("strict", False),
        exclude=tuple(table.get("exclude", ())),
        folder=file.parent,
    )
