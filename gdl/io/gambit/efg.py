"""Reading `.efg` files. Each step works on all the nodes at once, as columns in the file's pre-order."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property, partial
from typing import NamedTuple

import attrs
import numpy as np

from gdl.diagnostics import Diagnostic, Note, Source, Span
from gdl.io.gambit.tokens import END, OPEN, STRING, Tokens, distinct, unescaped
from gdl.io.problems import CONTRADICTORY, MALFORMED, RELABELLED, TOO_LARGE
from gdl.io.tables.cells import Coded
from gdl.model.arrays import Ints, Number, Numbers, items_of, row_of_each, starts_of, to_fractions
from gdl.model.game import GameTree
from gdl.model.lottery import checked_lottery
from gdl.model.names import Names
from gdl.text import counted

_NODES = re.compile(rb"(?:(?:ts|psnns?+(?:{s++})?+|csns?+(?:{(?:sn)++})?+)ns?+(?:{n*+})?+)*+")
_NODE_PREFIX = re.compile(
    rb"(?:p(?:s(?:n(?:ns?(?:{s*(?:(?<=s)})?)?)?)?)?|c(?:s(?:ns?(?:{(?:sn)*(?:(?<=n)}|s)?)?)?)?|ts?)?"
)
_FORMS = {
    ord("p"): 'a decision as p "name" player set "set name" { "action" … } outcome',
    ord("c"): 'chance as c "name" set "set name" { "label" probability … } outcome',
    ord("t"): 'an end as t "name" outcome "outcome name" { payoff … }',
}


class _Mentions(NamedTuple):
    """Mentions of numbered sets or outcomes: each one's number, name and opening brace, or -1, as tokens."""

    number: Ints
    name: Ints
    brace: Ints

    @classmethod
    def at(cls, tokens: Tokens, number: Ints) -> _Mentions:
        named = tokens.kinds[number + 1] == STRING
        brace = number + 1 + named
        return cls(number, np.where(named, number + 1, -1), np.where(tokens.kinds[brace] == OPEN, brace, -1))

    def full(self) -> Ints:
        return np.flatnonzero(self.brace >= 0)

    def definitions(self, tokens: Tokens, key: Ints, what: str) -> Ints:
        """For each mention, the first full one with its key, as a position in `full()`."""
        keys, first = np.unique(key[self.full()], return_index=True)
        found = np.searchsorted(keys, key)
        for token in self.number[np.append(keys, -1)[found] != key][:1]:
            message = f"{what} {tokens.span(token).text} is never spelt out"
            raise CONTRADICTORY.error(tokens.span(token), message, 'follow its number with "name" { … } at least once')
        return first[found]


def read_efg(source: Source, max_size: int, exact: bool = False) -> GameTree:
    tokens = Tokens.of(source)
    title, players, at = tokens.header("EFG", "2")
    node = _nodes(tokens, tokens.expect(b"s?", at, ""))
    if len(node) > max_size:
        message = f"the tree has {len(node):,} nodes, past the limit of {max_size:,}"
        raise TOO_LARGE.error(tokens.span(node[max_size]), message, "raise the limit with --max-size")
    warnings: list[Diagnostic] = []
    inner = np.flatnonzero(tokens.kinds[node] != ord("t"))
    moves = _Moves.read(tokens, node[inner], len(players), exact, warnings)
    arity, definition, outcome = np.zeros(len(node), np.int64), np.full(len(node), -1), node + 2
    arity[inner], definition[inner], outcome[inner] = np.diff(moves.starts)[moves.of], moves.of, moves.after

    order = np.argsort(_depths(tokens, node, arity), kind="stable")
    child_start, definition = starts_of(arity[order], 1), definition[order]
    branch = items_of(moves.starts, definition[definition >= 0])
    mover = np.append(moves.player, GameTree.END)[definition]
    sets = Coded.of(definition[mover >= 0].tolist())
    chosen = np.array(sets.texts, np.int64)
    node_infoset = mover.copy()
    node_infoset[mover >= 0] = sets.codes
    return GameTree(
        title=title,
        players=players,
        points=_SetNames(tokens, players, moves.player[chosen], moves.number[chosen], moves.name[chosen]),
        labels=moves.labels,
        infoset_player=moves.player[chosen],
        choice_start=starts_of(np.diff(moves.starts)[chosen]),
        choice_label=moves.label[items_of(moves.starts, chosen)],
        child_start=child_start,
        node_infoset=node_infoset,
        node_label=np.append(-1, moves.label[branch]),
        node_probability=np.append(_filled(1, 1, exact), moves.probability[branch]),
        payoffs=_payoffs(tokens, outcome[order], child_start, len(players), exact),
        warnings=tuple(warnings),
        span=tokens.span(0),
        places=partial(_place, source, tokens.starts[node[order]]),
        build_exact=partial(read_efg, source, max_size, exact=True),
    )


