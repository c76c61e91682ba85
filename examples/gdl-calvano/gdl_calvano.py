"""The pricing algorithm of Calvano, Calzolari, Denicolò and Pastorello (2020), as a learner."""

import math

import attrs
import numpy as np

import gdl

NOT_REPEATED = gdl.Problem("CALV001", "not-repeated", "The game is not one stage game, repeated without chance.")


@attrs.frozen(kw_only=True)
class Calvano(gdl.MdpLearner):
    """Q-learning that explores less and less, and stops once greedy play has settled."""

    source = "Calvano, Calzolari, Denicolò and Pastorello, Artificial intelligence, algorithmic pricing, and collusion"
    accepts = gdl.StochasticGame

    step: float = gdl.option(0.15, "The step size", above=0, high=1)
    beta: float = gdl.option(4e-6, "At step t, play is random with probability exp(-beta t)", above=0)
    patience: int = gdl.option(100_000, "The steps for which no greedy action may change", low=1)
    max_steps: int = gdl.option(10**7, "Steps after which play starts again from a random state", low=1, high=1e7)

    def check(self, model):
        everyone_moves = (np.diff(model.point_start) == len(model.players)).all()
        if not everyone_moves or len(model.branch_target) > model.row_count:
            message = "it needs a game that never ends, where all the players move in every state and chance in none"
            yield NOT_REPEATED.at(model.span, message, "use `q-learning`")
        yield from super().check(model)

    def settings(self, model):
        return {**super().settings(model), "decay": math.exp(-self.beta)}

    def initial_memory(self, layout):
        return {"value": first_values(layout.model)}

    def initial_run_memory(self, layout):
        """For each state, a firm notes its greedy action, and a value that no other action there exceeds."""
        states = len(layout.model.states)
        by_state = {"greedy": np.zeros(states, np.uint32), "runner_up": np.zeros(states)}
        return {"exploring": 1.0, "quiet": np.int64(0), "now_at": np.int64(0), **by_state}

    @staticmethod
    def choose(actions, run, opt, memory, start, state):
        if run.step == 0:  # nothing is noted yet
            for each in range(len(start) - 1):
                rank(memory[start[each] : start[each + 1]], each, run)
        mark = gdl.uniform(run)
        if mark < run.exploring:
            return min(int(mark / run.exploring * len(actions)), len(actions) - 1)
        return np.int64(run.greedy[state])

    @staticmethod
    def update(actions, chosen, reward, next_actions, opt, run, state, next_state):
        action, greedy = actions[chosen], run.greedy[state]
        action.value += opt.step * (reward + opt.discount * next_actions[run.greedy[next_state]].value - action.value)
        run.quiet += 1
        if (chosen == greedy) != (action.value > run.runner_up[state]):  # only then can the order have changed
            rank(actions, state, run)
            if run.greedy[state] != greedy:
                run.quiet = 0
        run.exploring *= opt.decay
        run.now_at = next_state
        run.done = run.quiet >= opt.patience

    def measure(self, layout, memory, runs):
        ends = zip(memory["value"], runs["now_at"][:, 0], strict=True)
        cycles = [cycle(layout.model, values, state) for values, state in ends]
        return {
            "profit": [layout.model.row_reward[rows].mean() for rows in cycles],
            "cycle_length": [len(rows) for rows in cycles],
        }


def first_values(game):
    """What each action would earn if it were played for ever, against rivals who play at random."""
    nothing_after = np.zeros((len(game.states), len(game.players)))
    return gdl.analysis.q_values(game, game.uniform_policy(), nothing_after) / (1 - game.discount)


def rank(actions, state, run):
    """Of actions that tie, the first is the greedy one."""
    greedy, highest, runner_up = 0, -math.inf, -math.inf
    for position in range(len(actions)):
        value = actions[position].value
        runner_up = max(runner_up, min(highest, value))
        greedy = gdl.select(value > highest, position, greedy)
        highest = max(highest, value)
    run.greedy[state], run.runner_up[state] = greedy, runner_up


def cycle(game, values, state):
    """The joint actions, as rows of the game, that greedy play from a state comes to repeat."""
    played = {}
    while state not in played:
        moves = (values[game.choices(point)].argmax() * game.point_stride[point] for point in game.decisions(state))
        played[state] = game.row_start[state] + sum(moves)
        state = game.branch_target[played[state]]
    return list(played.values())[list(played).index(state) :]
