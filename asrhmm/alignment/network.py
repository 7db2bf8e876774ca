"""The HMM of a stretch of text: every way to say its words, and ways to depart from them.

Syllables are arcs between nodes, at each of which the speaker may pause. Between words there may
also be filler states, which hear any speech. One filler state can jump to a later one, and so
leave out the words between. Costs are in the search's nats.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, product
from typing import NamedTuple

import numpy as np

from asrhmm.acoustic.topology import Topology
from asrhmm.alignment.lexicon import Syllable, phone_sets
from asrhmm.alignment.script import ScriptWord
from asrhmm.hmm.sparse import best_path, sparse_hmm
from asrhmm.phonetics.phones import SILENCE

PAUSE, FILLER = -1, -2  # a frame's arc, where it has none
_SPOKEN_ASIDE = 3.0  # for each syllable, so that laughter is not taken for the 笑 of （笑）


class Departure(NamedTuple):
    """What it costs to leave the text."""

    opening: float
    skipping: float  # for each syllable left out
    breaking: float  # more, for leaving it or rejoining it inside a clause


class Arc(NamedTuple):
    """A syllable of the network's word number `word`, between two nodes."""

    word: int
    syllable: Syllable
    source: int
    target: int
    cost: float


class Path(NamedTuple):
    """What the best path does in each frame."""

    arcs: np.ndarray  # an index into the network's arcs, PAUSE or FILLER
    parts: np.ndarray  # 1 in an initial, 2 in a final, and otherwise 0
    costs: np.ndarray  # acoustic


