"""`evaluate`"""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

import gdl
from gdl_equilibrium.cutting import Room, brief, first_rows
from gdl_equilibrium.markov import evaluation, results
from gdl_equilibrium.preferences import Array
from gdl_equilibrium.wording import FAILURES, mixture_text

_NEGLIGIBLE = 1e-9


@attrs.frozen
class Evaluate(gdl.Learner):
    """What a policy that you wrote pays, whether it is an equilibrium, and if not, who deviates where."""

    accepts = gdl.Game
    criteria = ("discounted", "total", "horizon", "final")
    source = "Fudenberg and Tirole (1991), Game Theory"
    exact = True

    policy: Any = gdl.option(None, "The name of a `policy` in the file, if it has several, or `uniform`")
    tolerance: float = gdl.option(0, "A gain up to this, in the game's payoffs, does not count", low=0)

    def check(self, game: gdl.Game) -> Iterator[gdl.Diagnostic]:
        if isinstance(game, gdl.StochasticGame):
            yield from results.refusals(game)
        if self.policy is None and len(game.policies) != 1:
            names = ", ".join(game.policies)
            fix = f"give -o policy=NAME, one of {names}" if names else "write a `policy`, or give -o policy=uniform"
            message = "it is not clear which policy to check" if names else "the game has no policy to check"
            yield gdl.analysis.BAD_POLICY.at(game.span, message, fix)

    def run(self, game: gdl.GameTree | gdl.StochasticGame, context: gdl.Context) -> gdl.Result:
        policy = gdl.analysis.read_policy(game, next(iter(game.policies)) if self.policy is None else self.policy)
        if not game.is_exact:  # thirds written as 0.333333 should lose no payoff
            policy /= np.bincount(game.choice_point, policy)[game.choice_point]
        if isinstance(game, gdl.StochasticGame):
            return evaluation.evaluate(game, policy, self.tolerance, context)
        outcomes = _outcomes(game, policy)
        result = gdl.Result(
            policy=gdl.ByChoice(game, policy),
            start_value=gdl.analysis.expected_payoffs(game, policy),
            extra={"outcomes": outcomes},
            tables=[brief(_outcome_table, outcomes)],
        )
        if witness := gdl.properties.perfect_recall.witness(game):
            return attrs.evolve(result, notes=[f"Best responses need perfect recall, but {witness.text}."])
        verdict = gdl.analysis.check_equilibrium(game, policy, tolerance=self._tolerances(game))
        return _judged(result, game, policy, verdict)

    def _tolerances(self, game: gdl.GameTree) -> list[float] | float:
        """In floats, probabilities are rounded too. The least step in payoffs is a scale that no penalty inflates."""
        if game.is_exact:
            return self.tolerance
        steps = [np.diff(np.unique(own)) for own in game.payoffs[game.ends].T]
        return [max(self.tolerance, _NEGLIGIBLE * own.min()) if len(own) else self.tolerance for own in steps]


def _outcomes(game: gdl.GameTree, policy: Array) -> list[dict[str, Any]]:
    """The plays that may happen, the likeliest first."""
    reach = gdl.analysis.node_reach(game, policy)
    ends = game.ends[reach[game.ends] > 0]
    ends = ends[np.argsort(-reach[ends], kind="stable")]
    rows = zip(ends.tolist(), reach[ends].tolist(), game.payoffs[ends].tolist(), strict=True)
    return [{"play": game.play(end), "probability": p, "payoffs": payoffs} for end, p, payoffs in rows]


def _outcome_table(outcomes: list[dict[str, Any]], room: Room) -> gdl.Table:
    rows = [[room.some(each["play"], ", "), each["probability"], each["payoffs"]] for each in outcomes[: room.rows]]
    return first_rows(["play", "probability", "payoffs"], rows, "Outcomes", len(outcomes))


