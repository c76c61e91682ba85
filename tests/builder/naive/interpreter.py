"""What docs/language.md says a program means, worked out the slow and simple way.

It imports nothing from gdl. Names live in a dict, which is copied for every binding. A program is made of
tuples whose first item says what they are; `printer.py` shows the text of each.
"""

import math
import operator
from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: Fraction(a) / b,
    "//": operator.floordiv,
    "%": operator.mod,
    "^": lambda a, b: Fraction(a) ** b,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda item, items: item in items,
    "not in": lambda item, items: item not in items,
}


def sign(x):
    return (x > 0) - (x < 0)


BUILT_INS = {
    "abs": abs,
    "all": all,
    "any": any,
    "ceil": math.ceil,
    "clamp": lambda x, low, high: min(max(x, low), high),
    "comb": math.comb,
    "floor": math.floor,
    "len": len,
    "max": max,
    "min": min,
    "product": math.prod,
    "replace": lambda items, at, value: [*items[:at], value, *items[at + 1 :]],
    "round": lambda x: sign(x) * math.floor(abs(x) + Fraction(1, 2)),
    "sign": sign,
    "sorted": sorted,
    "sum": sum,
}


def evaluate(expression, names):
    match expression:
        case ("name", name):
            return names[name]
        case ("constant", value):
            return value
        case ("binary", "and", left, right):
            return evaluate(left, names) and evaluate(right, names)
        case ("binary", "or", left, right):
            return evaluate(left, names) or evaluate(right, names)
        case ("binary", word, left, right):
            return OPERATORS[word](evaluate(left, names), evaluate(right, names))
        case ("call", function, arguments):
            return names[function](*evaluate_all(arguments, names))
        case ("list", items):
            return evaluate_all(items, names)
        case ("each", item, loops, condition):
            return [evaluate(item, inner) for inner in rounds(loops, condition, names)]
        case ("index", items, at):
            return evaluate(items, names)[evaluate(at, names)]
        case ("negate", operand):
            return -evaluate(operand, names)
        case ("not", operand):
            return not evaluate(operand, names)
        case ("compare", operands, words):
            values = evaluate_all(operands, names)
            return all(OPERATORS[word](values[i], values[i + 1]) for i, word in enumerate(words))
        case ("range", first, last, step):
            first, last = evaluate(first, names), evaluate(last, names)
            step = evaluate(step, names) if step else 1
            return list(range(first, last + sign(step), step))
        case ("if", condition, then, otherwise):
            return evaluate(then if evaluate(condition, names) else otherwise, names)
    raise ValueError(expression)


def evaluate_all(expressions, names):
    return [evaluate(each, names) for each in expressions]


def bind(pattern, value, names):
    """A pattern is a name, or a list of patterns."""
    if isinstance(pattern, str):
        return names | {pattern: value}
    for part, item in zip(pattern, value, strict=True):
        names = bind(part, item, names)
    return names


def rounds(loops, condition, names):
    """The names in each round of some loops."""
    if not loops:
        return [names] if condition is None or evaluate(condition, names) else []
    (pattern, items), *inner = loops
    return [each for item in evaluate(items, names) for each in rounds(inner, condition, bind(pattern, item, names))]


def constants(definitions):
    """The names that top-level `let`s make. A definition's parameters are None unless it is a function."""
    names = dict(BUILT_INS)
    for pattern, parameters, body in definitions:
        names = bind(pattern, evaluate(body, names) if parameters is None else function(parameters, body, names), names)
    return names


def function(parameters, body, names):
    return lambda *arguments: evaluate(body, bind(parameters, arguments, names))


def spell(value):
    return f"[{', '.join(map(spell, value))}]" if isinstance(value, list) else str(value)


def label_text(label, names):
    word, arguments = label
    return f"{word}({', '.join(map(spell, evaluate_all(arguments, names)))})" if arguments else word


