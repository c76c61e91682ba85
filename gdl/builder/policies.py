"""Named policies: a probability for each choice of a finished model, and NaN for players who are not covered."""

from __future__ import annotations

import numpy as np

from gdl.builder import problems
from gdl.builder.amounts import joined, stored, totals
from gdl.builder.columns.kinds import Array, int_array
from gdl.builder.columns.rows import by_distinct, compress
from gdl.builder.graph.walk import Front
from gdl.builder.mdps.walk import NEXT
from gdl.builder.patterns import PatternWalk, Sites
from gdl.builder.program import Program
from gdl.builder.values import Env, Value
from gdl.diagnostics import GdlError, Note, Span, suggest
from gdl.model.arrays import first_rows, items_of, row_of_each, starts_of
from gdl.model.lottery import NEARLY_ZERO
from gdl.model.spelling import number_of
from gdl.syntax import nodes
from gdl.text import counted, listed, show_number


def named_policies(program: Program, sites: Sites) -> dict[str, Array]:
    return {node.name.word: _Policy(program, sites, node).weights() for node in program.all(nodes.Policy)}


class _Policy(PatternWalk):
    """Its steps end in actions. Each site has a *slot* for each choice of its point."""

    def __init__(self, program: Program, sites: Sites, node: nodes.Policy) -> None:
        super().__init__(program, sites)
        self.node = node
        self.label_numbers = {text: number for number, text in enumerate(self.model.labels)}
        self.counts = np.diff(self.model.choice_start)[sites.point]
        self.slot_start = starts_of(self.counts)
        self.slot_choice = items_of(self.model.choice_start, sites.point)

    def weights(self) -> Array:
        covered = self.apply(self.node.block, self.counts > 0)
        movers = self.sites.player
        wanted = {*self.named_players, *movers[covered].tolist()}
        is_wanted = np.isin(movers, list(wanted)) | (not self.model.players)
        if len(uncovered := np.flatnonzero(is_wanted & ~covered & (self.counts > 0))):
            raise self._uncovered(uncovered)
        by_slot = self._by_slot()
        by_slot[~is_wanted.repeat(self.counts)] = np.nan
        weights: Array = by_slot[first_rows(self.slot_choice, len(self.model.choice_label))]
        if len(weights) < len(by_slot):
            self._check_blind(by_slot, weights[self.slot_choice])
        return weights

    def goto(self, step: nodes.Goto, env: Env, front: Front) -> None:
        self._play(self.program.label(step.target, env), step.span, front)

    def end(self, step: nodes.End | nodes.Pay, env: Env, front: Front) -> None:
        self._play(self.program.labels.code("end"), step.span, front)

    def _play(self, label: Value, span: Span, front: Front) -> None:
        """Give the front's probability to each site's slot with that label."""
        model, labels, known, sites = self.model, self.program.labels, self.label_numbers, front.source
        wanted = by_distinct(lambda code: known.get(labels.quoted[code], known.get(labels.plain[code], -1)), [label])
        offered = items_of(self.slot_start, sites)
        fits = model.choice_label[self.slot_choice[offered]] == int_array(wanted, len(sites)).repeat(self.counts[sites])
        if np.count_nonzero(fits) < len(sites):
            point, action = int(self.sites.point[sites[0]]), labels.plain[int_array(label, 1)[0]]
            actions = list(map(model.action_name, model.choices(point)))
            fix = suggest(action, actions)
            if action.endswith(")") and all(number_of(each) is not None for each in actions):
                fix = f"to compute a number as the action, name it first: `let a = {span.text}; a`"
            if actions == [NEXT]:
                fix = f"a state without `choose` has the one action `{NEXT}`: give it that in an earlier branch"
            raise problems.ACTION_NOT_OFFERED.error(span, f"`{model.points[point]}` has no action `{action}`", fix)
        self.found.append((offered[fits], front.probability))

    def _by_slot(self) -> Array:
        exact = self.program.exact
        weights = stored(0, len(self.slot_choice), exact)
        if self.found:
            slots, probabilities = zip(*self.found, strict=True)
            slot = np.concatenate(slots)
            code, example = compress(slot, len(weights))
            total = totals(joined(probabilities, list(map(len, slots))), code, example)
            weights[slot[example]] = stored(total, len(example), exact)
        return weights

    def _uncovered(self, sites: Array) -> GdlError:
        model, name = self.model, self.node.name
        points = np.unique(self.sites.point[sites])
        others = f", nor {counted(len(points) - 1, f'other {model.point_noun}')}" if len(points) > 1 else ""
        first = int(self.sites.point[sites[0]])
        message = f"the policy `{name.word}` does not cover `{model.points[first]}`{others}"
        rest = model.players[self.sites.player[sites[0]]] if model.players else "_"
        fix = f"add a branch, such as `{rest} -> …` for all the rest"
        notes = [self.sites.note(int(sites[0]))] if np.count_nonzero(self.sites.point == first) > 1 else []
        return problems.UNCOVERED_STATE.error(name.span, message, fix, notes)

    def _check_blind(self, by_slot: Array, at_first_site: Array) -> None:
        """A policy must play alike at all the sites of an information set."""
        gap = np.abs((by_slot - at_first_site).astype(float))
        differing = np.flatnonzero(gap > (0 if self.program.exact else NEARLY_ZERO))
        if not len(differing):
            return
        site = int(row_of_each(self.slot_start)[differing[0]])
        point, name = int(self.sites.point[site]), self.node.name
        notes = [self._note_play(each, by_slot) for each in (int((self.sites.point == point).argmax()), site)]
        player = self.model.players[self.sites.player[site]]
        message = (
            f"the policy `{name.word}` uses what {player} cannot see: "
            f"it plays in two ways at the information set `{self.model.points[point]}`"
        )
        fix = "play alike in both, or let the player see what tells them apart"
        raise problems.POLICY_PEEKS.error(name.span, message, fix, notes)

    def _note_play(self, site: int, by_slot: Array) -> Note:
        slots = range(self.slot_start[site], self.slot_start[site + 1])
        shares = {self.model.action_name(self.slot_choice[slot]): by_slot[slot] for slot in slots if by_slot[slot]}
        played = listed(f"`{action}`" + ("" if p == 1 else f" {show_number(p)}") for action, p in shares.items())
        where = self.sites.note(site)
        return Note(f"{where.text}, it plays {played}", where.span)
