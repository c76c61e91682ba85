"""Random games and MDPs that gdl should accept."""

from typing import NamedTuple

from tests.builder.naive.expressions import Expressions, between, binary, constant, modulo, name

END = ("end",)
PLAYERS = ["A", "B", "C"]


class Program(NamedTuple):
    """An MDP has no players."""

    players: list
    definitions: list
    start: tuple
    rules: dict
    policy: list = ()


def branch(label, step, probability=None):
    return "branch", [label], probability, step


def pay(amount):
    return "pay", None, [amount]


def fan(width, call):
    """A lottery with a branch for each `i`, which makes that many distinct calls at one depth."""
    drawn = branch(("draw", [name("i")]), ("goto", call))
    return "uniform", None, [("for", [("i", between(0, width - 1))], None, [drawn])]


class Programs(Expressions):
    """`depth` is that of the expressions. Functions called `then` make a step from a scope."""

    def __init__(self, seed, depth):
        super().__init__(seed)
        self.depth = depth
        self.top, self.constants = self.definitions(min(depth, 2))

    def value(self, kind, scope):
        return self.of(kind, scope, self.depth)

    def preamble(self, scope, then, reward=None):
        """A step that may come after some `let`s, `if`s and rewards."""
        roll = self.rng.random()
        if roll < 0.25:
            pattern, value, inner = self.binding(scope, self.depth)
            return "let", pattern, value, self.preamble(inner, then, reward)
        if roll < 0.4:
            return "if", self.value("bool", scope), then(scope), self.preamble(scope, then, reward)
        if roll < 0.6 and reward:
            return "reward", reward(scope), self.preamble(scope, then, reward)
        return then(scope)

    def entries(self, scope, make_branch, word="m", counters=()):
        """Entries that may offer nothing. The variables of the loops around a branch keep its labels apart."""
        made = []
        if self.rng.random() < 0.4:
            pattern, value, scope = self.binding(scope, self.depth, counters)
            made.append(("let", pattern, value))
        roll = self.rng.random()
        if roll < 0.5 and len(counters) < 2:
            loops = []
            for _ in range(self.rng.randint(1, 2 - len(counters))):
                items = self.distinct_items(scope)
                counter, scope = self.pattern("int", scope, counters)
                loops.append((counter, items))
                counters = (*counters, counter)
            condition = self.value("bool", scope) if roll < 0.2 else None
            return [*made, ("for", loops, condition, self.entries(scope, make_branch, word, counters))]
        if roll > 0.8:
            return [*made, ("when", self.value("bool", scope), self.entries(scope, make_branch, word, counters))]
        return [*made, make_branch((word, list(map(name, counters))), scope)]

    def distinct_items(self, scope):
        """At most two."""
        if self.rng.random() < 0.5:
            return "range", modulo(self.value("int", scope), 2), constant(1), None
        item, inner = self.pattern("int", scope)
        return "each", name(item), [(item, between(1, 2))], self.value("bool", inner)

    def block(self, scope, then, last="stay"):
        """Never empty. The sure branch comes first, so that no `let` of the others can reach it."""
        return [branch((last, []), then(scope)), *self.entries(scope, lambda label, inner: branch(label, then(inner)))]

    def lottery(self, scope, then, audience=None):
        if self.rng.random() < 0.4:
            return "uniform", audience, self.block(scope, then)

        def outcome(label, inner):
            return branch(label, then(inner), binary(modulo(self.value("int", inner), 3), "/", constant(9)))

        # What is bound inside the `if` must be gone again after it.
        some = ("when", constant(True), self.entries(scope, outcome))
        return "chance", audience, [some, branch(("rest", []), then(scope), "_")]

    def parameters(self):
        """Those of a rule that takes a whole number and one other value."""
        first, second = self.rng.sample(["a", "b", "x", "y"], 2)
        return {first: "int", second: self.rng.choice(["int", "int", "number", "pair", "bool", "word"])}

    def call(self, rule, parameters, scope):
        return "goto", (rule, [self.value(kind, scope) for kind in parameters.values()])


class Games(Programs):
    """With `secrets`, moves may be unseen. A player then always has the same labels, so that every set is valid."""

    def __init__(self, seed, depth, *, secrets):
        super().__init__(seed, depth)
        self.secrets = secrets

    def program(self, stages, width=1):
        rules, then = {}, self.ending
        for stage in reversed(range(stages)):
            parameters = self.parameters()
            step = self.preamble(self.constants | parameters, lambda scope, then=then: self.move(scope, then), self.pay)
            rules[f"n{stage}"] = "node", list(parameters), step
            then = self.calling(f"n{stage}", parameters)
        second = self.value(list(parameters.values())[1], self.constants | {"i": "int"})
        kind, _, draws = fan(width, ("n0", [name("i"), second]))
        return Program(PLAYERS, self.top, (kind, self.audience(), draws), rules)

    def calling(self, rule, parameters):
        return lambda scope: self.preamble(scope, lambda inner: self.call(rule, parameters, inner), self.pay)

    def pay(self, scope):
        if self.rng.random() < 0.5:
            return "pay", self.rng.sample(PLAYERS, 1), [self.value("number", scope)]
        return "pay", None, [self.value(kind, scope) for kind in ("int", "number", "int")]

    def ending(self, scope):
        return self.preamble(scope, lambda inner: self.pay(inner) if self.rng.random() < 0.9 else END, self.pay)

    def audience(self):
        if not self.secrets or self.rng.random() < 0.25:
            return None
        return self.rng.sample(PLAYERS, self.rng.randrange(3))

    def move(self, scope, then):
        roll = self.rng.random()
        if roll < 0.2:
            shown = "news", [modulo(self.value("int", scope), 2)]
            return "show", shown, self.audience() or None, self.move(scope, then)
        if roll < 0.4:
            return self.lottery(scope, then, self.audience())
        if roll < 0.6 or self.secrets:
            movers = self.rng.sample(PLAYERS, 2 if roll < 0.6 else 1)
            counters = self.rng.sample(["a", "c", "z"], len(movers))
            labels = [("go", [name(each)]) for each in counters]
            step = then(scope | dict.fromkeys(counters, "int"))
            loops = [(each, between(0, 1)) for each in counters]
            return "move", movers, self.audience(), [("for", loops, None, [("branch", labels, None, step)])]
        return "move", self.rng.sample(PLAYERS, 1), None, self.block(scope, then)


