import pytest

import gdl

RULE = """import math, random, statistics

import attrs
import numpy as np

import gdl


@attrs.frozen
class Mine(gdl.{base}):
    decay: float = gdl.option(0.5, "")
    limit: float | None = gdl.option(None, "")

    @staticmethod
    def update(actions, chosen, {told}, opt):
        {update}
"""
CHOOSE = """
    @staticmethod
    def choose(actions, run, opt):
        {choose}
"""


@pytest.fixture
def chain_store(examples):
    return gdl.load(examples / "chain_store.game")


@pytest.fixture
def rule_file(tmp_path):
    """Writes a learner from the bodies of its rules, and gives the file's name."""

    def write(update="pass", choose="", base="ActionLearner"):
        told = "reward, next_actions" if base == "MdpLearner" else "payoff"
        text = (RULE + CHOOSE * bool(choose)).format(base=base, told=told, update=update, choose=choose)
        (tmp_path / "mine.py").write_text(text)
        return str(tmp_path / "mine.py")

    return write
