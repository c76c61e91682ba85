"""Words for a result's keys, as an axis shows them."""

from collections.abc import Mapping

from gdl.learning.result import Result
from gdl.report.terminal import heading

_TITLES = {
    "nash_conv": "gain from deviating (NashConv)",
    "spe_path_probability": "probability of the subgame-perfect path",
    "optimality_gap": "distance from the optimal value",
    "episode_return": "return of an episode",
    "episode_steps": "steps in an episode",
    "rms_error": "root mean square error",
    "frequency": "frequency of play",
    "looping": "share of runs that never end",
}
"""For the measures that the core takes. A learner gives its own in `titles`."""


def spaced(key: str) -> str:
    """What comes in brackets after a key is a user's name, and stays as it is."""
    key, bracket, names = key.partition("[")
    return key.replace("_", " ") + bracket + names


def title_of(result: Result, key: str) -> str:
    if key == "start_value":
        return heading(result, "start value", key)
    titles = {**_TITLES, **result.titles}
    return result.worded(titles.get(key) or spaced(key), key)


def column_titles(result: Result) -> dict[str, str]:
    """By the names that a sweep's columns have."""
    keys = ["start_value", *result.metrics, *(key for key in result.extra if key in result.titles)]
    titles = {result.worded(key, key): title_of(result, key) for key in keys}
    start = result.worded("start_value", "start_value")
    players = result.model.players if result.model else ()
    return titles | {f"{start}_{player}": f"{titles[start]} of {player}" for player in players}


def column_title(titles: Mapping[str, str], column: str) -> str:
    return titles.get(column) or _TITLES.get(column) or spaced(column)
