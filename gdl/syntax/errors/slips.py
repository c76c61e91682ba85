"""Names the slip behind a syntax error. Each function knows one kind, and the first to answer is believed."""

import difflib
import re
from itertools import pairwise

import attrs

from gdl.diagnostics import Diagnostic, Note, Span
from gdl.syntax import problems
from gdl.syntax.errors.braces import unclosed_brace, unopened_brace
from gdl.syntax.errors.expected import unexpected
from gdl.syntax.errors.habits import foreign_form, foreign_sign, stray_character
from gdl.syntax.errors.site import DECLARATION, DECLARATIONS, STOPS, Site, brief
from gdl.syntax.grammar import BREAK, END
from gdl.syntax.lexer import BEFORE_THEN, OPERATORS, scan
from gdl.syntax.literals import RESERVED, write_string

HEADING = re.compile(r"^[^\S\n]*(game|mdp)\b", re.MULTILINE)
WRONG_ARROW = re.compile(r"[:=>]|-[^\S\n]+>")
STEP_ELSE = re.compile(r"else\b(?![^\S\n]*(?:->|[{:,]))")


@attrs.frozen
class Slip:
    """Parsing goes on at `resume`, or else after the item. `closes_all` goes on outside every brace."""

    diagnostic: Diagnostic
    resume: int | None = None
    closes_all: bool = False


def diagnose(site: Site) -> Slip:
    for recognise in (
        _heading,
        stray_character,
        _unclosed_table,
        _unclosed_brace,
        foreign_sign,
        _unclosed_bracket,
        _unfinished_line,
        _lone_brace,
        _braced_if,
        foreign_form,
        _equals,
        _outside_braces,
        _unknown_declaration,
        _keyword_as_label,
        _bare_payoff,
        _separator,
        _branch_head,
        _incomplete_step,
    ):
        if found := recognise(site):
            return found if isinstance(found, Slip) else Slip(found)
    return Slip(unexpected(site))


def _heading(site: Site) -> Slip | Diagnostic | None:
    if site.accepts("game") and (heading := HEADING.search(site.text, site.token.end)):
        fix = "move this below it, or begin a comment with `#`"
        return Slip(
            problems.NO_HEADING.at(site.here, f"only comments can come before `{heading[1]}`", fix), heading.start()
        )
    if site.accepts("game"):
        near = difflib.get_close_matches(site.token.text.lower(), ["game", "mdp"], 1)
        fix = f"write `{near[0]}`" if near else "make `game` or `mdp` the first line"
        diagnostic = problems.NO_HEADING.at(site.here, "a file begins with `game` or `mdp`", fix)
        return Slip(diagnostic, None if near else site.token.start)
    if not site.home and site.before in ("game", "mdp") and site.token.kind in ("NAME", "NUMBER"):
        title = site.span(site.token.start, site.ahead[-1].end)
        return problems.NEEDS_QUOTES.at(title, "a title needs quotes", f"write `{_quoted(title)}`")
    return None


def _quoted(span: Span) -> str:
    return write_string(brief(span.text))


def _unclosed_table(site: Site) -> Diagnostic | None:
    if site.token.kind != "{" or not site.accepts("TABLE_BODY"):
        return None
    fix = "put `}` on a line after the last row, and quotes around a cell that has a brace"
    return problems.UNCLOSED.at(site.here, "this table is never closed", fix)


def _unclosed_brace(site: Site) -> Slip | Diagnostic | None:
    if not site.in_block:
        return None
    declaration = DECLARATION.match(site.text, site.item_start)
    if declaration and site.indent(site.item_start) > site.indent(site.start_above(site.file_home)):
        word = site.span(*declaration.span())
        return problems.UNEXPECTED.at(word, f"`{word.text}` cannot stand between braces", "move it out of them")
    outer = [word for word in site.words[: site.home] if word in ("if", "else")]
    wants_else = (
        STEP_ELSE.match(site.text, site.item_start)
        and outer[-1:] == ["if"]
        and site.item_start == site.line_start(site.item_start)
    )
    if declaration or wants_else or (site.token.kind == END and not site.open_brackets):
        diagnostic = problems.UNCLOSED.at(
            unclosed_brace(site), "this `{` is never closed", "add `}` after its branches"
        )
        return Slip(diagnostic, site.item_start if declaration else None, closes_all=True)
    return None


