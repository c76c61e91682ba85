"""The learners and models of the folders that gdl 0.1.0 wrote from Python."""

import attrs

import gdl

SCALE = 3


def double(number):
    return 2 * number


@attrs.frozen
class Scaled(gdl.Learner):
    shape: object = abs

    def run(self, model, context):
        return gdl.Result(extra={"score": self.shape(SCALE * len(model.points))})


@attrs.frozen
class Guessing(gdl.Learner):
    def run(self, model, context):
        return gdl.Result(extra={"score": len(gdl.loads("game\nplayers A\nstart (1)").players)})


def sweep(name, folder):
    mdp = gdl.Mdp.from_rows([["a", "a", "stay", 1, 1]], 0.5)
    model, learner = {
        "scaled": (mdp, Scaled(double)),
        "guessing": (gdl.loads("game\nplayers A\nstart A { x -> (1); y -> (2) }"), Guessing),
    }[name]
    return gdl.sweep(model, learner, out=folder / name, seed=1, jobs=1)
