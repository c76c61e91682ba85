"""What can still be found in a file whose first error stopped the parser or the evaluator."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from fractions import Fraction

from gdl.builder import check_names
from gdl.builder import problems as build
from gdl.builder.step_checking import is_rest
from gdl.diagnostics import Diagnostic, GdlError, Span
from gdl.model.lottery import checked_lottery
from gdl.syntax import nodes
from gdl.syntax import problems as syntax
from gdl.syntax.parser import Reading

WORD = re.compile(r"[^\W\d]\w*")
OPENS_BLOCK = re.compile(r"(?:\s++|#.*+)*+\{")
OF_WORDS = {
    problem.code
    for problem in (
        build.UNDEFINED_NAME,
        build.UNDEFINED_RULE,
        build.BARE_PAYOFF,
        build.UNQUOTED_STRING,
        build.ARGUMENT_COUNT,
        build.UNKNOWN_PROPERTY,
    )
}


def after_syntax_errors(reading: Reading) -> list[Diagnostic]:
    """The errors in the rest of the file that the dropped parts cannot have caused."""
    if not reading.file or not reading.file.span.text:
        return []
    # A block whose head was dropped comes back as a `start` that begins at its brace.
    whole = tuple(each for each in reading.file.declarations if not each.span.text.startswith("{"))
    file = nodes.File(reading.file.span, reading.file.kind, None, whole)
    dropped_words = {word for span in reading.dropped for word in WORD.findall(span.text)}
    misread = _misread(file, reading.errors)
    misread_starts = [each.start for each in misread]
    breaks = sorted(error.span.start for error in reading.errors if error.span)

    def is_sure(found: Diagnostic, span: Span) -> bool:
        is_made_up = span.text[:1] in ("", "{")
        above = bisect_right(misread_starts, span.start) - 1
        if is_made_up or (above >= 0 and span.start < misread[above].end):
            return False
        if found.code in OF_WORDS:
            is_head = OPENS_BLOCK.match(span.source.text, span.end) and found.code != build.UNDEFINED_NAME.code
            return not is_head and dropped_words.isdisjoint(WORD.findall(span.text)[:1])
        return bisect_left(breaks, span.start) == bisect_left(breaks, span.end)

    named = [found for found in check_names(file) if found.code in (*OF_WORDS, build.PAYOFF_COUNT.code)]
    return [found for found in (*named, *in_written_moves(file)) if found.span and is_sure(found, found.span)]


def _misread(file: nodes.File, errors: list[Diagnostic]) -> list[Span]:
    """A lost brace changes the scopes of its own declaration, and can push a block's `let` out to the top."""
    unbalanced = (syntax.UNCLOSED.code, syntax.UNOPENED.code)
    lost = [e.span.start for e in errors if e.code in unbalanced and e.span and e.span.text not in tuple("()[]")]
    return [
        each.span
        for each in (file.declarations if lost else ())
        if (isinstance(each, nodes.Let) and each.span.column > 1)
        or any(each.span.start <= offset <= each.span.end for offset in lost)
    ]


def in_written_moves(file: nodes.File) -> Iterator[Diagnostic]:
    """The evaluator stops at its first fault. These are the ones like it that need no evaluation."""
    for move in nodes.walk(file):
        if isinstance(move, nodes.Decision | nodes.Choose) or (isinstance(move, nodes.Chance) and file.kind == "game"):
            yield from _repeated_labels(move.block)
        if isinstance(move, nodes.Chance) and not move.uniform and move.block:
            yield from _wrong_probabilities(move)


def _repeated_labels(block: nodes.Block) -> Iterator[Diagnostic]:
    seen = set()
    for branch in block:
        if isinstance(branch, nodes.Branch) and len(branch.labels) == 1 and not branch.labels[0].arguments:
            word = branch.labels[0].word
            if word in seen:
                message = f"this move has two branches labelled `{word}`"
                yield build.REPEATED_LABEL.at(branch.span, message, "give each its own label")
            seen.add(word)


def _wrong_probabilities(lottery: nodes.Chance) -> tuple[Diagnostic, ...]:
    written = [branch.probability if isinstance(branch, nodes.Branch) else None for branch in lottery.block]
    takes_rest = is_rest(written[-1])
    numbers = list(map(_literal, written[:-1] if takes_rest else written))
    probabilities = [number for number in numbers if number is not None]
    if len(probabilities) < len(numbers):
        return ()
    if takes_rest:
        probabilities.append(Fraction(1) - sum(probabilities))
    try:
        checked_lottery(probabilities, lottery.span, lambda _warning: None)
    except GdlError as error:
        return error.diagnostics
    return ()


def _literal(expression: nodes.Expression | None) -> Fraction | None:
    """The value of a number, or of one number over another."""
    match expression:
        case nodes.Constant(value=int(number) | (Fraction() as number)):
            return Fraction(number)
        case nodes.Arithmetic(operands=(nodes.Constant() as top, nodes.Constant() as bottom), operators=("/",)):
            above, below = _literal(top), _literal(bottom)
            return above / below if above is not None and below else None
    return None
