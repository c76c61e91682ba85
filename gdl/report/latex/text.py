"""Users' text as LaTeX that prints it, in any font encoding and with no package."""

import re
import unicodedata

from gdl.text import printable

_TEXT = {
    **{special: "\\" + special for special in "#%&_{}"},
    # In braces, these are no argument of the `\\` or the rule before them.
    **{mark: "{" + mark + "}" for mark in "[]*"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",  # the default roman font has no straight quote
    "…": r"\dots{}",
    "\N{EN DASH}": r"\textendash{}",
    "\N{EM DASH}": r"\textemdash{}",
}
_UNDERSTOOD = "ßæÆœŒøØłŁı¡¿£€¥¢§¶©®†‡•‰“”\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}"
"""Those that pdflatex reads as they are."""
IN_T1 = "ąĄęĘįĮųŲðÐþÞđĐŋŊ„"
"""Those that it reads given the font encoding T1."""
_SYMBOLS = {
    "times": "\N{MULTIPLICATION SIGN}",
    "div": "÷",
    "pm": "±",
    "cdot": "·⋅",
    "infty": "∞",
    "leq": "≤",
    "geq": "≥",
    "neq": "≠",
    "ll": "≪«",
    "gg": "≫»",
    "approx": "≈",
    "equiv": "≡",
    "succ": "≻",
    "prec": "≺",
    "in": "∈",
    "notin": "∉",
    "emptyset": "∅",
    "cap": "∩",
    "neg": "¬",
    "wedge": "∧",
    "sum": "∑",
    "surd": "√",
    "partial": "∂",
    "leftarrow": "←",
    "rightarrow": "→",
    "uparrow": "↑",
    "downarrow": "↓",
    "leftrightarrow": "↔",
    "Rightarrow": "⇒",
    "spadesuit": "♠",
    "heartsuit": "♥♡",
    "diamondsuit": "♦♢",
    "clubsuit": "♣",
    "ell": "\N{SCRIPT SMALL L}",
    "mu": "\N{MICRO SIGN}",
    "epsilon": "ϵ",
    "phi": "ϕ",
}
_SMALL_GREEK = (
    r"\alpha \beta \gamma \delta \varepsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi o \pi \rho "
    r"\varsigma \sigma \tau \upsilon \varphi \chi \psi \omega"
)
_CAPITAL_GREEK = (
    r"A B \Gamma \Delta E Z H \Theta I K \Lambda M N \Xi O \Pi P \Sigma \Sigma T \Upsilon \Phi X \Psi \Omega"
)
_MATHS = {
    **{character: "\\" + name for name, characters in _SYMBOLS.items() for character in characters},
    **{chr(code): name for code, name in enumerate(_SMALL_GREEK.split(), 0x3B1)},
    **{chr(code): rf"\mathrm{{{name}}}" for code, name in enumerate(_CAPITAL_GREEK.split(), 0x391)},
    "$": r"\$",  # as text it comes from a font that may be a bitmap
    "−": "-",
    "°": r"^\circ",
    "\N{PRIME}": "'",
    "½": r"\frac12",
    "⅓": r"\frac13",
    "⅔": r"\frac23",
    "¼": r"\frac14",
    "¾": r"\frac34",
}
_SCRIPTS = {"_": "₀₁₂₃₄₅₆₇₈₉₊₋", "^": "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"}
_UNSCRIPTED = "0123456789+-"
_PIECE = re.compile("|".join([*(f"[{script}]+" for script in _SCRIPTS.values()), "."]))
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327", "`'^~=u.\"rHvdc", strict=True)
)
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=[!?`])(?=`)|(?<=')(?=')|(?<=,)(?=,)")
_MINUS = re.compile(r"(?<![\w)\]-])-(?=\.?\d|∞)")
_EXPONENT = re.compile(r"(?<![\w.])(\d[\d.]*)e([-+]\d+)\b")
_INFINITY = re.compile(r"(?:^|(?<=[ (-]))inf(?=$|[,)])")


def escaped(text: str) -> str:
    """A character that pdflatex cannot set stays as it is, and `unsettable` finds it."""
    text = _MINUS.sub("−", unicodedata.normalize("NFC", printable(text)))
    return r"\kern0pt".join("".join(map(_piece, _PIECE.findall(part))) for part in _LIGATURE.split(text))


def escaped_numbers(text: str) -> str:
    """The same for text that may have numbers such as `inf` and `1e-07`."""
    return escaped(_EXPONENT.sub(_power_of_ten, _INFINITY.sub("∞", text)))


def _power_of_ten(number: re.Match[str]) -> str:
    exponent = str(int(number[2])).translate(str.maketrans(_UNSCRIPTED, _SCRIPTS["^"]))
    return f"{number[1]}\N{MULTIPLICATION SIGN}10{exponent}"


def unsettable(latex: str) -> str:
    """The characters in it that need another engine than pdflatex."""
    return "".join(dict.fromkeys(each for each in latex if not each.isascii() and each not in _UNDERSTOOD + IN_T1))


def _piece(piece: str) -> str:
    """A character, or a whole subscript or superscript."""
    for sign, script in _SCRIPTS.items():
        if piece[0] in script:
            return f"${sign}{{{piece.translate(str.maketrans(script, _UNSCRIPTED))}}}$"
    return _character(piece)


def _character(character: str) -> str:
    if character in _TEXT:
        return _TEXT[character]
    if character in _MATHS:
        return f"${_MATHS[character]}$"
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return character
