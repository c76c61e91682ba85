import pytest

import gdl
from gdl.analysis.mdps import arrays, equations, horizon, leaps, solve, work
from gdl_bellman import methods, structure


@pytest.fixture
def floats_only(monkeypatch):
    """No finish in fractions, so that the floating-point bound itself is judged."""
    monkeypatch.setattr(solve, "FOR_TIES", 0)
    monkeypatch.setattr(solve, "FOR_TOLERANCE", 0)


@pytest.fixture
def as_large(monkeypatch, floats_only):
    """A function that sends every model down the path of a large one of the given shape."""

    def send(shape):
        monkeypatch.setattr(equations, "SMALL_STATES", 0)
        monkeypatch.setattr(arrays, "SMALL_TRANSITIONS", 0)
        monkeypatch.setattr(horizon, "BRIEF", 0)
        monkeypatch.setattr(work, "WORTH_THREADS", 20)
        monkeypatch.setattr(methods, "ROUNDS_BEFORE_SWEEPS", 0)
        monkeypatch.setattr(leaps, "ROUNDS_BEFORE_LEAPS", 1)
        monkeypatch.setattr(gdl.analysis.MdpGraph, "is_wide", shape == "wide")
        monkeypatch.setattr(methods, "FLATTENING", 4 if shape == "thin" else 0)
        monkeypatch.setattr(structure.Band, "is_thin", shape == "thin")

    return send


@pytest.fixture(scope="session")
def environment1(examples):
    return gdl.load(examples / "environment1.game")


@pytest.fixture
def never_flattened(monkeypatch):
    monkeypatch.setattr(gdl.Mdp, "flattened", lambda *_, **__: pytest.fail("shared lotteries were written out"))
