"""Numbers, strings and labels: from text to value, and back."""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction

from gdl.diagnostics import Problem, Span

MAX_BITS = 100_000
MAX_DIGITS = 30_103  # of a number with MAX_BITS

NUMBER = r"(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
NUMERAL = re.compile(rf"([+-]?)({NUMBER})(?:/({NUMBER}))?")
LEADING_ZERO = re.compile("0[0-9]+")
ESCAPES = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}
ESCAPED = str.maketrans({character: "\\" + letter for letter, character in ESCAPES.items()})

# The words that mean something else at the start of a branch or a step, or as a value.
RESERVED = frozenset(
    {
        "for",
        "if",
        "let",
        "end",
        "reward",
        "together",
        "show",
        "choose",
        "chance",
        "uniform",
        "not",
        "true",
        "false",
        "_",
    }
)

HUGE_LITERAL = Problem(
    "X101",
    "huge-literal",
    f"A number is written with more than {MAX_BITS:,} bits.",
    bad="game\nplayers A\nstart (1e999999)",
    good="game\nplayers A\nstart (1e9)",
)


def number_value(text: str, span: Span | None = None) -> int | Fraction:
    """The exact value of an unsigned number such as `12`, `.5` or `1e-8`."""
    if len(text) < 20 and text.isdigit():
        return int(text)
    digits, _, power = text.lower().partition("e")
    if len(digits) <= 2 * MAX_DIGITS and len(power.lstrip("+-0")) <= 5:
        # Decimal, unlike int and Fraction, reads any count of digits.
        top, bottom = Decimal(text).as_integer_ratio()
        if max(top, bottom).bit_length() <= MAX_BITS:
            return top if bottom == 1 else Fraction(top, bottom)
    raise HUGE_LITERAL.error(span, f"this number needs more than {MAX_BITS:,} bits", "use a number with fewer digits")


def spell_number(number: int | Fraction) -> str:
    """A number's one spelling: `3`, `-1/2`."""
    top, bottom = (f"{Decimal(part):f}" for part in number.as_integer_ratio())
    return top if bottom == "1" else f"{top}/{bottom}"


def numeral_value(word: str, span: Span | None = None) -> int | Fraction | None:
    """The value of a signed number or fraction. None for any other word, `01` and `1/0` included."""
    match = NUMERAL.fullmatch(word)
    if not match or any(LEADING_ZERO.fullmatch(part) for part in match.groups("")):
        return None
    top, bottom = number_value(match[2], span), number_value(match[3] or "1", span)
    if not bottom:
        return None
    value = Fraction(-top if match[1] == "-" else top, bottom)
    return value.numerator if value.denominator == 1 else value


def spell_label(word: str, span: Span | None = None) -> str:
    """The one spelling of an unquoted word: `0.50` gives `1/2`, and text is put in NFC."""
    value = numeral_value(word, span)
    return normal(word) if value is None else spell_number(value)


def normal(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def unquote(token: str) -> str:
    """The text in a string token. A backslash that starts no escape stands for itself."""
    text = token[1:-1]
    return re.sub(r"\\(.)", lambda match: ESCAPES.get(match[1], match[0]), text) if "\\" in text else text


def string_value(token: str) -> str:
    return normal(unquote(token))


def write_string(text: str) -> str:
    return f'"{text.translate(ESCAPED)}"'


def write_label(word: str) -> str:
    """`.game` text that reads back as this label, player or state, quoted only if it has to be."""
    if word.isidentifier():
        return write_string(word) if word in RESERVED else word
    plain = re.fullmatch("-?[0-9]{1,99}(/[0-9]{1,99})?", word) and numeral_value(word) is not None
    return word if plain and spell_label(word) == word else write_string(word)
