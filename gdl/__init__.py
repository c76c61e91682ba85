"""A language for game trees and Markov decision processes, with learners as plugins.

The public names are listed in `__init__.pyi`. Each is imported on first use, so that a command
pays only for what it touches. That goes for the loader too: the command cannot handle Ctrl-C until this has run.
"""

from functools import cache

from gdl import forks, hooks  # noqa: F401 (`forks` must be loaded before any fork)

hooks.SUPPLIERS |= {
    "Model._repr_html_": "gdl.report.notebook:model_html",
    "GameTree._expected_payoffs": "gdl.analysis:expected_payoffs",
    "GameTree.from_arrays": "gdl.io.simultaneous:from_arrays",
    "GameTree.to_arrays": "gdl.io.simultaneous:to_arrays",
    "Mdp.from_rows": "gdl.io.records:from_records",
    "Mdp.to_rows": "gdl.io.records:to_records",
    "Mdp.from_gymnasium": "gdl.io.records:from_gymnasium",
    "Mdp.from_quantecon": "gdl.io.arrays:from_quantecon",
    "Mdp.to_quantecon": "gdl.io.arrays:to_quantecon",
    "Mdp.from_mdptoolbox": "gdl.io.arrays:from_mdptoolbox",
    "Mdp.to_mdptoolbox": "gdl.io.arrays:to_mdptoolbox",
    "Plays.to_frame": "gdl.io.plays:plays_frame",
    "Plays.save": "gdl.io.plays:write_plays",
    "Result.__repr__": "gdl.report.terminal:result_text",
    "Result._repr_html_": "gdl.report.notebook:result_html",
    "Result.to_string": "gdl.report.terminal:whole_text",
    "Result.to_polars": "gdl.io.results.frames:result_to_polars",
    "Result.to_pandas": "gdl.io.results.frames:result_to_pandas",
    "View.to_polars": "gdl.io.results.frames:view_to_polars",
    "View.to_pandas": "gdl.io.results.frames:view_to_pandas",
    "Beliefs.to_polars": "gdl.io.results.frames:view_to_polars",
    "Beliefs.to_pandas": "gdl.io.results.frames:view_to_pandas",
    "Result.to_dict": "gdl.io.results.saving:result_dict",
    "Result.save": "gdl.report.saving:save_result",
}


@cache
def _loader():
    import lazy_loader

    return lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name):
    find, _, names = _loader()
    return names if name == "__all__" else find(name)


def __dir__():
    return __getattr__("__all__")
