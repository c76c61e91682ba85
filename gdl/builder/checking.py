"""The static check: all that can be found wrong without evaluating, reached or not."""

from __future__ import annotations

from collections.abc import Mapping

from gdl.builder import problems
from gdl.builder.resolution import Named, Resolution, names_in, word_of
from gdl.builder.step_checking import KIND_NAMES, StepChecker
from gdl.diagnostics import Diagnostic
from gdl.model import properties
from gdl.model.base import Model
from gdl.model.game import GameTree
from gdl.model.mdp import Mdp
from gdl.model.stochastic import StochasticGame
from gdl.syntax import nodes

KEYWORDS: dict[type, str] = {
    nodes.Players: "players",
    nodes.Start: "start",
    nodes.Discount: "discount",
    nodes.Average: "average",
    nodes.Minimize: "minimize",
    nodes.Horizon: "horizon",
    nodes.Table: "table",
    nodes.TableFile: "table",
    nodes.Terminal: "terminal",
    nodes.Final: "final",
}
ONCE = {"players", "start", "discount", "average", "minimize", "horizon", "final", "table"}


def check_names(file: nodes.File) -> list[Diagnostic]:
    """Every error of names and declarations, in the order of the text."""
    return resolve(file).diagnostics


def resolve(file: nodes.File, settings: Mapping[str, nodes.Expression] | None = None) -> Resolution:
    """Check a file and link its names. `settings` are expressions that stand in for parameters."""
    names = _Checker(file, settings or {}).check()
    names.diagnostics.sort(key=lambda found: found.span.start if found.span else 0)
    return names


def kind_of(file: nodes.File) -> type[Model]:
    """A game with `state` rules is a stochastic game."""
    if file.kind == "mdp":
        return Mdp
    has_states = any(isinstance(each, nodes.Rule) and each.kind == "state" for each in file.declarations)
    return StochasticGame if has_states else GameTree


def definitions_in(declaration: nodes.Declaration) -> list[Named]:
    """The values and functions that a declaration introduces."""
    if isinstance(declaration, nodes.Players):
        return [player.name for player in declaration.players]
    if isinstance(declaration, nodes.Let):
        return [name for name in names_in(declaration.pattern) if name.name != "_"]
    return [declaration.name] if isinstance(declaration, nodes.Param | nodes.Function) else []


