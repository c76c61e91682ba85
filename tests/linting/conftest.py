import pytest

import gdl


@pytest.fixture
def lint(tmp_path):
    """Lint a text as a file of its own."""

    def run(text, params=None, **options):
        file = tmp_path / "a.game"
        file.write_text(text, "utf-8")
        return gdl.lint(file, params, **options)

    return run