def _unclosed_bracket(site: Site) -> Slip | Diagnostic | None:
    if not site.open_brackets:
        if site.token.kind in (")", "]") and not site.accepts("true"):
            return problems.UNOPENED.at(site.here, f"this `{site.token.text}` closes nothing", "delete it")
        return None
    opener = site.span(site.open_brackets[-1], site.open_brackets[-1] + 1)
    closer = ")" if opener.text == "(" else "]"
    if site.token.kind in (")", "]") and site.token.kind != closer and site.accepts(closer):
        message = f"`{site.token.text}` cannot close `{opener.text}`"
        return problems.UNCLOSED.at(site.here, message, f"write `{closer}` first", [Note("it opens here", opener)])
    if site.brackets_close_later:
        return None
    fix = f"add `{closer}` after its last value"
    return Slip(problems.UNCLOSED.at(opener, f"this `{opener.text}` is never closed", fix), site.fresh_line)


def _unfinished_line(site: Site) -> Slip | None:
    line = site.fresh_line
    if line is None:
        return None
    if site.token.kind != "->" and any(token.kind == "->" for token in site.scan(line)):
        return None
    last = [token for token in scan(site.span(site.item_start, line)) if token.kind not in (BREAK, END)][-1]
    if last.kind == "->" and not site.in_block:
        return None
    span = site.span(last.start, last.end)
    if last.text in ("->", "then", "else"):
        fix = "add what happens next: a payoff, a move, a rule's name or `end`"
        return Slip(problems.INCOMPLETE_STEP.at(span, f"there is no step after this `{last.text}`", fix), line)
    if last.text in (*OPERATORS, "=", ",", ":"):
        message = f"a line goes on after `{last.text}`, but the next one starts something new"
        return Slip(problems.UNEXPECTED.at(span, message, f"finish this line, or delete the `{last.text}`"), line)
    return None


def _lone_brace(site: Site) -> Diagnostic | None:
    token = site.token
    wants_then = site.accepts("then") and not site.accepts("{")
    if token.kind == BREAK and site.text.startswith("{", token.end) and not wants_then:
        brace = token.end
    elif token.kind == "{" and site.at_item_start and site.line_start(token.start) == token.start:
        brace = token.start
    else:
        return None
    message = "a `{` cannot start a line, because the line break ends what comes before it"
    return problems.LONE_BRACE.at(site.span(brace, brace + 1), message, "move it to the end of the line above")


def _braced_if(site: Site) -> Diagnostic | None:
    token = site.token
    is_brace = token.kind == "{" or (token.kind == BREAK and site.text.startswith("{", token.end))
    after_block = token.text == "else" and site.signs[:1] == ["if"] and site.text[site.taken_end - 1] == "}"
    if site.in_block and (after_block or (is_brace and site.text[site.item_start : site.taken_end] == "else")):
        span = site.here if after_block else site.span(site.item_start, site.taken_end)
        fix = "write a second block, `if not (…) { … }`"
        return problems.BRACED_IF.at(span, "a block of branches has no `else`", fix)
    if is_brace and "if" in site.signs and (site.accepts("then") or site.before in ("then", "else")):
        fix = "write `if condition then STEP else STEP`, with no braces"
        return problems.BRACED_IF.at(site.here, "`if` takes braces only around branches, not around a step", fix)
    if token.text == "then" and site.signs[:1] == ["if"] and site.accepts("{"):
        fix = "write `if condition { label -> STEP }`"
        return problems.BRACED_IF.at(site.here, "among branches, `if` takes braces and no `then`", fix)
    return None


def _equals(site: Site) -> Diagnostic | None:
    if site.token.kind == "=" and site.accepts(":"):
        message = "`=` only declares a name"
        return problems.SINGLE_EQUALS.at(site.here, message, "write `:` after a label or a player, or `==` to compare")
    if site.token.kind == "=" and site.accepts("=="):
        return problems.SINGLE_EQUALS.at(site.here, "`=` declares a name, and does not compare", "write `==`")
    return None


