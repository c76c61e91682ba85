"""Random MDPs, each written twice: as `.game` text, and as Python that lists outcomes by brute force."""

import math
from collections import Counter
from fractions import Fraction

BUILT_IN = {
    "F": Fraction,
    "floor": math.floor,
    "clamp": lambda x, low, high: min(max(x, low), high),
    "replace": lambda xs, i, value: [*xs[:i], value, *xs[i + 1 :]],
    "span": lambda first, last: list(range(first, last + 1)),
}
# Each form is `.game` text, then Python if that differs. I, N, B, L and T stand for a whole number, any number,
# a condition, a list and a tag.
FORMS = {
    "I": [
        *["({I} + {I})", "({I} - {I})", "({I} * {I})", "({I} % 3)", "({I} // 2)", "({I} % (abs({I}) + 1))"],
        *["({I} // -3)", "({I} % -3)", "min({I}, {I})", "max({I}, {I}, {I})", "clamp({I}, 0, 3)", "floor({N})"],
        *["len({L})", "sum({L})", "max({L} + [1])", "({L} + [4, 5])[{I} % 2]", "({B} + 1)"],
        *["({I} * 4611686018427387904 % 7)", "({I} * 1152921504606846975 * 5 // 1152921504606846975)"],
        ("(if {B} then {I} else {I})", "({1} if {0} else {2})"),
        ("({I} ^ 2)", "({0} ** 2)"),
    ],
    "N": [
        *["{I}", "({N} + {N})", "({N} * {N})", "min({N}, {N})", "abs({N})", "({N} % 2)", "clamp({N}, -1, 1)"],
        ("({I} / 4)", "F({0}, 4)"),
        ("({I} / (abs({I}) + 1))", "F({0}, abs({1}) + 1)"),
        ("({N} * 0.1234567891234567891234)", "({0} * F('0.1234567891234567891234'))"),
    ],
    "B": [
        *["({I} < {I})", "({N} >= {N})", "({I} == {I})", "({I} < {I} <= {I})", "({B} and {B})", "({B} or {B})"],
        *["(not {B})", "({I} in {L})", "({I} not in {L})", "({L} == {L})", "any([e > {I} for e in {L}])"],
    ],
    "L": [
        *["[{I}, {I}]", "({L} + [{I}])", "sorted({L})", "[e + {I} for e in {L} if e != {I}]"],
        *["replace([{I}, {I}, 1], {I} % 3, {I})", "[]"],
        ("(0..{I} % 3)", "span(0, {0} % 3)"),
        ("(if {B} then {L} else {L})", "({1} if {0} else {2})"),
    ],
    "T": [("({I} % 3 / 2)", "F({0} % 3, 2)"), ("(if {B} then {T} else {T})", "({1} if {0} else {2})"), '"a"', "{B}"],
}
ATOMS = {"N": ["x", "y"], "B": ["(x < y)", "(x == 1)"], "L": ["xs"], "T": ["tag", "tag", "2"]}
PARAMETERS = "x", "y", "xs", "tag"


def spelt(value):
    if isinstance(value, list):
        return f"[{', '.join(map(spelt, value))}]"
    return str(value).lower()


