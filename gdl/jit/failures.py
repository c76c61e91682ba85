"""What Numba's exceptions say. They carry no structure, so this reads their text."""

from __future__ import annotations

import re


class Failure:
    """A compilation that failed. Each property is empty or false unless the exception says so."""

    def __init__(self, error: Exception) -> None:
        self._error = error
        self._text = re.sub(r"\x1b\[[\d;]*m", "", str(error))

    def _found(self, pattern: str) -> str:
        found = re.search(pattern, self._text)
        return found[found.lastindex or 0] if found else ""

    @property
    def unknown_field(self) -> str:
        """A field that its record does not have."""
        if isinstance(self._error, KeyError):  # raised bare, with no place
            return self._found(r"^'(\w+)'$")
        return self._found(
            r"Field '(\w+)' was not found|attribute '(\w+)' of type [\w (]*Record|setattr: \(Record.*\)\.(\w+)"
        )

    @property
    def assigned_field(self) -> str:
        """A field of an array of records that is assigned as a whole."""
        return self._found(r"No definition for lowering .*array\(Record.*\)\.(\w+) = ")

    @property
    def has_generator(self) -> bool:
        return "yield in a closure" in self._text

    @property
    def has_wrong_arguments(self) -> bool:
        """Whether a function or operator cannot take the kinds of value that it is given."""
        return "No implementation of" in self._text

    @property
    def has_record_as_number(self) -> bool:
        return self.has_wrong_arguments and bool(self._found(r">>> \w+\(Record"))

    @property
    def places(self) -> list[tuple[str, int]]:
        """The files and lines that it mentions."""
        frames = re.findall(r'File "(.+?)", line (\d+)', self._text)
        mentions = re.findall(r" (?:at|from) (\S.*?) \((\d+)\)", self._text)
        return [(file, int(line)) for file, line in frames + mentions]

    @property
    def cause(self) -> str:
        """One line for a person to read."""
        if name := self._found(r"Untyped global name '(\w+)'"):
            return f"compiled code cannot use `{name}`"
        if found := re.search(r"Unknown attribute '(\w+)' of type Module\(<module '([\w.]+)'", self._text):
            return f"compiled code cannot use `{found[2]}.{found[1]}`"
        if name := self._found(r"No implementation of function Function\(<(?:built-in )?\w+ '?([\w.]+)"):
            return f"`{name}` cannot take these kinds of value"
        if "FORMAT_WITH_SPEC" in self._text:  # as Python 3.13 and later name it
            return "an f-string cannot take a format"
        lines = (line.strip() for line in self._text.splitlines())
        first = next((line for line in lines if line and not line.startswith("Failed in")), "Numba gave no reason")
        return re.sub(r"Record\(.*?;\d+;\w+\)", "record", first).partition(" Raised from ")[0][:200]