def _gains_table(game: gdl.GameTree, policy: Array, verdict: gdl.analysis.Verdict, room: Room) -> gdl.Table:
    rows = []
    for name, gain, response in zip(game.players, verdict.gains, verdict.best_responses, strict=True):
        changed = np.flatnonzero((response == 1) & (policy != 1))
        first = changed[: room.items(room.rows)]
        words = [f"{game.infosets[game.choice_point[each]]}: {game.action_name(each)}" for each in first]
        rows.append([name, gain, room.some(words, total=len(changed)) or "nothing"])
    return gdl.Table(["player", "gain", "a best response changes"], rows)


def _judged(result: gdl.Result, game: gdl.GameTree, policy: Array, verdict: gdl.analysis.Verdict) -> gdl.Result:
    gains = verdict.gains
    responses = {
        name: gdl.ByChoice(game, verdict.best_responses[player], np.flatnonzero(game.infoset_player == player))
        for player, name in enumerate(game.players)
    }
    found = {kind: getattr(verdict, kind) for kind in FAILURES}
    deviations = {kind: _entry(game, deviation) for kind, deviation in found.items() if deviation}
    extra = {
        **{kind: deviation is None for kind, deviation in found.items()},
        "gains": gains.tolist(),
        "deviations": deviations,
        "best_responses": responses,
        **result.extra,
    }
    shows_beliefs = verdict.beliefs is not None and not gdl.properties.perfect_information.holds(game)
    return attrs.evolve(
        result,
        extra=extra,
        beliefs=gdl.Beliefs(game, np.asarray(verdict.beliefs)) if shows_beliefs else None,
        metrics={"nash_conv": {"mean": gains.sum()}},
        tables=[*result.tables, brief(_gains_table, game, policy, verdict)] if verdict.nash else result.tables,
        notes=_verdict_in_words(deviations),
    )


def _entry(game: gdl.GameTree, deviation: gdl.analysis.Deviation) -> dict[str, Any]:
    number: Any = (lambda share: share) if game.is_exact else float
    return {
        "player": game.players[game.infoset_player[deviation.infoset]],
        "infoset": game.infosets[deviation.infoset],
        "better": {game.action_name(choice): number(share) for choice, share in deviation.better.items()},
        "gain": deviation.gain,
        "reason": _reason(game, deviation),
    }


def _reason(game: gdl.GameTree, deviation: gdl.analysis.Deviation) -> str:
    player, gain = game.players[game.infoset_player[deviation.infoset]], deviation.gain
    better = mixture_text({f"`{game.action_name(choice)}`": share for choice, share in deviation.better.items()})
    where = f"At `{game.infosets[deviation.infoset]}`"
    later = f", with {player}'s best play afterwards" if _moves_again(game, deviation.infoset) else ""
    if deviation.worse is None and np.count_nonzero(game.node_infoset == deviation.infoset) == 1:
        return f"{where}, which play does not reach, {better} pays {player} {gdl.show_number(gain)} more{later}."
    if deviation.worse is None:
        return (
            f"{where}, which play does not reach, no belief justifies {player}'s plan: whatever has happened, "
            f"{better} pays at least {gdl.show_number(gain)} more{later}."
        )
    worth = deviation.worth
    digits = next((n for n in range(6, 17) if gdl.show_number(worth, n) != gdl.show_number(worth + gain, n)), 17)
    more, less = gdl.show_number(worth + gain, digits), gdl.show_number(worth, digits)
    worse = game.action_name(deviation.worse)
    return f"{where}, {player} plays `{worse}` and expects {less}, but {better} gives {more}{later}."


def _moves_again(game: gdl.GameTree, infoset: int) -> bool:
    return bool(np.isin(gdl.analysis.sequence_form(game).set_sequence, game.choices(infoset)).any())


def _verdict_in_words(deviations: dict[str, dict[str, Any]]) -> list[str]:
    """Each kind implies those before it, so the first failure is the whole story."""
    if not deviations:
        return ["This is a Nash equilibrium, subgame perfect and perfect Bayesian."]
    kind, deviation = next(iter(deviations.items()))
    return [FAILURES[kind], deviation["reason"]]
