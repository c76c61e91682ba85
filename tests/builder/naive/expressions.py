"""Random expressions that have a value: each is made to order for a type, and nothing divides by zero.

A scope maps names to types. There are few names to bind, so that they often shadow each other.
"""

import random
from fractions import Fraction

VARIABLES = ["a", "b", "c", "x", "y", "z"]
ITEMS = {"ints": "int", "pairs": "pair"}
TYPES = ["int", "int", "int", "number", "bool", "ints", "pair", "word"]


def constant(value):
    return "constant", value


def name(word):
    return "name", word


def call(function, *arguments):
    return "call", function, arguments


def binary(left, word, right):
    return "binary", word, left, right


def modulo(value, count):
    return binary(value, "%", constant(count))


def between(first, last):
    return "range", constant(first), constant(last), None


class Expressions:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.functions = {}

    def definitions(self, depth):
        """Some constants and functions, and the scope after them."""
        made, scope = [], {}
        for number in range(6):
            kind = self.rng.choice(TYPES)
            if number % 2:
                parameters = {each: self.rng.choice(TYPES) for each in self.rng.sample(VARIABLES, 2)}
                made.append((f"f{number}", list(parameters), self.of(kind, scope | parameters, depth)))
                self.functions[f"f{number}"] = kind, list(parameters.values())
            else:
                made.append((f"k{number}", None, self.of(kind, scope, depth)))
                scope[f"k{number}"] = kind
        return made, scope

    def pattern(self, kind, scope, taken=()):
        """A pattern for a value of that type, and the scope inside it."""
        names = [*VARIABLES, "k0"]
        first, second = self.rng.sample([each for each in names if each not in taken], 2)
        if kind == "pair" and self.rng.random() < 0.7:
            return [first, second], scope | {first: "int", second: "int"}
        return first, scope | {first: kind}

    def binding(self, scope, depth, taken=()):
        kind = self.rng.choice(TYPES)
        pattern, inner = self.pattern(kind, scope, taken)
        return pattern, self.of(kind, scope, depth), inner

    def of(self, kind, scope, depth):
        """An expression of that type, nested about that deep."""
        if depth <= 0 or self.rng.random() < 0.1:
            return self.leaf(kind, scope)

        def part(kind):
            return self.of(kind, scope, depth - 1)

        functions = [each for each, (result, _) in self.functions.items() if result == kind]
        if functions and self.rng.random() < 0.1:
            function = self.rng.choice(functions)
            return call(function, *map(part, self.functions[function][1]))
        if self.rng.random() < 0.1:
            return "if", part("bool"), part(kind), part(kind)
        forms = getattr(self, f"{kind}_forms")(part, lambda item: self.comprehension(item, scope, depth - 1))
        return self.rng.choice(forms)()

    def leaf(self, kind, scope):
        names = [each for each, its_kind in scope.items() if its_kind == kind]
        if names and self.rng.random() < 0.75:
            return name(self.rng.choice(names))
        match kind:
            case "int":
                return constant(self.rng.randrange(6))
            case "number":
                return constant(Fraction(self.rng.randrange(30), 10))
            case "bool":
                return "compare", [self.leaf("int", scope), self.leaf("int", scope)], [self.order()]
            case "word":
                return constant(self.rng.choice(["u", "v", "uv"]))
            case "pair":
                return "list", [self.leaf("int", scope), self.leaf("int", scope)]
            case "pairs":
                return "list", [self.leaf("pair", scope), self.leaf("pair", scope)]
        return between(self.rng.randrange(2), self.rng.randrange(1, 4))

    def order(self):
        return self.rng.choice(["<", "<=", "<=", ">", ">=", "==", "!=", "!="])

    def comprehension(self, item, scope, depth):
        loops = []
        for _ in range(self.rng.choice([1, 1, 2])):
            kind = self.rng.choice(["ints", "ints", "pairs"])
            items = self.of(kind, scope, depth - len(loops) * self.rng.randrange(2))
            pattern, scope = self.pattern(ITEMS[kind], scope)
            loops.append((pattern, items))
        condition = self.of("bool", scope, depth) if self.rng.random() < 0.4 else None
        return "each", self.of(item, scope, depth), loops, condition

    def int_forms(self, part, each):
        choose = self.rng.choice

        def not_empty():
            return binary(part("ints"), "+", ("list", [part("int")]))

        return [
            lambda: binary(part("int"), choose("+-*"), part("int")),
            lambda: binary(part("int"), choose("+-*"), part("int")),
            lambda: binary(part("int"), choose("+*"), part("bool")),
            lambda: binary(part("int"), choose(["//", "%"]), self.not_zero(part("int"))),
            lambda: ("negate", part("int")),
            lambda: call("sum", each("int")),
            lambda: call("sum", each("int")),
            lambda: call(choose(["sum", "len"]), part("ints")),
            lambda: call("product", part("pair")),
            lambda: call("len", part("word")),
            lambda: call(choose(["min", "max"]), not_empty()),
            lambda: call(choose(["min", "max"]), part("int"), part("int")),
            lambda: call(choose(["floor", "ceil", "round", "sign"]), part("number")),
            lambda: call("clamp", part("int"), constant(1), constant(4)),
            lambda: call("comb", constant(5), modulo(part("int"), 6)),
            lambda: ("index", part("pair"), modulo(part("int"), 2)),
            lambda: ("index", not_empty(), constant(0)),
        ]

    def not_zero(self, value):
        positive = binary(call("abs", value), "+", constant(1))
        return self.rng.choice([positive, ("negate", positive)])

    def number_forms(self, part, each):
        choose = self.rng.choice
        return [
            lambda: part("int"),
            lambda: binary(part("number"), choose("+-*"), part(choose(["number", "int"]))),
            lambda: binary(part("int"), "/", self.not_zero(part("int"))),
            lambda: binary(part("number"), choose(["/", "%"]), self.not_zero(part("number"))),
            lambda: binary(self.not_zero(part("number")), "^", choose([constant(2), ("negate", constant(1))])),
            lambda: ("negate", binary(part("int"), "^", constant(2))),
            lambda: call(choose(["min", "max"]), part("number"), part("int")),
            lambda: call("sum", each("number")),
        ]

    def bool_forms(self, part, each):
        choose = self.rng.choice

        def chain(length):
            operands = [part(choose(["int", "int", "number"])) for _ in range(length)]
            return "compare", operands, [self.order() for _ in operands[1:]]

        def equality(kind):
            return "compare", [part(kind), part(kind)], [choose(["==", "!="])]

        return [
            lambda: chain(2),
            lambda: chain(3),
            lambda: chain(choose([3, 4])),
            lambda: equality(choose(["pair", "ints", "word", "bool"])),
            lambda: ("compare", [part("int"), part("int"), part("ints")], [self.order(), choose(["in", "not in"])]),
            lambda: binary(part("bool"), choose(["and", "or"]), part("bool")),
            lambda: ("not", part("bool")),
            lambda: call(choose(["any", "all"]), each("bool")),
        ]

    def word_forms(self, part, each):
        return [lambda: ("index", ("list", [part("word"), part("word")]), modulo(part("int"), 2))]

    def pair_forms(self, part, each):
        return [
            lambda: ("list", [part("int"), part("int")]),
            lambda: call("sorted", part("pair")),
            lambda: call("replace", part("pair"), modulo(part("int"), 2), part("int")),
        ]

    def pairs_forms(self, part, each):
        return [lambda: each("pair"), lambda: ("list", [part("pair"), part("pair")])]

    def ints_forms(self, part, each):
        return [
            lambda: each("int"),
            lambda: each("int"),
            lambda: part("pair"),
            lambda: call("sorted", part("ints")),
            lambda: binary(part("ints"), "+", part("pair")),
            lambda: ("range", modulo(part("int"), 2), modulo(part("int"), 3), None),
            lambda: ("range", modulo(part("int"), 5), constant(0), ("negate", constant(2))),
        ]
