"""A learner, used as a file, that lets tests see and steer what workers do."""

import os
import signal
import time
from pathlib import Path

import attrs
import numpy as np

import gdl


@attrs.frozen
class Probe(gdl.Learner):
    """Logs `n pid` for the model's parameter `n`, and does as files in its folder say."""

    folder: str = gdl.option("", "Where the log and the orders are")
    random = True

    def run(self, model, context):
        n, folder = model.params["n"], Path(self.folder)
        with (folder / "log").open("a") as log:
            log.write(f"{n} {os.getpid()}\n")
        while (folder / f"hold{n}").exists():
            time.sleep(0.02)
        if (folder / f"die{n}").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        if (folder / f"fail{n}").exists():
            raise ValueError("told to fail")
        if (folder / f"stop{n}").exists():
            return gdl.Result(start_value=0, interrupted=True)
        return gdl.Result(start_value=model.payoffs[0], extra={"draw": np.random.default_rng(context.seed).random()})