class ScriptHmm:
    """The HMM of `words`, whose transition costs are multiplied by the acoustic `scale`.

    A path ends after the last word. If a number of syllables is `expected`, it may end after any
    word, and those that it falls short by count as left out.
    """

    def __init__(
        self,
        topology: Topology,
        scale: float,
        words: Sequence[ScriptWord],
        departures: Sequence[Departure] = (),
        expected: float | None = None,
    ) -> None:
        self._topology, self._scale, self._expected = topology, scale, expected
        self.arcs: list[Arc] = []
        self._nodes = 1
        self._edges = [0]  # the nodes between words
        for number, word in enumerate(words):
            self._add_word(number, word)
        # A model is a phone in context: its arc, part, left neighbour, phones and right neighbour.
        self._models: list[tuple[int, int, int, tuple[int, ...], int]] = [
            (PAUSE, 0, SILENCE, (SILENCE,), SILENCE)
        ] * self._nodes
        self._links: list[tuple[int, int, float]] = [(n, n, 0.0) for n in range(self._nodes)]
        # For each node, the models that may precede a pause, and (with costs) follow one.
        self._closers: dict[int, list[int]] = defaultdict(list)
        self._openers: dict[int, list[tuple[int, float]]] = defaultdict(list)
        self._add_phones()
        for number, word in enumerate(words):
            if word.is_aside:
                self._links.append((self._edges[number], self._edges[number + 1], 0.0))
        self._due = [0, *accumulate(len(w.syllables) * (not w.is_aside) for w in words)]
        self._departures = departures
        self._cohesion = [w.cohesion[0] for w in words] + [words[-1].cohesion[1] if words else 0.0]

    def best_path(self, costs: np.ndarray, filler: np.ndarray | None = None) -> Path | None:
        """Given the costs (frames, pdfs) and a filler's (frames,); None if the words cannot fit."""
        size = self._topology.states
        pdfs, columns, scores = self._emissions(costs, filler)
        states = np.arange(len(pdfs))
        inner = states[states % size < size - 1]
        before, after, link_costs = np.array(self._links).T
        leaving = np.append(inner, before.astype(int) * size + size - 1)
        leave_costs = self._scale * self._topology.leave_costs[pdfs[leaving]]
        transitions = [
            np.column_stack([states, states, self._scale * self._topology.stay_costs[pdfs]]),
            np.column_stack(
                [
                    leaving,
                    np.append(inner + 1, after * size),
                    leave_costs + np.append(np.zeros(len(inner)), link_costs),
                ]
            ),
        ]
        firsts = len(states) + len(self._edges) * np.arange(len(self._departures))
        for first, departure in zip(firsts.tolist(), self._departures, strict=True):
            transitions.append(np.array(self._filler_transitions(first, departure)))
        fillers = len(firsts) * len(self._edges)
        starts, ends = self._starts_and_ends(len(states) + fillers, firsts)
        columns = np.append(columns, np.full(fillers, scores.shape[1] - 1))
        sources, targets, weights = np.concatenate(transitions).T
        hmm = sparse_hmm(columns, starts, ends, sources, targets, -weights)
        weight, path = best_path(hmm, scores)
        if weight == -np.inf:
            return None
        labels = np.array([model[:2] for model in self._models]).repeat(size, axis=0)
        labels = np.concatenate([labels, np.tile([FILLER, 0], (fillers, 1))])[path]
        return Path(labels[:, 0], labels[:, 1], -scores[np.arange(len(path)), columns[path]])

    def _add_word(self, number: int, word: ScriptWord) -> None:
        entry = self._edges[-1]
        for unit in word.units:
            exit_, self._nodes = self._nodes, self._nodes + 1
            for way in unit:
                inner = range(self._nodes, self._nodes + len(way.slots) - 1)
                nodes, self._nodes = [entry, *inner, exit_], inner.stop
                for place, slot in enumerate(way.slots):
                    cost = way.cost * (not place) + _SPOKEN_ASIDE * word.is_aside
                    ends = nodes[place], nodes[place + 1]
                    self.arcs += (Arc(number, s, *ends, cost + s.cost) for s in slot)
            entry = exit_
        self._edges.append(entry)

    def _add_phones(self) -> None:
        """Each phone has a copy for beside a pause, and one for beside its usual neighbour."""
        phones = [phone_sets(arc.syllable.pinyin, arc.syllable.is_foreign) for arc in self.arcs]
        lefts, rights = dict[int, int](), dict[int, int]()
        for arc, (initials, finals) in zip(self.arcs, phones, strict=True):
            lefts.setdefault(arc.target, finals[0])
            rights.setdefault(arc.source, initials[0])
        arriving, leaving = defaultdict(list), defaultdict(list)
        for index, (arc, (initials, finals)) in enumerate(zip(self.arcs, phones, strict=True)):
            opener, initial, final, closer, gap = range(len(self._models), len(self._models) + 5)
            self._models += [
                (index, 1, SILENCE, initials, finals[0]),
                (index, 1, lefts.get(arc.source, SILENCE), initials, finals[0]),
                (index, 2, initials[0], finals, rights.get(arc.target, SILENCE)),
                (index, 2, initials[0], finals, SILENCE),
            ]
            links = [*product((opener, initial), (final, closer)), (closer, arc.target)]
            if self._topology.blank_inside_syllables:
                self._models.append((index, 0, SILENCE, (SILENCE,), SILENCE))
                links += (opener, gap), (initial, gap), (gap, final), (gap, closer)
            self._links += [(arc.source, opener, arc.cost), *((a, b, 0.0) for a, b in links)]
            self._closers[arc.target].append(closer)
            self._openers[arc.source].append((opener, arc.cost))
            arriving[arc.target].append(final)
            leaving[arc.source].append((initial, arc.cost))
        for node, models in arriving.items():
            self._links += ((model, *onward) for model in models for onward in leaving[node])

    def _starts_and_ends(self, states: int, firsts: np.ndarray) -> np.ndarray:
        """Log weights, given the first filler state of each departure."""
        size, weights = self._topology.states, np.full((2, states), -np.inf)
        starts, ends = weights
        openings, skipping, breaking = np.reshape(self._departures, (-1, 3)).T
        starts[firsts] = -openings - breaking * self._cohesion[0]
        for number, (edge, due) in enumerate(zip(self._edges, self._due, strict=True)):
            if not due:  # an opening aside needs no frames, and nor does a closing one
                for model, cost in [(edge, 0.0), *self._openers[edge]]:
                    starts[model * size] = -cost
            lasts = np.array([edge, *self._closers[edge]]) * size + size - 1
            if self._expected is not None:
                shortfall = max(self._expected - due, 0) * skipping.min()
                ends[lasts] = ends[firsts + number] = -shortfall
            elif due == self._due[-1]:
                ends[lasts], ends[firsts + number] = 0, -breaking * self._cohesion[number]
        return weights

    def _filler_transitions(self, first: int, departure: Departure) -> list[tuple[int, int, float]]:
        """Jumps of 1, 4, 16... words reach any word in a few frames, without an arc to each."""
        size, found = self._topology.states, []
        for number, edge in enumerate(self._edges):
            state = first + number
            found.append((state, state, 0.0))
            breaking = departure.breaking * self._cohesion[number]
            for model in (edge, *self._closers[edge]):
                found.append((model * size + size - 1, state, departure.opening + breaking))
            for model, cost in ((edge, 0.0), *self._openers[edge]):
                found.append((state, model * size, cost + breaking))
            jump = 1
            while number + jump < len(self._edges):
                skipped = self._due[number + jump] - self._due[number]
                found.append((state, state + jump, skipped and departure.skipping * skipped))
                jump *= 4
        return found

    def _emissions(
        self, costs: np.ndarray, filler: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each state's usual pdf and its column of the scores, whose last is the filler's.

        A state that accepts several phones has a column of its own, with the best of their scores.
        """
        topology, models = self._topology, self._models
        contexts = np.array([(left, phones[0], right) for *_, left, phones, right in models])
        pdfs = topology.phone_pdfs(*contexts.T)
        columns = pdfs.copy()
        several = [index for index, model in enumerate(models) if model[3][1:]]
        counts = [len(models[index][3]) for index in several]
        members = contexts[several].repeat(counts, axis=0)
        members[:, 1] = [phone for index in several for phone in models[index][3]]
        groups = np.split(topology.phone_pdfs(*members.T), np.cumsum(counts, dtype=int))
        merged: dict[frozenset[int], int] = {}
        for index, group in zip(several, groups, strict=False):
            sets = map(frozenset, group.T.tolist())
            columns[index] = [merged.setdefault(s, costs.shape[1] + len(merged)) for s in sets]
        used, columns = np.unique(columns.ravel(), return_inverse=True)
        extra = [costs[:, list(group)].min(axis=1) for group in merged]
        extra.append(np.zeros(len(costs)) if filler is None else filler)
        own = costs[:, used[used < costs.shape[1]]]
        return pdfs.ravel(), columns, -np.hstack([own, np.array(extra).T], dtype=np.float32)