class Mdps(Programs):
    """The states are `s(i, j)` for `i` below `width`, and `t([i, j])`. Nodes stand between them."""

    def __init__(self, seed, depth, width):
        super().__init__(seed, depth)
        self.width = width
        self.nodes = {}

    def program(self):
        rules = {}
        for node in ("n0", "n1"):
            parameters = self.parameters()
            rules[node] = "node", list(parameters), self.outcome(self.constants | parameters)
            self.nodes[node] = parameters
        rules["s"] = "state", ["x", "y"], self.state(self.constants | {"x": "int", "y": "int"})
        rules["t"] = "state", ["z"], self.state(self.constants | {"z": "pair"})
        start = fan(self.width, ("s", [name("i"), modulo(name("i"), 2)]))
        return Program([], self.top, start, rules, self.policy())

    def pay(self, scope):
        return pay(self.value(self.rng.choice(["int", "number"]), scope))

    def state(self, scope):
        step = self.preamble(scope, self.decision, self.pay)
        return ("if", self.value("bool", scope), step, END) if self.rng.random() < 0.2 else step

    def decision(self, scope):
        return "choose", [
            ("for", [("c", between(0, 1))], None, [branch(("go", [name("c")]), self.goal(scope | {"c": "int"}))]),
            *self.block(scope, self.outcome),
        ]

    def outcome(self, scope):
        def luck(inner):
            return self.lottery(inner, self.goal) if self.rng.random() < 0.4 else self.goal(inner)

        return self.preamble(scope, luck, self.pay)

    def goal(self, scope):
        roll = self.rng.random()
        if roll < 0.15:
            return self.rng.choice([END, self.pay(scope)])
        if roll < 0.45 and self.nodes:
            return self.call(*self.rng.choice(list(self.nodes.items())), scope)
        first, second = self.value("int", scope), modulo(self.value("int", scope), 2)
        if roll < 0.6:
            return "goto", ("t", [("list", [modulo(first, 3), second])])
        return "goto", ("s", [modulo(first, self.width), second])

    def policy(self):
        patterns = [
            (("s", [name("a"), constant(1)]), {"a": "int"}),
            (("s", [name("y"), name("x")]), {"x": "int", "y": "int"}),
            (("t", [name("b")]), {"b": "pair"}),
        ]
        patterns = [*self.rng.sample(patterns, 2), (("_", []), {})]
        return [(pattern, self.plan(variables)) for pattern, variables in patterns]

    def plan(self, variables):
        """A policy's step. It reads all its variables, as an unused one may be a misspelt string."""

        def action(scope):
            return "goto", self.rng.choice([("stay", []), ("go", [modulo(self.value("int", scope), 2)])])

        def mixed(scope):
            return ("chance", *self.weighted(scope, action)) if self.rng.random() < 0.5 else action(scope)

        step = self.preamble(self.constants | variables, mixed)
        return ("let", "read", ("list", list(map(name, variables))), step) if variables else step

    def weighted(self, scope, then):
        probability = binary(modulo(self.value("int", scope), 4), "/", constant(3))
        return None, [branch(("first", []), then(scope), probability), branch(("rest", []), then(scope), "_")]


class StochasticGames(Mdps):
    """One, two or three players move in a state. What each can do may depend on the state."""

    pay = Games.pay

    def program(self):
        return super().program()._replace(players=PLAYERS, policy=())

    def decision(self, scope):
        movers = self.rng.sample(PLAYERS, self.rng.choice([1, 2, 2, 3]))
        if len(movers) == 1:
            return "move", movers, None, super().decision(scope)[1]
        counters = ["p", "q", "r"][: len(movers)]
        step = self.outcome(scope | dict.fromkeys(counters, "int"))
        loops = [(each, self.actions(scope)) for each in counters]
        self.rng.shuffle(loops)
        labels = [("go", [name(each)]) for each in counters]
        return "move", movers, None, [("for", loops, None, [("branch", labels, None, step)])]

    def actions(self, scope):
        if self.rng.random() < 0.6:
            return between(0, self.rng.randrange(3))
        return "range", constant(2), modulo(self.value("int", scope), 3), constant(-1)
