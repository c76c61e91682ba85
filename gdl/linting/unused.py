"""Rules for what is declared and never used. A name that starts with `_` is left in peace."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

import numpy as np

from gdl.builder.resolution import Named, names_in, word_of
from gdl.diagnostics import Diagnostic, GdlError, Span
from gdl.io.tables.sheets import find_header
from gdl.linting import problems
from gdl.linting.rule import LintRule, Subject
from gdl.loading import read_beside
from gdl.model.base import Game
from gdl.model.game import GameTree
from gdl.model.stochastic import StochasticGame
from gdl.syntax import nodes
from gdl.syntax.literals import normal
from gdl.syntax.tables import is_row

QUOTED = re.compile(r"`\(?([^`]*?)\)?`")
MOST_SEARCHES = 50
"""For more words than this, one pass over all the words of a table is quicker than a search for each."""


def _unused(subject: Subject, declared: Iterable[Named]) -> list[Named]:
    left = _worth_a_warning(subject, [name for name in declared if not subject.names.is_used(name)])
    try:
        tables = normal("\n".join(_tables(subject))) if left else ""
    except GdlError:
        return []  # the table that cannot be read may be what uses them
    used = _words_in(tables, {word_of(name) for name in left})
    return [name for name in left if word_of(name) not in used]


def _worth_a_warning(subject: Subject, names: list[Named]) -> list[Named]:
    """Not those that an error is already about, or offers as the word that was meant."""
    errors = subject.names.diagnostics
    blamed = {error.span for error in errors}
    offered = {word for error in errors for word in QUOTED.findall(error.fix)}
    return [
        name
        for name in names
        if name.span not in blamed and word_of(name) not in offered and not word_of(name).startswith("_")
    ]


def _tables(subject: Subject) -> Iterator[str]:
    """The rows of each table. A header is left out, since its `p` is no use of a parameter `p`."""
    for table in subject.names.tables:
        if isinstance(table, nodes.TableFile):
            file = read_beside(subject.source, table.name, table.span)
            yield find_header(Span(file, 0, len(file.text))).body.text
        else:
            text = table.body.text
            header_end = next((line.end() for line in re.finditer(".+", text) if is_row(line[0])), 0)
            text = text[header_end:]
            yield re.sub(r'("[^"\n]*")|#.*', r"\1", text) if "#" in text else text


def _words_in(text: str, words: set[str]) -> set[str]:
    if len(words) > MOST_SEARCHES:
        return words.intersection(word[0] for word in re.finditer(r"\w+", text))
    # The word comes first in the pattern, so that the search runs at the speed of `in`.
    return {word for word in words if re.search(rf"{re.escape(word)}(?<!\w{re.escape(word)})(?!\w)", text)}


class UnusedParameter(LintRule):
    problem = problems.UNUSED_PARAMETER

    def check_syntax(self, file: nodes.File) -> Iterator[Diagnostic]:
        declared = [each.name for each in file.declarations if isinstance(each, nodes.Param)]
        for name in _unused(self.subject, declared):
            message = f"the parameter `{word_of(name)}` is never used, so setting it changes nothing"
            yield self.problem.at(name.span, message, "use it, or delete it")


class UnusedConstant(LintRule):
    problem = problems.UNUSED_CONSTANT

    def check_syntax(self, file: nodes.File) -> Iterator[Diagnostic]:
        declared: list[Named] = []
        # A written-out tree is long to walk, and seldom has a `let` in it.
        for node in (node for each in file.declarations if "let" in each.span.text for node in nodes.walk(each)):
            if isinstance(node, nodes.Function):
                declared.append(node.name)
            elif isinstance(node, nodes.Let | nodes.LetStep):
                declared += names_in(node.pattern)
        for name in _unused(self.subject, declared):
            fix = f"use it, delete it, or call it `_{word_of(name)}`"
            yield self.problem.at(name.span, f"`{word_of(name)}` is never used", fix)


class UnusedRule(LintRule):
    problem = problems.UNUSED_RULE

    def check_syntax(self, file: nodes.File) -> Iterator[Diagnostic]:
        names, declarations = self.subject.names, file.declarations
        starts = [each.span.start for each in declarations]
        calls: dict[int, list[nodes.Rule]] = {id(each): [] for each in declarations}
        for use, definition in names.references:
            if isinstance(callee := names.declaration(definition), nodes.Rule):
                calls[id(declarations[bisect_right(starts, use.span.start) - 1])].append(callee)
        rules = [each for each in declarations if isinstance(each, nodes.Rule)]
        pending: list[nodes.Node] = [each for each in declarations if isinstance(each, nodes.Start)]
        if not pending and not names.tables:
            return
        suspects = set(map(id, _worth_a_warning(self.subject, [rule.name for rule in rules])))
        pending += [rule for rule in rules if id(rule.name) not in suspects]
        while pending:
            pending += calls.pop(id(pending.pop()), ())
        for rule in rules:
            if id(rule) in calls:
                message = f"nothing leads from `start` to the {rule.kind} `{rule.name.word}`"
                yield self.problem.at(rule.name.span, message, "call it from a step, or delete it")


class UnusedPlayer(LintRule):
    problem = problems.UNUSED_PLAYER
    accepts = Game

    def check(self, game: GameTree | StochasticGame) -> Iterator[Diagnostic]:
        if not self.subject.file or len(game.players) == 1:
            return
        for player in np.flatnonzero(np.bincount(game.point_player, minlength=len(game.players)) == 0):
            name = game.players[player]
            # One who only receives, like the dictator's partner, is still part of the game.
            declared = self.subject.names.declared.get(name) if _is_indifferent(game, int(player)) else None
            if declared and _unused(self.subject, [declared]) and not _is_spelt(self.subject.file, name):
                message = f"`{name}` never moves, and gets the same whatever happens"
                yield self.problem.at(declared.span, message, "give them a move, or delete them and their payoffs")


def _is_indifferent(game: GameTree | StochasticGame, player: int) -> bool:
    if isinstance(game, GameTree):
        return bool(np.ptp(game.payoffs[game.ends, player]) == 0)
    final = game.objective.final_values
    return not game.branch_reward[:, player].any() and (final is None or not final[:, player].any())


def _is_spelt(file: nodes.File, player: str) -> bool:
    return any(isinstance(node, nodes.Constant) and node.value == player for node in nodes.walk(file))