def _place(source: Source, offsets: Ints, node: int) -> Span:
    return Span(source, int(offsets[node]), int(offsets[node]) + 1)


def _filled(shape: int | tuple[int, int], value: int, exact: bool) -> Numbers:
    return np.full(shape, to_fractions(value).item() if exact else float(value))


def _nodes(tokens: Tokens, first: int) -> Ints:
    """The first token of each node."""
    end = tokens.expect(_NODES.pattern, first, "")
    nodes = np.flatnonzero(np.isin(tokens.kinds[: end + 1], list(_FORMS)))
    if tokens.kinds[end] == END and len(nodes):
        return nodes
    form = _FORMS[tokens.kinds[nodes[-1]]] if len(nodes) else "the nodes, each starting with p, c or t"
    prefix = _NODE_PREFIX.pattern if tokens.kinds[end] != OPEN else b"{n*"
    raise tokens.unexpected(tokens.expect(prefix, end, ""), form)


def _depths(tokens: Tokens, node: Ints, arity: Ints) -> Ints:
    awaited = 1 + np.cumsum(arity - 1)
    for last in np.flatnonzero(awaited[:-1] == 0)[:1]:
        fix = "remove what follows, or give an earlier move the action that leads here"
        raise MALFORMED.error(tokens.span(node[last + 1]), "the tree is complete before this node", fix)
    if awaited[-1]:
        message = f"the file ends with {counted(int(awaited[-1]), 'branch', 'branches')} leading nowhere"
        raise MALFORMED.error(tokens.span(-1), message, "write a node for each action, in pre-order")
    waiting, depths = [0], []
    for children in arity.tolist():
        depths.append(depth := waiting.pop())
        if children:
            waiting += [depth + 1] * children
    return np.array(depths)


