"""The static check of steps, their branches and patterns. `checking` does the declarations that hold them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from gdl.builder import problems
from gdl.builder.limits import Recursive
from gdl.builder.operations import PARAMETERS
from gdl.builder.resolution import Resolution, names_in, word_of
from gdl.model.base import Model
from gdl.model.game import GameTree
from gdl.model.stochastic import StochasticGame
from gdl.syntax import nodes
from gdl.syntax.literals import NUMERAL
from gdl.syntax.parentheses import as_step
from gdl.text import counted

MoveNode = nodes.Decision | nodes.Together | nodes.Choose | nodes.Chance
Cases = nodes.Policy | nodes.Final
"""What has patterns for its labels."""
KIND_NAMES = {"game": "a game", "mdp": "an MDP", "policy": "a policy", "final": "`final`"}
ALLOWED_STEPS = {
    "policy": "a policy's step ends in an action, through `if`, `let` and `chance`, as in `let a = 5 - n; a`",
    "final": "a step of `final` only pays and ends, as in `reward 3 * s then end`",
}


def is_rest(probability: nodes.Expression | None) -> bool:
    return isinstance(probability, nodes.Name) and probability.name == "_"


class StepChecker(Recursive):
    def __init__(self, file: nodes.File, model: type[Model]) -> None:
        self.file, self.model = file, model
        self.names = Resolution()
        self.report = self.names.report
        self.rules: dict[str, nodes.Rule] = {}
        self.states: dict[str, nodes.Rule] = {}
        self.context: str = file.kind
        self.player_count: int | None = None
        self.player_names: dict[str, None] = {}
        self.hides = False
        self.unlabelled: list[nodes.Branch] = []
        self.first_reward: nodes.Reward | None = None
        self.has_cost = False

    def belongs(self, node: nodes.Node, what: str, kind: str, fix: str = "") -> None:
        if self.context != kind:
            fix = ALLOWED_STEPS.get(self.context) or fix or f"remove it, or begin the file with `{kind}`"
            self.report(problems.WRONG_KIND, node, f"{what} cannot stand in {KIND_NAMES[self.context]}", fix)

    def conceals(self, node: nodes.Node, what: str) -> None:
        """Something that is about what players see."""
        if self.model is StochasticGame:
            message = f"{what} cannot stand in a game with `state` rules, where everyone sees the state and only that"
            fix = "use `together` for moves made at once; for private information, write `node` in place of `state`"
            self.report(problems.WRONG_KIND, node, message, fix)

    def expressions(self, expressions: Iterable[nodes.Expression] | None, may_be_words: bool = False) -> None:
        for expression in expressions or ():
            self.names.expression(expression, may_be_words)

    def players(self, expressions: Iterable[nodes.Expression] | None) -> None:
        for expression in expressions or ():
            self.names.player(expression, self.player_names)

    def step(self, step: nodes.Step, variables: list[nodes.Name]) -> nodes.Step:
        """Check a step, and give the one to put in its place: `(end)` is parsed as a payoff.

        `variables` are those that may stand as bare labels.
        """
        if isinstance(step, nodes.Pay):
            step = as_step(step, self.leads_on)
        match step:
            case nodes.Pay():
                self.pay(step)
                self.has_cost = self.has_cost or step.amounts != (nodes.Constant(step.span, 0),)
            case nodes.Pick():
                self.pick(step)
            case nodes.Decision() | nodes.Together() | nodes.Choose() | nodes.Chance():
                self.move(step, variables)
            case nodes.Goto(target=target) if self.context == "policy":
                self.label(target, variables)
            case nodes.Goto() if self.context == "final":
                self.belongs(step, "a state or node", "mdp")
            case nodes.Goto(target=target):
                self.expressions(target.arguments, True)
                self.rule(target, "node" if self.model is GameTree else "node or state", self.rules)
            case nodes.Reward() | nodes.Cost():
                self.pay(step.amount)
                if isinstance(step, nodes.Cost):
                    self.has_cost = True
                else:
                    self.first_reward = self.first_reward or step
                step.step = self.deeper(self.step, step.step, variables)
            case nodes.If():
                self.names.expression(step.condition)
                step.then = self.deeper(self.step, step.then, variables)
                step.otherwise = self.deeper(self.step, step.otherwise, variables)
            case nodes.LetStep():
                self.names.expression(step.value, True)
                entered = self.names.enter()
                named = self.let(step.pattern)
                step.step = self.deeper(self.step, step.step, variables + named)
                self.names.leave(entered)
            case nodes.Show():
                self.belongs(step, "`show`", "game")
                self.conceals(step, "`show`")
                self.label(step.label, [])
                self.players(step.seen_by)
                step.step = self.deeper(self.step, step.step, variables)
        return step

    def let(self, pattern: nodes.Pattern) -> list[nodes.Name]:
        """Bind its names, and give those that may stand as bare labels: a policy names a computed action so."""
        names = names_in(pattern)
        self.names.bind(names)
        return names if self.context == "policy" else []

    def leads_on(self, use: nodes.Name | nodes.Call) -> bool:
        """Whether a name in parentheses is `end`, a rule or an action. Its meaning as a value comes first."""
        if self.context == "policy":
            return True
        if isinstance(use, nodes.Name):
            return not self.names.visible(use.name) and (use.name == "end" or use.name in self.rules)
        word = use.function.name
        return word in self.rules and word not in PARAMETERS and not self.names.function(word)

    def pay(self, pay: nodes.Pay) -> None:
        self.expressions(pay.amounts)
        self.players(pay.players)
        wanted = 1 if self.file.kind == "mdp" else self.player_count
        if self.context == "policy":
            self.belongs(pay, "a reward", "mdp")
        elif pay.players and self.file.kind == "mdp":
            self.belongs(pay, "a payoff by player", "game", "write one amount, as in `(3)`")
        elif pay.players:
            return
        elif wanted and len(pay.amounts) != wanted and (len(pay.amounts) > 1 or self.is_number(pay.amounts[0])):
            message = f"this pays {counted(len(pay.amounts), 'amount')}, but there must be {wanted}"
            fix = "give one amount for each player" if self.file.kind == "game" else "an MDP's reward is one number"
            self.report(problems.PAYOFF_COUNT, pay, message, fix)

    @staticmethod
    def is_number(expression: nodes.Expression) -> bool:
        return isinstance(expression, nodes.Constant | nodes.Unary)

    def rule(self, use: nodes.Label, noun: str, rules: Mapping[str, nodes.Rule]) -> None:
        word = use.word
        if rule := rules.get(word):
            self.names.refer(use, rule.name)
            self.names.check_count(use, word, len(use.arguments), map(word_of, rule.parameters))
        elif self.names.tables:
            return
        elif word in self.player_names and not NUMERAL.fullmatch(word):
            fix = f"give the decision its branches, as in `{word} {{ left -> …; right -> … }}`"
            self.report(problems.UNDEFINED_RULE, use, f"`{word}` is a player, not a node", fix)
        elif self.context != "policy" and (NUMERAL.fullmatch(word) or (use.bare and self.names.visible(word))):
            fix = f"to pay that amount, write `({use.span.text})`"
            self.report(problems.BARE_PAYOFF, use, f"there is no {noun} named `{word}`", fix)
        else:
            fix = self.names.suggest(word, rules) or f"declare it, as in `{noun.split()[-1]} {word} = …`"
            self.report(problems.UNDEFINED_RULE, use, f"there is no {noun} named `{word}`", fix)

    def move(self, move: MoveNode, variables: list[nodes.Name]) -> None:
        if isinstance(move, nodes.Choose):
            self.belongs(move, "`choose`", "mdp", "name the player who decides, as in `A { … }`")
        else:
            self.audience(move)
        if isinstance(move, nodes.Decision):
            self.belongs(move, "a player's decision", "game", "write `choose { … }`")
            self.players([move.player] if self.context == "game" else [])
            self.expressions(move.knows, True)
            if move.knows is not None:
                self.conceals(move, "`knows`")
        elif isinstance(move, nodes.Together):
            self.belongs(move, "`together`", "game", "write `choose { … }`")
            self.players(move.players if self.context == "game" else [])
        elif isinstance(move, nodes.Chance) and move.seen_by is not None:
            self.belongs(move, "a lottery that is `hidden` or `seen by`", "game", "remove those words")
        if not move.block:
            self.report(problems.NO_BRANCH, move, "this move has no branch", "add one, as in `label -> end`")
        self.deeper(self.block, move, move.block, variables if self.context == "policy" else [])

    def audience(self, move: nodes.Decision | nodes.Together | nodes.Chance | nodes.Pick) -> None:
        self.players(move.seen_by)
        if move.seen_by is not None:
            self.hides = self.model is not StochasticGame
            self.conceals(move, "`seen by`" if move.seen_by else "`hidden`")

    def pick(self, pick: nodes.Pick) -> None:
        self.belongs(pick, "`together`", "game", "write `choose { … }`")
        self.players(pick.players if self.context == "game" else [])
        self.audience(pick)
        self.names.expression(pick.labels)
        entered = self.names.enter()
        self.names.bind(names_in(pick.pattern))
        pick.step = self.deeper(self.step, pick.step, [])
        self.names.leave(entered)

    def block(self, move: MoveNode | Cases, block: nodes.Block, variables: list[nodes.Name]) -> None:
        entered = self.names.enter()
        for item in block:
            if isinstance(item, nodes.Branch):
                self.branch(move, item, variables)
                if item.probability and is_rest(item.probability) and item is not block[-1]:
                    message = "only the last probability can be `_`"
                    self.report(problems.MISPLACED_REST, item, message, "move this branch to the end")
            elif isinstance(item, nodes.For):
                outside = self.names.enter()
                self.deeper(self.block, move, item.block, variables + self.names.loops(item.loops, item.condition))
                self.names.leave(outside)
            elif isinstance(item, nodes.When):
                self.names.expression(item.condition)
                self.deeper(self.block, move, item.block, variables)
            else:
                self.names.expression(item.value, True)
                variables = variables + self.let(item.pattern)
        self.names.leave(entered)

    def branch(self, move: MoveNode | Cases, branch: nodes.Branch, variables: list[nodes.Name]) -> None:
        entered = self.names.enter()
        wanted = len(move.players) if isinstance(move, nodes.Together) else 1
        if isinstance(move, nodes.Chance) and not branch.labels:
            if self.context == "game" and move.seen_by != ():
                self.unlabelled.append(branch)
        elif len(branch.labels) != wanted and not branch.who:
            message = f"this branch has {counted(len(branch.labels), 'label')}, but needs {wanted}"
            fix = "give one for each player who moves" if wanted > 1 else "write a branch for each label"
            self.report(problems.LABEL_COUNT, branch, message, fix)
        if branch.who and not self.player_names:
            message = "this names a player before the state, and an MDP has no players"
            self.report(problems.LABEL_COUNT, branch, message, "write a branch for each state")
        elif branch.who and not is_rest(branch.who):
            self.players([branch.who])
        for label in branch.labels:
            if isinstance(move, Cases):
                self.pattern_head(label, variables, may_be_player=self.context == "policy" and not branch.who)
                variables = variables + self.pattern_arguments(label)
            else:
                self.label(label, variables)
        if branch.probability and not is_rest(branch.probability):
            self.names.expression(branch.probability)
        branch.step = self.step(branch.step, variables)
        self.names.leave(entered)

    def label(self, label: nodes.Label, variables: list[nodes.Name]) -> None:
        self.expressions(label.arguments, True)
        word = label.word
        local = self.names.visible(word) if label.bare and not label.arguments else None
        if local is None or self.names.declaration(local):
            return
        self.names.refer(label, local)
        if not any(variable is local for variable in variables):
            message = f"the label `{word}` is also a variable, so it could mean the word or the value"
            fix = f'write `"{word}"` for the word, or `word({word})` to show the value'
            self.report(problems.AMBIGUOUS_LABEL, label, message, fix)

    def pattern_head(self, label: nodes.Label, variables: list[nodes.Name], may_be_player: bool) -> None:
        word = label.word
        if not label.arguments:
            self.label(label, variables)
            if self.names.definition(label) or (label.bare and word == "_"):
                return
            if may_be_player and word in self.player_names:
                self.names.refer(label, self.names.declared[word])
                return
            if self.player_names and not label.bare and word not in self.rules:
                return  # a printed name, which only the built game can tell
        noun, rules = ("node", self.rules) if self.model is GameTree else ("state", self.states)
        if word in rules or not (self.player_names and may_be_player):
            self.rule(label, noun, rules)
            return
        fix = self.names.suggest(word, [*self.player_names, *rules])
        self.report(problems.UNDEFINED_RULE, label, f"there is no player or {noun} named `{word}`", fix)

    def pattern_arguments(self, label: nodes.Label) -> list[nodes.Name]:
        """Bind and return the variables of a pattern. A player's name stands for that player."""
        binders: list[nodes.Name] = []
        pending = list(label.arguments[::-1])
        while pending:
            part = pending.pop()
            known = self.names.visible(part.name) if isinstance(part, nodes.Name) else None
            if isinstance(part, nodes.List):
                pending += part.items[::-1]
            elif isinstance(part, nodes.Name) and not known:
                binders.append(part)
            else:
                self.names.expression(part)
            if known and self.names.declaration(known) and word_of(known) not in self.player_names:
                word = word_of(known)
                message = f"this would bind `{word}`, the name of a constant, and so match any value"
                fix = f"bind another name and compare it: `{label.word}(x) -> if x == {word} then … else …`"
                self.report(problems.BINDS_CONSTANT, part, message, fix)
        self.names.bind(binders)
        return binders