def _outside_braces(site: Site) -> Diagnostic | None:
    if site.at_item_start and not site.in_block and (site.arrow or site.token.text in ("}", "for", "if")):
        if gap := unopened_brace(site):
            return problems.UNOPENED.at(gap, "the branches under this line have no `{`", "add `{` at its end")
        if site.token.kind == "}":
            return problems.UNOPENED.at(site.here, "this `}` closes nothing", "delete it, or add the missing `{`")
        if site.arrow:
            fix = "put `{ }` around a move's branches, or delete a `}` that closes them too early"
            return problems.UNOPENED.at(site.here, "this branch is outside the braces of any move", fix)
    if site.token.kind == "}" and site.home and not site.in_block and site.accepts(BREAK):
        return problems.UNOPENED.at(site.here, "this `}` closes nothing", "delete it, or add the missing `{`")
    if lacks_brace(site):
        return problems.UNOPENED.at(site.here, "a `{` is missing before the branches", "put `{ }` around them")
    return None


def lacks_brace(site: Site) -> bool:
    """Whether branches follow a move's head with no `{` between."""
    if site.token.kind == BREAK:
        return site.accepts("{") and any(token.kind == "->" for token in site.scan(site.token.end))
    return site.accepts("{") and site.arrow is not None and site.token.kind in ("NAME", "NUMBER", "STRING")


def _unknown_declaration(site: Site) -> Diagnostic | None:
    if site.in_block or not site.at_item_start or site.token.kind != "NAME" or not site.home:
        return None
    word, words = site.token.text, (*DECLARATIONS, "let")
    if word in ("game", "mdp"):
        return problems.UNKNOWN_DECLARATION.at(site.here, "a file holds one model", f"delete this `{word}` line")
    if word in ("then", "else"):
        return problems.INCOMPLETE_STEP.at(site.here, f"no `if` is waiting for this `{word}`", "add one, or delete it")
    if [token.kind for token in site.ahead[1:2]] == ["="]:
        fix = f"write `let {word} = …` for a constant, or `node {word} = …` for a step"
    elif near := difflib.get_close_matches(word.lower(), words, 2):
        fix = f"did you mean {' or '.join(f'`{each}`' for each in near)}?"
    else:
        fix = f"begin the line with one of {', '.join(words)}; a comment begins with `#`"
    return problems.UNKNOWN_DECLARATION.at(site.here, f"`{brief(word)}` does not begin a declaration", fix)


def _keyword_as_label(site: Site) -> Diagnostic | None:
    word, kind = site.before, site.token.kind
    start = site.taken_end - len(word)
    as_label = site.in_block and start == site.item_start and kind in ("->", ",", ":")
    after_a_name = ("{", "(") if word == "end" else ("{", *STOPS)
    as_step = start == site.step_start and kind in after_a_name
    if word not in RESERVED - {"_"} or not (as_label or as_step):
        return None
    if word != "end" and site.accepts(BREAK):  # it was read as a name after all
        return None
    fix = f'write `"{word}"`' if as_label else f'finish the step, or write `"{word}"` if it is a name'
    return problems.NEEDS_QUOTES.at(site.span(start, site.taken_end), f"`{word}` is a keyword here", fix)


def _bare_payoff(site: Site) -> Diagnostic | None:
    if site.step_start is None or site.open_brackets or site.arrow or site.before == "}":
        return None
    step = site.scan(site.step_start)
    kind = site.token.kind
    is_arithmetic = kind in OPERATORS or kind == "[" or site.before in ("-", "+", "/")
    has_more_amounts = kind == "," and len(site.ahead) > 1
    if not step or step[0].text in RESERVED or "cost" in site.signs or not (is_arithmetic or has_more_amounts):
        return None
    last = next((before for before, token in pairwise(step) if token.text == "else"), step[-1])
    span = site.span(site.step_start, last.end)
    is_list = (step[0].kind, last.kind) == ("[", "]") and span.text.count("[") == 1
    fix = f"write `({brief(span.text[1:-1] if is_list else span.text)})`"
    return problems.BARE_PAYOFF.at(span, "a payoff needs parentheses around the whole of it", fix)


