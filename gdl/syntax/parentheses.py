"""A step in parentheses that reads as a payoff: `(if done then end else stock(n))`. Only its names can tell."""

from collections.abc import Callable

from gdl.syntax import nodes


def as_step(pay: nodes.Pay, leads_on: Callable[[nodes.Name | nodes.Call], bool]) -> nodes.Step:
    """The step that a payoff stands for, which is the payoff itself unless one of its results `leads_on`.

    That should hold of a name or call that has no meaning as a value, and is `end`, a rule or a policy's action.
    """
    if pay.players or len(pay.amounts) > 1:
        return pay
    # Results come after the `if` that picks among them, so the reverse order has no need to recurse.
    parts = [pay.amounts[0]]
    for part in parts:
        if isinstance(part, nodes.Conditional):
            parts += [part.then, part.otherwise]
    steps: dict[int, nodes.Step] = {}
    for part in reversed(parts):
        match part:
            case nodes.Conditional(span, condition, then, otherwise) if id(then) in steps or id(otherwise) in steps:
                first, second = (steps.get(id(side), nodes.Pay(side.span, (side,))) for side in (then, otherwise))
                steps[id(part)] = nodes.If(span, condition, first, second)
            case nodes.Name(span, word) if leads_on(part):
                steps[id(part)] = nodes.End(span) if word == "end" else nodes.Goto(span, nodes.Label(span, word, True))
            case nodes.Call(span, called, arguments) if leads_on(part):
                steps[id(part)] = nodes.Goto(span, nodes.Label(span, called.name, True, arguments))
    return steps.get(id(parts[0]), pay)