def branches(block, names):
    """Each branch that a block offers, with the names that it sees."""
    for entry in block:
        match entry:
            case ("let", pattern, value):
                names = bind(pattern, evaluate(value, names), names)
            case ("when", condition, inner):
                if evaluate(condition, names):
                    yield from branches(inner, names)
            case ("for", loops, condition, inner):
                for each in rounds(loops, condition, names):
                    yield from branches(inner, each)
            case ("branch", labels, probability, step):
                yield Branch(tuple(label_text(label, names) for label in labels), probability, step, names)


class Branch(NamedTuple):
    labels: tuple
    probability: object
    step: tuple
    names: dict


def lottery(kind, block, names):
    """The branches of a `chance` or `uniform` that can happen, each with its probability as a number."""
    offered = list(branches(block, names))
    left = Fraction(1)
    for branch in offered:
        if kind == "uniform":
            probability = Fraction(1, len(offered))
        else:
            probability = left if branch.probability == "_" else evaluate(branch.probability, branch.names)
        left -= probability
        if probability:
            yield branch._replace(probability=probability)


class Interpreter:
    """`rules` maps a name to its kind, parameters and step."""

    def __init__(self, program):
        self.program = program
        self.constants = constants(program.definitions)

    def enter(self, call, names):
        """The step of the rule that is called, and its names: the constants and its own parameters."""
        name, arguments = call
        _, parameters, step = self.program.rules[name]
        return step, bind(parameters, evaluate_all(arguments, names), self.constants)

    def settle(self, step, names):
        """Go past every `if`, `let` and call of a node."""
        while True:
            match step:
                case ("if", condition, then, otherwise):
                    step = then if evaluate(condition, names) else otherwise
                case ("let", pattern, value, step):
                    names = bind(pattern, evaluate(value, names), names)
                case ("goto", call) if call[0] in self.program.rules and self.program.rules[call[0]][0] == "node":
                    step, names = self.enter(call, names)
                case _:
                    return step, names


class Position(NamedTuple):
    """How play has gone. `paid` and `seen` are by player."""

    play: tuple
    probability: Fraction
    paid: dict
    seen: dict

    def after(self, label, probability=1):
        return self._replace(play=(*self.play, label), probability=self.probability * probability)

    def showing(self, event, audience):
        """An audience of None is everyone."""
        told = self.seen if audience is None else audience
        return self._replace(seen=self.seen | {player: (*self.seen[player], event) for player in told})


class Game(Interpreter):
    """`ends` maps each play to its probability and payoffs. `sets` maps a player and what they saw to plays."""

    def __init__(self, program):
        super().__init__(program)
        self.ends, self.sets = {}, defaultdict(set)
        root = Position((), Fraction(1), dict.fromkeys(program.players, 0), dict.fromkeys(program.players, ()))
        self.walk(program.start, self.constants, root)

    def walk(self, step, names, at):
        step, names = self.settle(step, names)
        match step:
            case ("end",):
                self.ends[at.play] = [at.probability, *at.paid.values()]
            case ("pay", _, _):
                self.walk(("reward", step, ("end",)), names, at)
            case ("reward", ("pay", players, amounts), rest):
                gains = dict(zip(players or self.program.players, evaluate_all(amounts, names), strict=True))
                paid = {player: amount + gains.get(player, 0) for player, amount in at.paid.items()}
                self.walk(rest, names, at._replace(paid=paid))
            case ("show", label, audience, rest):
                self.walk(rest, names, at.showing(("show", label_text(label, names)), audience))
            case (("chance" | "uniform") as kind, audience, block):
                for branch in lottery(kind, block, names):
                    (label,) = branch.labels
                    after = at.after(label, branch.probability).showing(("chance", label), audience)
                    self.walk(branch.step, branch.names, after)
            case ("move", movers, audience, block):
                for branch in branches(block, names):
                    self.walk(branch.step, branch.names, self.move(movers, branch.labels, audience, at))

    def move(self, movers, labels, audience, at):
        """One player's decision, or those of several together."""
        for mover, label in zip(movers, labels, strict=True):
            self.sets[mover, at.seen[mover]].add(at.play)
            at = at.after(label)
        for mover, label in zip(movers, labels, strict=True):
            if audience is not None and mover not in audience:
                at = at.showing(((mover,), (label,)), [mover])
        return at.showing((tuple(movers), labels), audience)


