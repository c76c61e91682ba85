"""The tokens of a Gambit file as arrays, and the header that both kinds of file begin with."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

import attrs
import numpy as np

from gdl.diagnostics import GdlError, Source, Span
from gdl.io.problems import MALFORMED
from gdl.model.arrays import Floats, Ints, Numbers
from gdl.syntax.literals import NUMERAL, normal, number_value

STRING, NUMBER, OPEN, CLOSE, OTHER, END = b"sn{}x$"
_KIND = np.full(256, OTHER, np.uint8)
_KIND[list(b'"{}pct0123456789+-.')] = list(b"s{}pct" + b"n" * 13)
_DIGIT = np.full(256, np.nan)
_DIGIT[list(b"0123456789")] = range(10)
_IN_WORD = bytes(byte > 32 and byte not in b'"{},\xa0' for byte in range(256))


@attrs.frozen(eq=False)
class Tokens:
    """`kinds` has a letter for each token and ends in `$`, so that a regular expression can check the grammar.

    The letters are `s` for a string, `n` for a number, the braces, the words `p`, `c` and `t`, and `x` for all else.
    """

    source: Source
    kinds: Ints
    starts: Ints
    ends: Ints
    data: bytes
    """The text, a byte for each character, and a space."""

    @classmethod
    def of(cls, source: Source) -> Tokens:
        data = source.text.encode("latin-1", "replace") + b" "
        characters = np.frombuffer(data, np.uint8)
        quotes = np.flatnonzero(characters == ord('"'))
        quotes = quotes[characters[quotes - 1] != ord("\\")]
        # A string that is never closed becomes a token that no grammar takes.
        edges = np.append(quotes, len(data) - 1) if len(quotes) % 2 else quotes
        outside = np.repeat(np.arange(len(edges) + 1) % 2 == 0, np.diff(edges, prepend=0, append=len(data)))
        in_word = np.frombuffer(data.translate(_IN_WORD), bool) & outside
        begins = ((characters == ord("{")) | (characters == ord("}"))) & outside
        finishes = begins.copy()
        begins |= in_word > np.append(False, in_word[:-1])
        finishes |= in_word > np.append(in_word[1:], False)
        begins[edges[::2]] = finishes[edges[1::2]] = True
        starts, ends = np.flatnonzero(begins), np.flatnonzero(finishes) + 1
        kinds = _KIND[characters[starts]]
        kinds[(ends - starts > 1) & (kinds != STRING) & (kinds != NUMBER)] = OTHER
        if len(quotes) % 2:
            kinds[-1] = OTHER
        last = len(source.text.rstrip())
        return cls(source, np.append(kinds, np.uint8(END)), np.append(starts, last), np.append(ends, last), data)

    @cached_property
    def letters(self) -> bytes:
        return self.kinds.tobytes()

    def span(self, first: int, last: int | None = None) -> Span:
        return Span(self.source, int(self.starts[first]), int(self.ends[first if last is None else last]))

    def expect(self, pattern: bytes, at: int, form: str) -> int:
        """The token after those that match the pattern from `at`."""
        match = re.compile(pattern).match(self.letters, at)
        if not match:
            raise self.unexpected(at, form)
        return match.end()

    def unexpected(self, at: int, form: str) -> GdlError:
        span = self.span(at)
        if self.kinds[at] == END:
            return MALFORMED.error(span, "the file ends too soon", f"write {form}")
        if self.kinds[at] == OTHER and span.text.startswith('"'):
            return MALFORMED.error(span, "this quote is never closed", "close it, or one before it")
        return MALFORMED.error(span, f"`{span.text[:40]}` is not expected here", f"write {form}")

    def raw_strings(self, at: Ints) -> list[str]:
        text = self.source.text
        bounds = zip((self.starts[at] + 1).tolist(), (self.ends[at] - 1).tolist(), strict=True)
        return [text[start:end] for start, end in bounds]

    def strings(self, at: Iterable[int]) -> list[str]:
        return list(map(unescaped, self.raw_strings(np.fromiter(at, np.int64))))

    def fraction(self, at: int) -> Fraction:
        span = self.span(at)
        match = NUMERAL.fullmatch(span.text)
        bottom = match and number_value(match[3] or "1", span)
        if not (match and bottom):
            raise MALFORMED.error(span, f"`{span.text[:40]}` is not a number", "write one such as 2, -0.5 or 1/3")
        value = Fraction(number_value(match[2], span), bottom)
        if value > 1e300:
            raise MALFORMED.error(span, "this number is too large", "keep it below 1e300")
        return -value if match[1] == "-" else value

    def numbers(self, at: Ints, exact: bool) -> Numbers:
        if not exact:
            return self.floats[at]
        known: dict[str, Fraction] = {}
        text, flat = self.source.text, at.ravel()
        words = [
            text[start:end] for start, end in zip(self.starts[flat].tolist(), self.ends[flat].tolist(), strict=True)
        ]
        for word, token in zip(words, flat.tolist(), strict=True):
            if word not in known:
                known[word] = self.fraction(token)
        return np.array([known[word] for word in words], object).reshape(at.shape)

    @cached_property
    def floats(self) -> Floats:
        """The value of each token that is a number. Most are whole, and are read a digit at a time, all together."""
        at = np.flatnonzero(self.kinds == NUMBER)
        values = np.zeros(len(self.kinds))
        values[at] = whole = _whole_numbers(np.frombuffer(self.data, np.uint8), self.starts[at], self.ends[at])
        at = at[np.isnan(whole)]
        words = list(map(self.data.__getitem__, map(slice, self.starts[at].tolist(), self.ends[at].tolist())))
        joined = b"".join(words)
        with suppress(ValueError, ArithmeticError):
            if b"_" not in joined:
                values[at] = np.fromiter(map(_rounded if b"/" in joined else float, words), float, len(at))
        doubtful = at[~(abs(values[at]) <= 1e300)]
        values[doubtful] = self.numbers(doubtful, exact=True)
        return values

    def counts(self, at: Ints, what: str, low: int, high: int = 2**31 - 1) -> Ints:
        """Whole numbers within a range."""
        values = self.floats[at]
        for token in at[(values < low) | (values > high) | (values != values.round())][:1]:
            message = f"{what} cannot be {self.span(token).text}"
            raise MALFORMED.error(self.span(token), message, f"write a whole number from {low} to {high:,}")
        return values.astype(np.int64)

    def closing(self, opens: Ints) -> Ints:
        closes = np.flatnonzero(self.kinds == CLOSE)
        return closes[np.searchsorted(closes, opens)]

    def payoffs(self, firsts: Ints, players: int) -> Ints:
        """The tokens of lists of payoffs that start at `firsts` and end at a brace."""
        ends = self.closing(firsts)
        for wrong in np.flatnonzero(ends - firsts != players)[:1]:
            message = f"the number of payoffs is {ends[wrong] - firsts[wrong]}, and of players {players}"
            raise MALFORMED.error(self.span(firsts[wrong], ends[wrong]), message, "give one payoff for each player")
        return firsts[:, None] + np.arange(players)

    def header(self, name: str, version: str) -> tuple[str, tuple[str, ...], int]:
        """The title, the players, and the token that follows them."""
        form = f'{name} {version} R "title" {{ "Player 1" "Player 2" }} at the top'
        for at, allowed in enumerate([[name], [version], ["R", "D"]]):
            if self.span(at).text not in allowed:
                raise self.unexpected(at, form)
        at = 3
        for pattern in (b"s", b"{", b"s+", b"}"):
            at = self.expect(pattern, at, form)
        title, *players = self.strings([3, *range(5, at - 1)])
        return title, tuple(distinct(players, "Player ")), at


def _whole_numbers(characters: Ints, starts: Ints, ends: Ints) -> Floats:
    """The value of each word of up to 15 digits, with or without a minus sign; NaN for any other."""
    negative = characters[starts] == ord("-")
    starts = starts + negative
    lengths, values = ends - starts, np.full(len(starts), np.nan)
    for length in range(1, min(lengths.max(), 15) + 1):
        words = np.flatnonzero(lengths == length)
        first, total = starts[words], np.zeros(len(words))
        for place in range(length):
            total = 10 * total + _DIGIT[characters[place:][first]]
        values[words] = total
    return np.where(negative, 0 - values, values)


def _rounded(word: bytes) -> float:
    top, slash, bottom = word.partition(b"/")
    return int(top) / int(bottom) if slash else float(word)


def unescaped(text: str) -> str:
    return normal(text.replace('\\"', '"').strip())


def distinct(names: list[str], blank: str = "") -> list[str]:
    """Names that all differ: a blank one becomes its position, and a repeated one is followed by its position."""
    taken, seen, result = set(names), {""}, []
    for position, name in enumerate(names, 1):
        if name in seen:
            name = f"{name} ({position})" if name else f"{blank}{position}"
            while name in taken:
                name += "'"
            taken.add(name)
        seen.add(name)
        result.append(name)
    return result
