"""Runs that ended in different places, which are shown apart since no run resembles their mean."""

import attrs

from gdl.learning.result import Result

MOST_SHOWN = 4


def is_split(result: Result) -> bool:
    return len(result.groups) > 1


def as_shown(result: Result) -> Result:
    """Runs that form one group are shown by its policy, which they resemble even where their mean does not."""
    if len(result.groups) == 1 and result.groups[0].policy is not None:
        [group] = result.groups
        return attrs.evolve(result, policy=group.policy, extra={**result.extra, **group.extra})
    return result


def percent(share: float) -> str:
    return "<0.1%" if share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{round(100 * float(share), 1):g}%"


def largest_groups(result: Result) -> dict[str, Result]:
    """The first groups that have a policy, each as a result of its own, under a label that gives its share."""
    kept = ("model", "learner", "episodes", "interrupted", "costs")
    bare = Result(**{name: getattr(result, name) for name in kept})
    return {
        f"group {number}, {percent(group.share)} of runs": attrs.evolve(
            bare, policy=group.policy, start_value=group.start_value
        )
        for number, group in enumerate(result.groups[:MOST_SHOWN], 1)
        if group.policy is not None
    }


def share_left_out(result: Result) -> float:
    """The share of runs that are not in `largest_groups`."""
    return sum(group.share for i, group in enumerate(result.groups) if i >= MOST_SHOWN or group.policy is None)