class Mdp(Interpreter):
    """`states` maps a state and an action to each next state's probability, and its share of the mean reward."""

    def __init__(self, program):
        super().__init__(program)
        self.states, self.calls, self.waiting = {}, {}, []
        self.start = self.outcomes(program.start, self.constants, 0)
        while self.waiting:
            name, step, names = self.waiting.pop()
            self.states[name] = self.actions(step, names, 0)

    def actions(self, step, names, paid):
        step, names = self.settle(step, names)
        match step:
            case ("end",):
                return {}
            case ("reward", pay, rest):
                return self.actions(rest, names, paid + self.amount(pay, names))
        return {name: self.outcomes(each.step, each.names, paid) for name, each in self.offers(step, names)}

    def offers(self, step, names):
        _, block = step
        return [(each.labels[0], each) for each in branches(block, names)]

    def amount(self, pay, names):
        _, _, [amount] = pay
        return evaluate(amount, names)

    def outcomes(self, step, names, paid):
        found = defaultdict(lambda: [0, 0])
        for probability, reward, call, inner in self.ways(step, names):
            sums = found[self.reach(call, inner)]
            sums[0] += probability
            sums[1] += probability * (paid + reward)
        return dict(found)

    def ways(self, step, names):
        """Each way to a state, an action or the end: its probability, its reward, the call and its names."""
        step, names = self.settle(step, names)
        match step:
            case ("goto", call):
                yield 1, 0, call, names
            case ("end",):
                yield 1, 0, None, names
            case ("pay", _, _):
                yield 1, self.amount(step, names), None, names
            case ("reward", pay, rest):
                amount = self.amount(pay, names)
                for probability, reward, *goal in self.ways(rest, names):
                    yield probability, amount + reward, *goal
            case (kind, _, block):
                for branch in lottery(kind, block, names):
                    for probability, *rest in self.ways(branch.step, branch.names):
                        yield branch.probability * probability, *rest

    def reach(self, call, names):
        """The name of a state, which is explored later if it is new."""
        if call is None:
            self.states["end"] = {}
            return "end"
        name = label_text(call, names)
        if name not in self.calls:
            self.calls[name] = call[0], evaluate_all(call[1], names)
            self.waiting.append((name, *self.enter(call, names)))
        return name

    def policy(self, state):
        """The probability of each action that the program's policy takes in a state."""
        step, names = next(filter(None, (self.match(state, *branch) for branch in self.program.policy)))
        found = defaultdict(int)
        for probability, _, action, inner in self.ways(step, names):
            found[label_text(action, inner)] += probability
        return dict(found)

    def match(self, state, pattern, step):
        rule, values = self.calls[state]
        word, parts = pattern
        if word not in ("_", rule):
            return None
        names = self.constants
        for (kind, part), value in zip(parts, values, strict=False):
            if kind == "name":
                names = bind(part, value, names)
            elif part != value:
                return None
        return step, names


class StochasticGame(Mdp):
    """The game as an MDP that pays one player. An action is a pair of a mover and a label, for each mover."""

    def __init__(self, program, player):
        self.player = player
        super().__init__(program)

    def offers(self, step, names):
        _, movers, _, block = step
        return [(tuple(zip(movers, each.labels, strict=True)), each) for each in branches(block, names)]

    def amount(self, pay, names):
        _, players, amounts = pay
        gains = dict(zip(players or self.program.players, evaluate_all(amounts, names), strict=True))
        return gains.get(self.player, 0)