class RandomMdp:
    """A step is its text and a function from variables to a list of (probability, next state, reward)."""

    def __init__(self, random):
        self.random, self.rules = random, {}
        self.text = 'mdp\nhorizon 3\nstart uniform { for x in 0..3, y in 0..2 { at(x, y) -> s(x, y, [x % 2], "a") } }\n'
        for name, called in [("inner", []), ("outer", ["inner"])]:
            text, self.rules[name] = self.step(2, ["x", "y"], called)
            self.text += f"node {name}(x, y, xs, tag) = {text}\n"
        for name in "st":
            text, self.rules[name] = self.state()
            self.text += f"state {name}(x, y, xs, tag) = {text}\n"

    def written(self, kind, names, depth=2):
        if not depth or self.random.random() < 0.3:
            return (self.random.choice([*names, *names, "0", "1", "2"] if kind == "I" else ATOMS[kind]),) * 2
        form = self.random.choice(FORMS[kind])
        text, python = form if isinstance(form, tuple) else (form, None)
        pieces = text.replace("}", "{").split("{")
        parts = [self.written(each, names, depth - 1) for each in pieces[1::2]]
        text = "{}".join(pieces[::2])
        return text.format(*(part[0] for part in parts)), (python or text).format(*(part[1] for part in parts))

    def expression(self, kind, names, around="{}"):
        text, python = self.written(kind, names)
        code = compile(around.format(python), "<oracle>", "eval")
        return around.format(text), lambda env: eval(code, BUILT_IN | env)

    def call(self, names, called):
        name = self.random.choice(["s", "s", "t", *called * 3])
        forms = [("I", "{} % 4"), ("I", "{} % 3 - 1"), ("L", "[e % 2 for e in {} if e % 3 < 2]"), ("T", "{}")]
        texts, values = zip(*(self.expression(kind, names, around) for kind, around in forms), strict=True)

        def run(env):
            arguments = [value(env) for value in values]
            if name in called:
                return self.rules[name](dict(zip(PARAMETERS, arguments, strict=True)))
            return [(1, (name, arguments), 0)]

        return f"{name}({', '.join(texts)})", run

    def step(self, depth, names, called):
        kind = self.random.choice(["reward", "if", "chance", "uniform", "weights", "call"]) if depth else "call"
        if kind == "call":
            return (
                ("end", lambda env: [(1, ("end", []), 0)]) if self.random.random() < 0.1 else self.call(names, called)
            )
        looped = kind in ("uniform", "weights")
        variable = f"k{depth}"
        first_text, first = self.step(depth - 1, [*names, variable] if looped else names, called)
        if kind == "reward":
            text, amount = self.expression("N", names)
            return (
                f"reward ({text}) then {first_text}",
                lambda env: [(p, to, r + amount(env)) for p, to, r in first(env)],
            )
        second_text, second = self.step(depth - 1, names, called)
        if kind == "if":
            text, test = self.expression("B", names)
            return f"if {text} then {first_text} else {second_text}", lambda env: (first if test(env) else second)(env)
        text, count = self.expression("I", names, self.random.choice(["({} % 3)", "({} * 0 + 5)"]))
        scale = self.random.choice([21, 3**40])
        loop = f"for {variable} in 0..{text}"

        def run(env):
            steps = [(first, env | {variable: k}) for k in range(count(env) + 1 if looped else 1)] + [(second, env)]
            shares = {
                "chance": [Fraction(count(env), count(env) + 1)],
                "uniform": [Fraction(1, len(steps))] * (len(steps) - 1),
                "weights": [Fraction(k, scale) for k in range(len(steps) - 1)],
            }[kind]
            shares.append(1 - sum(shares))
            return [(p * q, *rest) for p, (f, inner) in zip(shares, steps, strict=True) if p for q, *rest in f(inner)]

        return {
            "chance": f"chance {{ {text} / ({text} + 1) -> {first_text}; _ -> {second_text} }}",
            "uniform": f"uniform {{ {loop} {{ a({variable}) -> {first_text} }}; other -> {second_text} }}",
            "weights": f"chance {{ {loop} {{ {variable} / {scale} -> {first_text} }}; _ -> {second_text} }}",
        }[kind], run

    def state(self):
        names, called = ["x", "y"], ["inner", "outer"]
        (stop, stops), (skip, skips), (offer, offers) = (self.expression("B", names) for _ in range(3))
        count, counts = self.expression("I", names, "{} % 3")
        (idle, idles), (stay, stays) = self.step(1, names, called), self.step(2, names, called)
        go, goes = self.step(1, [*names, "a", "b"], called)

        def run(env):
            if env["x"] == 3 and stops(env):
                return {}
            if env["y"] == 1 and skips(env):
                return {"next": idles(env)}
            actions = {}
            for a in range(counts(env)):
                actions |= {f"go({a}, {b})": goes(env | {"a": a, "b": b}) for b in range(a, 2)}
                actions |= {f"also({a})": idles(env)} if offers(env) else {}
            return actions | {"stay": stays(env)}

        return (
            f"if x == 3 and {stop} then end else if y == 1 and {skip} then reward 0 then {idle} else choose {{\n"
            f"  for a in 0..{count} - 1 {{ for b in a..1 {{ go(a, b) -> {go} }}\n"
            f"    if {offer} {{ also(a) -> {idle} }} }}\n"
            f"  stay -> {stay}\n}}"
        ), run

    def solved(self):
        """For each state, its actions in order, each with the probability of every (next state, reward)."""

        def name(rule, arguments):
            return f"{rule}({spelt(arguments)[1:-1]})" if arguments else rule

        found, level = {}, [("s", [x, y, [x % 2], "a"]) for x in range(4) for y in range(3)]
        for depth in range(4):
            following = []
            for rule, arguments in level:
                if name(rule, arguments) in found:
                    continue
                found[name(rule, arguments)] = actions = []
                if depth < 3 and rule != "end":
                    for label, outcomes in self.rules[rule](dict(zip(PARAMETERS, arguments, strict=True))).items():
                        actions.append((label, shares := Counter()))
                        for p, target, reward in outcomes:
                            shares[name(*target), reward] += p
                            following.append(target)
            level = following
        return found