def _separator(site: Site) -> Slip | Diagnostic | None:
    if not site.in_block or site.at_item_start or not site.accepts(BREAK):
        return None
    fix = "put each branch on its own line, or write `;` between them"
    if site.token.kind == "," and (site.arrow or not site.ahead[1:]):
        return Slip(problems.NO_BREAK.at(site.here, "commas do not separate branches", fix), site.token.end)
    if site.arrow and site.arrow.start != site.token.start:
        return problems.NO_BREAK.at(site.here, "nothing separates this branch from the one before", fix)
    return None


def _branch_head(site: Site) -> Diagnostic | None:
    if not site.in_block or site.open_brackets:
        return None
    if site.at_item_start and site.token.kind in ("->", "("):
        fix = "write `probability -> STEP`" if site.in_chance else "write `label -> STEP`"
        return problems.BAD_LABEL.at(site.here, "this branch has nothing before its step", fix)
    if not site.accepts("->"):
        return None
    if not site.arrow:
        return _missing_arrow(site)
    if site.in_chance:
        fix = "write `label: probability -> STEP`, with quotes around a label of several words"
        return problems.BAD_LABEL.at(site.here, "this is neither a label nor a probability", fix)
    if site.token.kind == ":":
        fix = "write `chance` in front of the braces, or delete the probability"
        return problems.BAD_LABEL.at(site.here, "only the branches of `chance` have probabilities", fix)
    if site.token.kind == ",":
        fix = "write `PLAYER, pattern -> STEP`, with the player first, or just one of the two"
        return problems.BAD_LABEL.at(site.here, "a policy's branch names one player and one pattern at most", fix)
    label = site.span(site.item_start, site.ahead[site.ahead.index(site.arrow) - 1].end)
    fix = f"write `{_quoted(label)}`"
    if site.token.kind in OPERATORS:
        fix += f", or `word({brief(label.text)})` if it is a value to compute"
    return problems.NEEDS_QUOTES.at(label, "a label is one word, unless it is in quotes", fix)


def _missing_arrow(site: Site) -> Diagnostic:
    span, fix = site.here, "write `->` before the step"
    if wrong := WRONG_ARROW.match(site.text, site.token.start):
        span, fix = site.span(*wrong.span()), f"write `->` in place of `{wrong[0]}`"
    elif site.token.kind in STOPS and (payoff := site.text.find("(", site.item_start, site.taken_end)) >= 0:
        if not site.text[payoff - 1].isspace():  # a call such as `cell(x, y)`, which may be the label or the step
            span = site.span(site.item_start, site.taken_end)
            return problems.NO_ARROW.at(span, "this branch has no `->`", "write both parts: `LABEL -> STEP`")
        span = site.span(payoff, site.taken_end)  # it was read as the label's arguments
    return problems.NO_ARROW.at(span, "this branch has no `->`", fix)


def _incomplete_step(site: Site) -> Diagnostic | None:
    if site.open_brackets and site.token.kind not in (")", "]", ","):
        return None
    if site.accepts("as"):
        fix = "write `together PLAYERS pick LABELS as name then STEP`"
        return problems.INCOMPLETE_STEP.at(site.here, "`pick` needs `as` and a name for the choices", fix)
    if site.accepts("else"):
        return problems.INCOMPLETE_STEP.at(
            site.here, "an `if` needs an `else`", "add `else` and what happens otherwise"
        )
    if site.accepts("then") and not site.accepts("{"):
        word = next(sign for sign in reversed(site.signs) if sign in ("if", *BEFORE_THEN))
        fix = "write `if condition then … else …`" if word == "if" else "add `then STEP`, or `then end` to stop there"
        return problems.INCOMPLETE_STEP.at(site.here, f"`{word}` needs a `then` here", fix)
    return None