class _Checker(StepChecker):
    def __init__(self, file: nodes.File, settings: Mapping[str, nodes.Expression]) -> None:
        super().__init__(file, kind_of(file))
        self.settings = settings
        self.first: dict[str, nodes.Node] = {}

    def check(self) -> Resolution:
        for declaration in self.file.declarations:
            self.collect(declaration)
        self.check_outline()
        for declaration in self.file.declarations:
            self.value(declaration)
        for declaration in self.file.declarations:
            self.body(declaration)
        for branch in self.unlabelled if self.hides else ():
            message = "this branch needs a label: the game hides moves, and players would see its position"
            self.report(problems.MISSING_LABEL, branch, message, "write `label: p -> …`, or make the lottery `hidden`")
        minimizes = "`minimize`" in self.first and self.file.kind == "mdp"
        if minimizes and self.first_reward and not (self.has_cost or self.names.tables):
            message = "this file has `minimize` and a `reward`, but no cost"
            fix = "write `cost` for the amounts to make small; or, to make rewards large, leave out `minimize`"
            self.report(problems.NO_COST, self.first_reward.amount, message, fix)
        return self.names

    def once(self, what: str, node: nodes.Node) -> None:
        if self.first.setdefault(what, node) is not node:
            self.names.report_twice(what, node, self.first[what])

    def collect(self, declaration: nodes.Declaration) -> None:
        for definition in definitions_in(declaration):
            self.once(f"the name `{word_of(definition)}`", definition)
            self.names.declared.setdefault(word_of(definition), definition)
            self.names.define(definition, declaration)
        keyword = KEYWORDS.get(type(declaration))
        if keyword in ONCE:
            self.once(f"`{keyword}`", declaration)
        if keyword in ("discount", "horizon", "final"):
            if self.model is GameTree:
                message = f"`{keyword}` cannot stand in a game without `state` rules"
                self.report(problems.WRONG_KIND, declaration, message, "remove it, or write `state` in place of `node`")
        elif keyword and keyword != "start":
            self.belongs(declaration, f"`{keyword}`", "game" if keyword == "players" else "mdp")
        match declaration:
            case nodes.Rule(kind=kind, name=name):
                self.once(f"the rule `{name.word}`", name)
                self.rules.setdefault(name.word, declaration)
                self.names.define(name, declaration)
                if kind == "state":
                    self.states.setdefault(name.word, declaration)
                if name.word == "end":
                    self.report(problems.RESERVED_RULE, name, "no rule may be named `end`", "choose another name")
            case nodes.Table() | nodes.TableFile():
                self.names.tables.append(declaration)
                if isinstance(declaration, nodes.TableFile):
                    self.names.files[declaration.name] = declaration.span
            case nodes.Policy(name=name):
                self.once(f"the policy `{name.word}`", name)
            case nodes.Terminal(states=states):
                for state in states:
                    if not state.arguments:
                        self.once(f"the terminal state `{state.word}`", state)
            case nodes.Players(players=players):
                self.player_names = dict.fromkeys(player.name.word for player in players)
                self.player_count = None if any(player.count for player in players) else len(players)

    def check_outline(self) -> None:
        def need(keyword: str, example: str) -> None:
            if f"`{keyword}`" not in self.first:
                message = f"{KIND_NAMES[self.file.kind]} needs `{keyword}`"
                self.report(problems.MISSING_DECLARATION, self.file, message, f"add a line such as {example}")

        if self.file.kind == "game":
            need("players", "`players A, B`")
            need("start", "`start A { left -> (1, 0); right -> (0, 1) }`")
            return
        if "`average`" in self.first:
            for other in {"`discount`", "`horizon`"}.intersection(self.first):
                message = f"an MDP has `average` or a {other}, not both"
                self.report(problems.WRONG_KIND, self.first[other], message, "remove one of them")
        elif "`horizon`" not in self.first:
            need("discount", "`discount 0.9`, `horizon 10` or `average`")
        if not self.names.tables:
            need("start", "`start s`, with `state s = choose { … }`, or else a `table { … }`")
        for declaration in self.file.declarations:
            if self.names.tables and isinstance(declaration, nodes.Rule) and declaration.kind == "state":
                message = "an MDP has a `table` or `state` rules, not both"
                self.report(problems.WRONG_KIND, declaration.name, message, "write this state as rows of the table")
            elif not self.names.tables and isinstance(declaration, nodes.Terminal):
                message = "`terminal` goes with a `table`, and this MDP has none"
                self.report(problems.WRONG_KIND, declaration, message, "write a terminal state as `state name = end`")

    def value(self, declaration: nodes.Declaration) -> None:
        """Check a declaration that sees only what is above it."""
        names = self.names
        names.may_read = isinstance(declaration, nodes.Param | nodes.Let)
        match declaration:
            case nodes.Players(players=players):
                self.expressions([player.count for player in players if player.count])
            case nodes.Param(name=name, value=value):
                self.expressions([value, self.settings[name.name]] if name.name in self.settings else [value], True)
            case nodes.Let(value=value):
                names.expression(value, True)
            case nodes.Function(parameters=parameters, body=body):
                names.bind(parameters)
                names.expression(body)
                names.leave(0)
        names.may_read = False
        for definition in definitions_in(declaration):
            names.publish(definition)

    def body(self, declaration: nodes.Declaration) -> None:
        """Check a declaration that sees the whole file."""
        match declaration:
            case nodes.Require(condition=value) | nodes.Discount(value=value) | nodes.Horizon(value=value):
                self.names.expression(value)
            case nodes.Expect(properties=expected):
                known = [name for name, each in properties.BY_NAME.items() if issubclass(self.model, each.of)]
                for name in expected:
                    if name.name not in known:
                        message = f"`{name.name}` is not a property of {self.model.noun}"
                        self.report(problems.UNKNOWN_PROPERTY, name, message, self.names.suggest(name.name, known))
            case nodes.Terminal(states=states):
                self.expressions([argument for state in states for argument in state.arguments], True)
            case nodes.Start():
                declaration.step = self.step(declaration.step, [])
            case nodes.Rule(parameters=parameters):
                self.names.bind(parameters)
                declaration.step = self.step(declaration.step, [])
            case nodes.Policy(block=block) | nodes.Final(block=block):
                self.context = "policy" if isinstance(declaration, nodes.Policy) else "final"
                self.block(declaration, block, [])
                self.context = self.file.kind
        self.names.leave(0)
