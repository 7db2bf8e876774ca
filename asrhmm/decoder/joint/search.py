"""A beam search over Whisper's tokens, in which the phone HMMs must account for every frame.

The decoder alone loops, skips clauses and writes on silence. Here each of those costs acoustically:
a repeat has no frames to be said in, and a skipped clause leaves its frames to the blank.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from asrhmm.acoustic.whisper.decoder import Decoder, Node
from asrhmm.decoder.joint import prefixes
from asrhmm.decoder.joint.lexicon import FILLER, MARKS, UnitLexicon
from asrhmm.decoder.joint.timing import Timed, align
from asrhmm.decoder.joint.vocabulary import Choice, Kind, TokenVocabulary
from asrhmm.decoder.joint.weights import JointWeights
from asrhmm.phonetics.phones import SILENCE, syllable_phones
from asrhmm.text.model import TextModel

_PROPOSALS = 10  # of each hypothesis
_USUAL_COST = 4.5  # of a character under the character HMM
_END_CAP = 4.0  # a window may stop in the middle of what the decoder can hear
# Row by row, what may not follow each kind of token.
_KIND_COSTS = np.zeros((len(Kind), len(Kind)), np.float32)
_KIND_COSTS[:, Kind.SIGN] = _KIND_COSTS[Kind.MARK, Kind.MARK] = np.inf
_KIND_COSTS[Kind.FIGURES, Kind.SIGN] = 0


class Hypothesis(NamedTuple):
    """A text, as a chain of tokens."""

    previous: "Hypothesis | None"
    choice: Choice
    share: float  # of its token among those proposed after `previous`
    said: str  # the text without its marks
    written: float  # the cost to the decoder and the character HMM
    acoustic: float  # the least cost at which its last phone ends
    ends: np.ndarray
    histories: np.ndarray

    def chain(self) -> list["Hypothesis"]:
        """Its prefixes that end in each token."""
        found, link = [], self
        while link.previous:
            found.append(link)
            link = link.previous
        return found[::-1]


class Found(NamedTuple):
    """The best text for a window."""

    tokens: list[int]
    units: list[Timed]
    mandarin: float  # the decoder's belief that this is the language


class JointSearch:
    """Read-only and shared."""

    def __init__(self, decoder: Decoder, text: TextModel, weights: JointWeights) -> None:
        self.decoder, self._weights, self._start_state = decoder, weights, text.start_state
        self._lexicon = UnitLexicon(text, weights.syllable_bonus)
        self._vocabulary = TokenVocabulary(decoder.pieces, self._lexicon)
        comma, tags = text.symbol("，", text.bmes_tags.single), len(text.bmes_tags)
        self._language = prefixes.Language(
            text.ngrams, tags, comma, float(weights.language), _USUAL_COST
        )

    def __call__(
        self, encoded: np.ndarray, costs: np.ndarray, context: Sequence[int]
    ) -> Found | None:
        """`costs` (frames, phones) are the graph search's. None if the text would be too long."""
        weights, costs = self._weights, self._weighted(costs)
        work = prefixes.scratch(self._lexicon.table, costs.shape[1])
        tree, prompt = self.decoder.tree(encoded), self.decoder.prompt(context)
        root, first = tree.start(prompt)
        best = self._empty(costs)
        beam, nodes, following, least = [best], [root], first[None], math.inf
        ranks: dict[tuple[str, bytes, bool], float] = {}
        for _ in range(self.decoder.longest - len(prompt)):
            proposed: list[tuple[float, Hypothesis, Node]] = []
            for old, node, row in zip(beam, nodes, following, strict=True):
                total = old.written + old.ends[-1] + min(-row[self.decoder.end_token], _END_CAP)
                if total < least and not old.choice.pending:
                    best, least = old, total
                proposed += ((*pair, node) for pair in self._extensions(old, row, costs, work))
            proposed.sort(key=lambda entry: entry[0])
            limit = min(least + weights.beam / 2, proposed[0][0] + weights.beam) if proposed else 0
            kept: list[tuple[Hypothesis, Node]] = []
            for rank, new, node in proposed:
                # Of texts that differ only in their marks or their tokens, one is enough.
                key = new.said, new.choice.pending, new.choice.kind is Kind.MARK
                if rank < min(limit, ranks.get(key, math.inf)) and len(kept) < weights.hypotheses:
                    ranks[key] = rank
                    kept.append((new, node))
            if not kept:
                return self._found(best, costs, self.decoder.mandarin(tree))
            beam = [new for new, _ in kept]
            nodes, following = tree.extend([n for _, n in kept], [h.choice.token for h in beam])
        return None

    def rehearse(self) -> None:
        """Search a made-up syllable, so that no real speech waits for numba."""
        costs = np.full((2, FILLER), 100, np.float32)
        costs[[0, 1], syllable_phones("shi4")] = 0
        self(np.zeros((len(costs), self.decoder.width), np.float32), costs, ())

    def _weighted(self, costs: np.ndarray) -> np.ndarray:
        weighted = costs.T * np.float32(self._weights.acoustic)
        weighted[SILENCE + 1 :] = weighted[SILENCE + 1 :].clip(max=self._weights.phone_cap)
        filler = np.full(len(costs), self._weights.english_frame)
        return np.ascontiguousarray(np.vstack([weighted, filler]), np.float32)

    def _empty(self, costs: np.ndarray) -> Hypothesis:
        histories = np.zeros(prefixes.HISTORIES, prefixes.HISTORY)
        histories["state"], histories["cost"][1:] = self._start_state, np.inf
        ends = np.append(np.float32(0), costs[SILENCE].cumsum())
        return Hypothesis(None, Choice(0, Kind.MARK, (), b""), 1.0, "", 0.0, 0.0, ends, histories)

    def _extensions(
        self, old: Hypothesis, following: np.ndarray, costs: np.ndarray, work: prefixes.Scratch
    ) -> Iterator[tuple[float, Hypothesis]]:
        """Each with its rank: what it costs so far, with the frames to come taken as free."""
        choices, arrays = self._vocabulary.after(old.choice.pending)
        proposals = np.empty(_PROPOSALS, prefixes.PROPOSAL)
        ends = np.empty((_PROPOSALS, len(old.ends)), np.float32)
        histories = np.empty((_PROPOSALS, prefixes.HISTORIES), prefixes.HISTORY)
        count = prefixes.propose(
            self._lexicon.table,
            self._language,
            arrays,
            costs,
            np.minimum(-following, np.float32(self._weights.token_cap)),
            _KIND_COSTS[old.choice.kind],
            old.ends,
            np.float32(old.acoustic),
            old.histories,
            work,
            proposals,
            ends,
            histories,
        )
        rows = [row for row in enumerate(proposals[:count].tolist()) if row[1][3] < math.inf]
        ranks = [written + acoustic + ahead for _, (_, _, written, acoustic, ahead) in rows]
        total = np.logaddexp.reduce(-np.array(ranks))
        for rank, (index, (number, _, written, acoustic, _)) in zip(ranks, rows, strict=True):
            choice = choices[number]
            said = old.said + "".join(unit for unit in choice.units if unit not in MARKS)
            share, written = math.exp(-rank - total), old.written + written
            new = Hypothesis(
                old, choice, share, said, written, acoustic, ends[index], histories[index]
            )
            yield old.written + rank, new

    def _found(self, best: Hypothesis, costs: np.ndarray, mandarin: float) -> Found:
        units: list[str] = []
        chain, shares, share = best.chain(), [], 1.0
        for link in chain:
            share *= link.share  # a character is as doubtful as all of its bytes
            units += link.choice.units
            shares += [share] * len(link.choice.units)
            share = 1.0 if link.choice.units else share
        tokens = [link.choice.token for link in chain]
        return Found(tokens, align(self._lexicon, costs, units, shares), mandarin)