@attrs.frozen(kw_only=True, eq=False)
class _Moves:
    """The sets that are spelt out, chance's included. The branches of set `s` begin at `starts[s]`."""

    of: Ints
    """Each inner node's set."""
    after: Ints
    """The token that follows each inner node's set."""
    player: Ints
    number: Ints
    name: Ints
    starts: Ints
    labels: tuple[str, ...]
    label: Ints
    probability: Numbers

    @classmethod
    def read(cls, tokens: Tokens, node: Ints, players: int, exact: bool, warnings: list[Diagnostic]) -> _Moves:
        decides = tokens.kinds[node] == ord("p")
        player = np.full(len(node), GameTree.CHANCE)
        player[decides] = tokens.counts(node[decides] + 2, "a player's number", 1, players) - 1
        mentions = _Mentions.at(tokens, node + 2 + decides)
        number = tokens.counts(mentions.number, "a set's number", 0)
        of, full = mentions.definitions(tokens, (player + 1) << 31 | number, "set"), mentions.full()
        opens, closes, stride = mentions.brace[full], tokens.closing(mentions.brace[full]), 2 - decides[full]
        after = np.maximum(mentions.number, mentions.name) + 1
        after[full] = closes + 1
        starts = starts_of((closes - opens - 1) // stride)
        owner = row_of_each(starts)
        position = np.arange(len(owner)) - starts[owner]
        branch = opens[owner] + 1 + position * stride[owner]

        def differing(sets: Ints, what: str) -> tuple[Span, str, str, list[Note]]:
            here, there = (tokens.span(opens[each], closes[each]) for each in (sets[0], of[full[sets[0]]]))
            message = f"set {number[full[sets[0]]]} has other {what} here than at its first node"
            return here, message, "make them the same, or give this node a set of its own", [Note("first", there)]

        if len(unequal := np.flatnonzero(np.diff(starts) != np.diff(starts)[of[full]])):
            raise CONTRADICTORY.error(*differing(unequal, "numbers of actions"))
        original = starts[of[full]][owner] + position
        labels, label = _labels(tokens.raw_strings(branch), starts)
        if len(unequal := owner[label != label[original]]):
            warnings.append(RELABELLED.at(*differing(unequal, "labels, which go by position,")))
        probability, lotteries = _filled(len(branch), 1, exact), dict[str, list[Number]]()
        for each in np.flatnonzero(stride == 2).tolist():
            span, own = tokens.span(opens[each], closes[each]), slice(starts[each], starts[each + 1])
            if span.text not in lotteries:
                chances = tokens.numbers(branch[own] + 1, exact=True).tolist()
                lotteries[span.text] = checked_lottery(chances, span, warnings.append)
            probability[own] = lotteries[span.text]
        if len(unequal := owner[probability != probability[original]]):
            raise CONTRADICTORY.error(*differing(unequal, "probabilities"))
        return cls(
            of=of,
            after=after,
            player=player[full],
            number=number[full],
            name=mentions.name[full],
            starts=starts,
            labels=labels,
            label=label,
            probability=probability,
        )


def _labels(texts: list[str], starts: Ints) -> tuple[tuple[str, ...], Ints]:
    """The distinct labels and each branch's, none blank and no two of a set alike."""
    raw = Coded.of(texts)
    coded = Coded.of(list(map(unescaped, raw.texts)))
    label, owner = coded.codes[raw.codes], row_of_each(starts).astype(np.int64)
    pairs = np.sort(owner << 31 | label)
    blank = coded.texts.index("") if "" in coded.texts else -1
    faulty = np.union1d(pairs[1:][np.diff(pairs) == 0] >> 31, owner[label == blank])
    if len(faulty):
        texts = [coded.texts[code] for code in label.tolist()]
        for first, last in zip(starts[faulty].tolist(), starts[faulty + 1].tolist(), strict=True):
            texts[first:last] = distinct(texts[first:last])
        coded = Coded.of(texts)
        label = coded.codes
    return tuple(coded.texts), label


def _payoffs(tokens: Tokens, outcome: Ints, child_start: Ints, players: int, exact: bool) -> Numbers:
    """What is paid along the play to each end, given the token of each node's outcome."""
    number = tokens.counts(outcome, "an outcome's number", 0)
    unpaid = _Mentions.at(tokens, outcome[number == 0])
    for token in unpaid.number[unpaid.full()][:1]:
        message = "outcome 0 is no outcome, and cannot have payoffs"
        raise CONTRADICTORY.error(tokens.span(token), message, "give this outcome a number of its own")
    paying = np.flatnonzero(number)
    paying = paying[np.argsort(outcome[paying], kind="stable")]
    mentions = _Mentions.at(tokens, outcome[paying])
    of, full = mentions.definitions(tokens, number[paying], "outcome"), mentions.full()
    lists = tokens.payoffs(mentions.brace[full] + 1, players)
    is_inner = np.diff(child_start) > 0
    adds_up = bool(is_inner[paying].any())
    # Amounts add up as fractions, so that each total is rounded only once.
    fractions = exact or adds_up
    amounts = tokens.numbers(lists, fractions)
    for wrong in np.flatnonzero((amounts != amounts[of[full]]).any(axis=1))[:1]:
        here, there = (tokens.span(lists[each, 0], lists[each, -1]) for each in (wrong, of[full[wrong]]))
        message = f"outcome {number[paying[full[wrong]]]} has other payoffs here than at its first mention"
        raise CONTRADICTORY.error(here, message, "give this outcome a number of its own", [Note("first", there)])
    payoffs = _filled((len(outcome), players), 0, fractions)
    payoffs[paying] = amounts[of]
    if adds_up:
        first, last = 0, 1
        while first < last:
            below = slice(child_start[first], child_start[last])
            payoffs[below] += np.repeat(payoffs[first:last], np.diff(child_start[first : last + 1]), axis=0)
            first, last = below.start, below.stop
        payoffs[is_inner] = _filled(1, 0, exact=True)
    return payoffs if exact else payoffs.astype(float, copy=False)


@attrs.frozen(eq=False, repr=False)
class _SetNames(Names):
    """A set keeps its name if no other has it. Else it is `Player:number`, or `Player` if it is their only set."""

    tokens: Tokens
    players: tuple[str, ...]
    player: Ints
    number: Ints
    token: Ints

    @cached_property
    def _names(self) -> list[str]:
        given = np.full(len(self), "", object)
        given[self.token >= 0] = self.tokens.strings(self.token[self.token >= 0])
        uses, sets = Counter(given), np.bincount(self.player).tolist()
        names = [
            name if name and uses[name] == 1 else self.players[player] + (f":{number}" if sets[player] > 1 else "")
            for name, player, number in zip(given, self.player.tolist(), self.number.tolist(), strict=True)
        ]
        return distinct(names)

    def __len__(self) -> int:
        return len(self.player)

    def name(self, position: int) -> str:
        return self._names[position]

    def tolist(self) -> list[str]:
        return list(self._names)
