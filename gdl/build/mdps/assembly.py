"""The `Mdp` of a program."""

from gdl.build.program import Program
from gdl.diagnostics import Source
from gdl.model.mdp import Mdp


def build_mdp(program: Program, table: Source | None) -> Mdp:
    raise NotImplementedError
