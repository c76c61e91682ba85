"""A generated program as `.game` text, with only the parentheses that the table of operators calls for."""

from fractions import Fraction

IF, OR, AND, NOT, COMPARE, RANGE, SUM, PRODUCT, NEGATE, POWER, ATOM = range(11)
LEVELS = {"or": OR, "and": AND, "+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT, "//": PRODUCT, "%": PRODUCT}


def expression(tree, least=IF):
    level, text = _expression(tree)
    return text if level >= least else f"({text})"


def _expression(tree):
    match tree:
        case ("name", name):
            return ATOM, name
        case ("constant", bool(truth)):
            return ATOM, "true" if truth else "false"
        case ("constant", str(word)):
            return ATOM, f'"{word}"'
        case ("constant", number):
            return ATOM, str(float(number) if isinstance(number, Fraction) else number)
        case ("binary", "^", base, power):
            return POWER, f"{expression(base, ATOM)}^{expression(power, NEGATE)}"
        case ("binary", word, left, right):
            level = LEVELS[word]
            return level, f"{expression(left, level)} {word} {expression(right, level + 1)}"
        case ("call", function, [("each", *_) as items]):
            return ATOM, f"{function}({expression(items)[1:-1]})"
        case ("call", function, arguments):
            return ATOM, f"{function}({expressions(arguments)})"
        case ("list", items):
            return ATOM, f"[{expressions(items)}]"
        case ("each", item, loops, condition):
            return ATOM, f"[{expression(item)} {loop_head(loops, condition)}]"
        case ("index", items, at):
            return ATOM, f"{expression(items, ATOM)}[{expression(at)}]"
        case ("negate", operand):
            return NEGATE, f"-{expression(operand, NEGATE)}"
        case ("not", operand):
            return NOT, f"not {expression(operand, NOT)}"
        case ("compare", [first, *others], words):
            links = (f" {word} {expression(each, RANGE)}" for word, each in zip(words, others, strict=True))
            return COMPARE, expression(first, RANGE) + "".join(links)
        case ("range", first, last, step):
            by = f" by {expression(step, SUM)}" if step else ""
            return RANGE, f"{expression(first, SUM)}..{expression(last, SUM)}{by}"
        case ("if", condition, then, otherwise):
            return IF, f"if {expression(condition)} then {expression(then)} else {expression(otherwise)}"
    raise ValueError(tree)


def expressions(trees):
    return ", ".join(map(expression, trees))


def pattern(names):
    return names if isinstance(names, str) else f"[{', '.join(map(pattern, names))}]"


def loop_head(loops, condition):
    text = "for " + ", ".join(f"{pattern(names)} in {expression(items)}" for names, items in loops)
    return f"{text} if {expression(condition)}" if condition else text


def label(tree):
    word, arguments = tree
    return f"{word}({expressions(arguments)})" if arguments else word


def seen(audience):
    if audience is None:
        return ""
    return f" seen by {', '.join(audience)}" if audience else " hidden"


def step(tree):
    match tree:
        case ("end",):
            return "end"
        case ("pay", None, amounts):
            return f"({expressions(amounts)})"
        case ("pay", players, amounts):
            shares = (f"{player}: {expression(amount)}" for player, amount in zip(players, amounts, strict=True))
            return f"({', '.join(shares)})"
        case ("reward", amount, rest):
            return f"reward {step(amount)} then {step(rest)}"
        case ("goto", call):
            return label(call)
        case ("if", condition, then, otherwise):
            return f"if {expression(condition)} then {step(then)}\nelse {step(otherwise)}"
        case ("let", names, value, rest):
            return f"let {pattern(names)} = {expression(value)}; {step(rest)}"
        case ("show", shown, audience, rest):
            to = f" to {', '.join(audience)}" if audience else ""
            return f"show {label(shown)}{to} then {step(rest)}"
        case ("move", [mover], audience, entries):
            return f"{mover}{seen(audience)} {block(entries)}"
        case ("move", movers, audience, entries):
            return f"together {', '.join(movers)}{seen(audience)} {block(entries)}"
        case ("choose", entries):
            return f"choose {block(entries)}"
        case (kind, audience, entries):
            return f"{kind}{seen(audience)} {block(entries)}"
    raise ValueError(tree)


def block(entries):
    return "\n".join(["{", *map(entry, entries), "}"])


def entry(tree):
    match tree:
        case ("let", names, value):
            return f"let {pattern(names)} = {expression(value)}"
        case ("when", condition, entries):
            return f"if {expression(condition)} {block(entries)}"
        case ("for", loops, condition, entries):
            return f"{loop_head(loops, condition)} {block(entries)}"
        case ("branch", labels, None, rest):
            return f"{', '.join(map(label, labels))} -> {step(rest)}"
        case ("branch", [outcome], probability, rest):
            return f"{label(outcome)}: {'_' if probability == '_' else expression(probability)} -> {step(rest)}"
    raise ValueError(tree)


def head(name, parameters):
    return f"{name}({', '.join(parameters)})" if parameters else pattern(name)


def program(tree):
    lines = ["game", f"players {', '.join(tree.players)}"] if tree.players else ["mdp"]
    lines += ["discount 0.5"] if any(kind == "state" for kind, _, _ in tree.rules.values()) else []
    lines += [f"let {head(name, parameters)} = {expression(body)}" for name, parameters, body in tree.definitions]
    lines.append(f"start {step(tree.start)}")
    lines += [f"{kind} {head(name, names)} = {step(body)}" for name, (kind, names, body) in tree.rules.items()]
    if tree.policy:
        lines.append("policy plan " + block(("branch", [state], None, action) for state, action in tree.policy))
    return "\n".join(lines)
