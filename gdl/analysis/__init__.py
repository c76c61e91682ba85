"""The mathematics that any learner may use: `games` for trees, `mdps` for decision problems, and `stochastic`."""

import lazy_loader

# The names are listed in `__init__.pyi`, and each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
