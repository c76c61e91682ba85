from collections import namedtuple
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from gdl.cli import main

Ran = namedtuple("Ran", "status out err")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parent.parent / "examples"


@pytest.fixture
def cli(capfd):
    """Run a `gdl` command in this process, and give its status, standard output and standard error."""

    def run(*words):
        status = main([str(word) for word in words])
        return Ran(status, *capfd.readouterr())

    return run
