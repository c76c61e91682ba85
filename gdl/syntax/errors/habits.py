"""Slips that come from another language, a word processor or another way of writing numbers."""

import re
import unicodedata

from gdl.diagnostics import Diagnostic, Span
from gdl.syntax import problems
from gdl.syntax.errors.site import DECLARATIONS, STOPS, Site
from gdl.syntax.grammar import BREAK
from gdl.syntax.lexer import STRAY

QUOTES = "“”„«»‘’'`"
SPLIT_NUMBER = re.compile(r"[0-9][_,][0-9]")
ELIF = re.compile(r"el(?:se?)?if\b")
DOTS = re.compile(r"\.{3,}")
SIGNS = re.compile(r"[-+*/<>=!&|.:]*")
OURS = {
    "->": ("→", "⇒", "⟶", "=>", "-->", "->>", "==>", "–>", "—>", "−>"),
    "-": ("−", "–", "—", "‐", "‑"),
    "*": ("×", "·", "⋅", "∗"),
    "/": ("÷", "∕", "⁄"),
    "^": ("**",),
    "^2": ("²",),
    "<=": ("≤", "=<"),
    ">=": ("≥",),
    "!=": ("≠", "<>", "/=", "!=="),
    "==": ("===",),
    "=": (":=",),
    "..": ("…", "...", "..="),
    "and": ("&&", "&", "∧"),
    "or": ("||", "|", "∨"),
    "not": ("!", "¬", "~"),
    "in": ("∈",),
    "#": ("/*",),
}
FOREIGN = {theirs: ours for ours, spellings in OURS.items() for theirs in spellings}


def stray_character(site: Site) -> Diagnostic | None:
    if site.token.kind != STRAY:
        return None
    word = site.token.text
    offset = next(i for i, c in enumerate(word) if not (c if i == 0 else f"_{c}").isidentifier())
    start, character = site.token.start + offset, word[offset]
    span = site.span(start, start + 1)
    if character == '"':
        return problems.WRONG_QUOTES.at(span, "this string is not closed on its line", 'end it with a straight `"`')
    if character in QUOTES and not site.text[start - 1 : start].isalnum():
        kind = "single quotes" if character in "'`" else "curly quotes"
        return problems.WRONG_QUOTES.at(span, f"{kind} do not make a string", 'use straight double quotes: `"…"`')
    if dots := DOTS.match(site.text, start):
        return _replace(site.span(*dots.span()), "..")
    if character in FOREIGN:
        return foreign_sign(site) or _replace(span)
    name = unicodedata.name(character, "unnamed").lower()
    shown = f"`{character}`" if character.isascii() and character.isprintable() else f"U+{ord(character):04X} ({name})"
    plain = unicodedata.normalize("NFKC", character)
    fix = "delete it, or put the whole label in double quotes"
    fix = f"write `{plain}`" if plain != character and plain.isascii() else fix
    return problems.FOREIGN_SIGN.at(span, f"{shown} has no meaning outside a string", fix)


def _replace(span: Span, ours: str = "") -> Diagnostic:
    fix = f"write `{ours or FOREIGN[span.text]}`"
    return problems.FOREIGN_SIGN.at(span, f"`{span.text}` is not a sign of this language", fix)


def foreign_sign(site: Site) -> Diagnostic | None:
    token = site.token
    if token.kind == "//" and (site.at_item_start or site.accepts(BREAK)):
        return problems.FOREIGN_SIGN.at(site.here, "`//` divides, and does not start a comment", "write `#`")
    if site.before == "%" and token.kind in ("->", ",", ")", *STOPS):
        span = site.span(site.taken_end - 1, site.taken_end)
        return problems.FOREIGN_SIGN.at(span, "`%` is a remainder, not a percentage", "write `0.25` for 25%")
    if (word := ELIF.match(site.text, token.end if token.kind == BREAK else token.start)) and site.accepts("else"):
        return problems.FOREIGN_SIGN.at(site.span(*word.span()), f"there is no `{word[0]}`", "write `else if`")
    start = token.start - len(site.before) if site.taken_end == token.start else token.start
    for first in (start, token.start):
        signs = site.text[first : first + 1] + SIGNS.findall(site.text, first + 1, first + 4)[0]
        if signs in FOREIGN and first + len(signs) > token.start:
            is_comparison = signs == "=>" and site.accepts(">=") and not site.accepts("->")
            return _replace(site.span(first, first + len(signs)), ">=" if is_comparison else "")
    return None


def foreign_form(site: Site) -> Diagnostic | None:
    token, at = site.token, problems.FOREIGN_FORM.at
    keyword = site.text[site.item_start if site.home else site.start_above(1) : site.taken_end]
    if token.kind in ("=", ":") and not site.in_block and keyword in (*DECLARATIONS, "game", "mdp"):
        return at(site.here, f"`{keyword}` takes no `{token.kind}`", "delete it")
    if token.kind == ":" and site.accepts("="):
        return at(site.here, "a name gets its value with `=`", "write `=`")
    if token.kind == ":" and (site.accepts("{") or site.accepts("then")) and not site.accepts("->"):
        wanted = "`then`" if site.accepts("then") else "`{`, and `}` after the branches"
        return at(site.here, "a colon does not open a block", f"write {wanted}")
    if token.text == "if" and {each.text for each in site.ahead} & {"then", "else"} == {"else"}:
        return at(site.here, "the condition comes first", "write `if condition then this else that`")
    if token.text[:1] == "_" and SPLIT_NUMBER.match(site.text, token.start - 1):
        return at(site.here, "a number has no `_` between its digits", "write `1000000` or `1e6`")
    if token.kind == "," and site.step_start is None and SPLIT_NUMBER.match(site.text, token.start - 1):
        return at(site.here, "a number has no comma in it", "write `0.9` for a decimal, and `1000` for a thousand")
    return None
