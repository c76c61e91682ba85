import pytest

import gdl
from gdl.io.plays import read_plays


@pytest.fixture
def read(tmp_path):
    """Reads a file with that text, in which ` / ` ends a line."""

    def read(game, text, encoding="utf-8", name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(text.replace(" / ", "\n").encode(encoding))
        return read_plays(path, game, **options)

    return read


@pytest.fixture
def refused(read):
    """The error's name and line, and all that it says."""

    def refused(*arguments, **options):
        with pytest.raises(gdl.GdlError) as caught:
            read(*arguments, **options)
        (error,) = caught.value.diagnostics
        return error.name, error.span and error.span.line, str(error)

    return refused
