"""Writing a stochastic game as a `.game` text, with a rule for each state."""

from collections.abc import Iterator
from itertools import product

from gdl import analysis
from gdl.io.problems import NOT_CARRIED
from gdl.io.settings import unused_name
from gdl.io.writing import (
    INDENT,
    Warn,
    Writers,
    heading,
    objective_lines,
    policy_lines,
    write_lottery,
    write_name,
    write_payoffs,
)
from gdl.model.stochastic import StochasticGame
from gdl.syntax.literals import write_label
from gdl.text import counted

END = "end"


def write_states(game: StochasticGame, warn: Warn) -> str:
    if lost := int((~analysis.reachable(analysis.joint_mdp(game))).sum()):
        message = f"a .game file keeps the {counted(lost, 'state')} that play never reaches, but its model does not"
        warn(NOT_CARRIED.at(None, message))
    writer = _Writer(game)
    lines = [heading("game", game.title), f"players {', '.join(writer.players)}", *objective_lines(game.objective)]
    lines.append(f"start {write_lottery([writer.targets[s] for s in game.start_state], game.start_probability)}")
    if game.objective.is_finite and game.is_terminal.any():
        lines.append("# Any state first reached at the horizon ends play, so do not raise the horizon.")
    for state, name in enumerate(writer.targets[: len(game.states)]):
        if name != END:
            lines += ["", f"state {name} = {writer.rule(state)}"]
    for lottery, name in enumerate(writer.targets[len(game.states) :]):
        lines += ["", f"node {name} = {writer.step(game.row_count + lottery)}"]
    lines += writer.final_lines()
    decisions = zip(game.point_player.tolist(), game.point_state.tolist(), strict=True)
    lines += policy_lines(game, [f"{writer.players[player]}, {writer.targets[state]}" for player, state in decisions])
    return "\n".join(lines) + "\n"


class _Writer:
    def __init__(self, game: StochasticGame) -> None:
        self.game, self.players = game, list(map(write_label, game.players))
        self.labels = list(map(write_name, game.labels))
        self.rewards = write_payoffs(game.branch_reward)
        final = game.objective.final_values if game.objective.has_final_values else None
        self.final = {} if final is None else {s: text for s, text in enumerate(write_payoffs(final)) if final[s].any()}
        taken = {*game.states, *game.players}
        named = zip(game.states, game.is_terminal, strict=True)
        self.targets = [END if name == END and ends else write_label(name) for name, ends in named]
        """How a step names each state, and then each shared lottery."""
        self.targets += [unused_name(f"lottery{number + 1}", taken) for number in range(game.shared_lotteries)]

    def rule(self, state: int) -> str:
        game, rows = self.game, self.game.rows(state)
        if not rows:
            return self.final.get(state, END)
        if not (decisions := game.decisions(state)):
            step = self.step(rows[0])
            return self.rewards[game.branch_start[rows[0]]] if step == END else step  # it is not terminal
        movers = ", ".join(self.players[game.point_player[point]] for point in decisions)
        offered = ([self.labels[game.choice_label[choice]] for choice in game.choices(point)] for point in decisions)
        joint = zip(product(*offered), rows, strict=True)
        branches = "".join(f"{INDENT}{', '.join(actions)} -> {self.step(row)}\n" for actions, row in joint)
        return f"{'together ' * (len(decisions) > 1)}{movers} {{\n{branches}}}"

    def step(self, row: int) -> str:
        first, last = self.game.branch_start[row : row + 2]
        return write_lottery(list(map(self._branch, range(first, last))), self.game.branch_probability[first:last])

    def _branch(self, branch: int) -> str:
        target = self.targets[int(self.game.branch_target[branch])]
        if not self.game.branch_reward[branch].any():
            return target
        return self.rewards[branch] if target == END else f"reward {self.rewards[branch]} then {target}"

    def final_lines(self) -> Iterator[str]:
        """A state that only pays needs no entry, since that is its final value."""
        listed = [state for state in self.final if self.rule(state) != self.final[state]]
        if listed:
            yield from ["", "final {", *(f"{INDENT}{self.targets[s]} -> {self.final[s]}" for s in listed), "}"]


WRITERS: Writers = {".game": write_states}
