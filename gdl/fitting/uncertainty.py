"""What the data say of each coordinate of a peak: whether they fix it, and how closely."""

from __future__ import annotations

from functools import cache
from itertools import combinations

import attrs
import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri, stdtrit

from gdl.fitting.search import NEGLIGIBLE, Peak, Surface, moved
from gdl.model.arrays import Bools, Floats, Ints

_COLLINEAR = 1e-8
"""An eigenvalue of the scores' correlations that is taken for 0."""
_INVOLVED = 1e-3
"""The least part that an option has in a flat direction, if it is to be called flat."""


@attrs.frozen(eq=False)
class Uncertainty:
    """Each array has an entry for each coordinate."""

    idle: Bools
    """Whether it makes no difference to the likelihood."""
    confounded: Bools
    """Whether others can make up for a change in it."""
    errors: Floats
    """Standard errors; NaN where the likelihood is flat, and at an end."""
    intervals: Floats
    """The two ends of a 95% interval; NaN where the likelihood is flat."""


def uncertainty(surface: Surface, peak: Peak, clusters: Ints, at_limit: Bools) -> Uncertainty:
    """`clusters` number each observation's cluster from 0, and `at_limit` marks coordinates that ran to infinity."""
    point = peak.point
    scores = surface.scores(point, surface(point))
    outer = scores @ scores.T
    sizes = np.sqrt(outer.diagonal())
    idle = np.array([size < 1 and _is_idle(surface, peak, axis) for axis, size in enumerate(sizes)], bool)
    active = ~idle & ~at_limit & (sizes > 0)
    at_bound = (point <= surface.low) | (point >= surface.high)
    # A ridge may be level just where it meets a bound, and fall away inside.
    is_ridge = [
        each and _is_ridge(surface, peak, axis) for axis, each in enumerate(_collinear(outer, active) & at_bound)
    ]
    active &= ~at_bound | np.array(is_ridge)
    axes, confounded = np.flatnonzero(active), _collinear(outer, active)

    errors, classical = np.full((2, len(point)), np.nan)
    if len(axes) and clusters.max() > 0:
        information = -_hessian(surface, point, axes, np.minimum(0.01 / sizes[axes], 1e-3))
        by_cluster = np.array([np.bincount(clusters, scores[axis]) for axis in axes], float)
        errors[axes], classical[axes] = _errors(information, outer[np.ix_(axes, axes)], by_cluster)
    errors[confounded] = np.nan
    # A few clusters may agree by luck, so an interval is never narrower than if the model were right.
    normal, student = ndtri(0.975), stdtrit(clusters.max(), 0.975)
    margins = np.outer(np.maximum(student * errors, normal * classical), [1, 1])
    ends = np.flatnonzero(at_bound & ~idle & ~confounded & (clusters.max() > 0))
    for axis in ends.tolist():
        sums = np.bincount(clusters, scores[axis])
        clustering = np.sqrt(sums.var(ddof=1) * len(sums)) / sizes[axis] if sizes[axis] and not at_limit[axis] else 1
        shift = _farthest(surface, peak, axis, max(student * clustering, normal) ** 2 / 2) - point
        # The errors take this coordinate as fixed. Were it inside, the others would move with it.
        margins[axis] = np.nan_to_num(margins[axis])
        margins = np.hypot(margins, np.maximum(np.outer(shift, [-1, 1]), 0))
    return Uncertainty(idle, confounded, errors, point[:, None] + margins * [-1, 1])


def _farthest(surface: Surface, peak: Peak, axis: int, drop: float) -> Floats:
    """The point at which the profile of a coordinate, inward from its end, has dropped so far; or the other end."""
    here, low, high = peak.point.item(axis), surface.low.item(axis), surface.high.item(axis)

    @cache
    def inside(distance: float) -> Peak:
        coordinate = min(here + distance, high) if here <= low else max(here - distance, low)
        return surface.profile(peak, axis, coordinate) if distance else peak

    def excess(distance: float) -> float:
        return peak.height - inside(distance).height - drop

    near, far = 0.0, 0.1
    while excess(far) < 0:
        if far >= high - low:
            return inside(far).point
        near, far = far, min(2 * far, far + 0.5)
    return inside(brentq(excess, near, far, xtol=1e-9, rtol=1e-4)).point


def _collinear(outer: Floats, among: Bools) -> Bools:
    """Which of those coordinates have a part in a direction along which no observation's probability changes."""
    _, flat = _directions(outer[np.ix_(among, among)])
    involved = np.zeros(len(among), bool)
    involved[among] = np.linalg.norm(flat, axis=1) > _INVOLVED
    return involved


def _directions(outer: Floats) -> tuple[Floats, Floats]:
    """The eigenvectors of the scores' correlations, as columns: those that are not flat, and those that are."""
    sizes = np.sqrt(outer.diagonal())
    values, vectors = np.linalg.eigh(outer / np.outer(sizes, sizes))
    return vectors[:, values >= _COLLINEAR], vectors[:, values < _COLLINEAR]


def _is_ridge(surface: Surface, peak: Peak, axis: int) -> bool:
    inside = peak.point[axis] + (0.05 if peak.point[axis] <= surface.low[axis] else -0.05)
    return surface.profile(peak, axis, inside).height >= peak.height - NEGLIGIBLE


def _is_idle(surface: Surface, peak: Peak, axis: int) -> bool:
    others = (moved(peak.point, axis, coordinate) for coordinate in (0.1, 0.5, 0.9))
    return all(abs(surface.height(other) - peak.height) <= NEGLIGIBLE for other in others)


def _hessian(surface: Surface, point: Floats, axes: Ints, sizes: Floats) -> Floats:
    """Along those axes, by central differences of those sizes. Near an end, the centre moves in to make room."""
    steps = np.eye(len(point))[axes] * sizes[:, None]
    room = steps.sum(axis=0)
    centre = np.clip(point, surface.low + room, surface.high - room)
    logs = surface(centre)

    def bend(step: Floats) -> float:
        ahead, behind = (np.clip(centre + each, surface.low, surface.high) for each in (step, -step))
        return float((surface(ahead) + surface(behind) - 2 * logs).sum())

    bends = np.diag([bend(step) for step in steps])
    for i, j in combinations(range(len(axes)), 2):
        bends[i, j] = bends[j, i] = (bend(steps[i] + steps[j]) - bends[i, i] - bends[j, j]) / 2
    return np.asarray(bends / np.outer(sizes, sizes))


def _errors(information: Floats, outer: Floats, by_cluster: Floats) -> tuple[Floats, Floats]:
    """Cluster-robust standard errors, with the factor G / (G − 1) for G clusters, and classical ones.

    The information is inverted only in the directions in which the likelihood is not flat.
    """
    basis = _directions(outer)[0] / np.sqrt(outer.diagonal())[:, None]
    curvature = basis.T @ information @ basis
    if np.linalg.eigvalsh(curvature).min() <= 0:  # too slight for differences, so the scores must tell
        curvature = basis.T @ outer @ basis
    covariance = basis @ np.linalg.solve(curvature, basis.T)
    influence = covariance @ by_cluster
    return np.sqrt(influence.var(axis=1, ddof=1) * influence.shape[1]), np.sqrt(covariance.diagonal())
