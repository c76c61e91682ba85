"""The message for a syntax error that is no known slip: what could have come next, in plain words."""

from gdl.diagnostics import Diagnostic
from gdl.syntax.errors.site import Site, brief
from gdl.syntax.grammar import BREAK, END, grammar
from gdl.syntax.lexer import OPERATORS, TABLE_BODY
from gdl.syntax.problems import UNEXPECTED

IN_WORDS = {"NUMBER": "a number", "STRING": "a quoted string", TABLE_BODY: "`{`", BREAK: "the end of the line"}


def unexpected(site: Site) -> Diagnostic:
    token = site.token
    if token.kind == BREAK:
        found = "`;`" if token.text.startswith(";") else IN_WORDS[BREAK]
    else:
        found = "the end of the text" if token.kind == END else f"`{brief(token.text)}`"
    wanted, fix = _wanted(site)
    return UNEXPECTED.at(site.here, f"expected {wanted}, but found {found}", fix)


def _wanted(site: Site) -> tuple[str, str]:
    """What could come next, and a fix."""
    accepts, token = site.accepts, site.token
    if accepts("end"):
        return "a step", "write a payoff such as `(1, 0)`, a move such as `PLAYER { … }`, a rule's name, or `end`"
    if accepts("let"):
        wanted = "a branch" if site.in_block else "a declaration"
        if token.text in OPERATORS:
            return wanted, f"to go on with the line above, end that line with `{token.text}`"
        return wanted, "write `label -> STEP`" if site.in_block else "begin with a keyword such as `let` or `node`"
    if accepts("true"):
        if token.kind == ")" and site.before in ("(", ","):
            return "a value", "delete the comma" if site.before == "," else "write an amount, or `end` to pay nothing"
        if site.before == "if" or token.text not in ("if", "not"):
            return "a value", "write a number, a name, a string or a list"
        return "a value", f"put parentheses around `{token.text} …`"
    if accepts("NAME"):
        return "a name", "write a word" + (", a number or a quoted string" if accepts("STRING") else "")
    wanted = _signs(site)
    if site.before in ("if", "not") and accepts("*"):
        return wanted, f"put parentheses around `{site.before} …`"
    if accepts(":") and site.open_brackets and not accepts(")"):
        return wanted, "name a player for every amount, or for none"
    if token.text == "for" and site.open_brackets:
        return wanted, "write `[… for x in xs, y in ys if …]`, in square brackets"
    if accepts("*") and token.kind in ("NAME", "NUMBER", "STRING", "("):
        comma = "`,` or " if accepts(",") else ""
        return wanted, f"put {comma}an operator such as `*` before it"
    if accepts(",") and token.kind in ("NAME", "NUMBER", "STRING"):
        return wanted, "put `,` before it, or quotes around a name of several words"
    if token.kind in (BREAK, END):
        return wanted, "add `=` and a value" if accepts("=") else "finish the line"
    if accepts("="):
        return wanted, "write `=` after the name" + (", and `PLAYER { … }` for a move" if token.kind == "{" else "")
    return wanted, "delete it, or add what is missing before it"


def _signs(site: Site) -> str:
    signs = [sign for sign in grammar().literals if site.accepts(sign)]
    if "*" in signs:
        words = [f"`{sign}`" for sign in signs if sign not in (*OPERATORS, "(", "[")]
        words.append("an operator")
    else:
        words = [f"`{sign}`" for sign in signs]
    words += [word for kind, word in IN_WORDS.items() if site.accepts(kind)]
    if len(words) > 1:
        return f"{', '.join(words[:-1])} or {words[-1]}"
    return words[0] if words else "nothing more"
