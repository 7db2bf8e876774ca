"""How well a syllable was said: the goodness of pronunciation, against its nearest rivals.

The rivals differ from the syllable in its tone, its initial or its final. All are parallel chains
of one small HMM over the syllable's frames, and forward-backward gives each one's posterior.
A syllable that was left out, or said as a quite different one, may have no better rival. So the
score also falls with the syllable's cost beyond that of the recognised words.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from asrhmm.acoustic.topology import Topology
from asrhmm.alignment.lexicon import Syllable, phone_sets
from asrhmm.hmm.sparse import SparseHmm, occupancies, sparse_hmm
from asrhmm.phonetics.phones import SILENCE, TONES, split_syllable, syllable_phones
from asrhmm.phonetics.syllabary import SPELLINGS

PASS_MARK = 0.5  # a lower score is flagged
_EXCESS = 13.0  # nats beyond the recognised words' cost at which a syllable falls to the mark


class _Calibration(NamedTuple):
    """How many nats better than the syllable each kind of rival must sound to reach the mark."""

    tone: float
    neutral_tone: float
    sound: float
    softness: float  # nats for each unit of the score's logit


# Each flags about 4% of the characters of correct read speech.
_ENCODERS = _Calibration(tone=3.1, neutral_tone=4.0, sound=4.5, softness=1.5)
_MIXTURES = _Calibration(tone=4.7, neutral_tone=5.5, sound=5.7, softness=1.5)


class Grade(NamedTuple):
    score: float  # from 0 to 1
    heard: str  # numbered pinyin: an accepted syllable, or below the mark another or none


class Grader:
    """Grades syllables under one acoustic model."""

    def __init__(self, topology: Topology) -> None:
        self._topology = topology
        self._calibration = _ENCODERS if topology.blank_inside_syllables else _MIXTURES
        self._chains, self._rivals = cache(self._parallel_chains), cache(self._nearest_rivals)

    def grade(
        self,
        syllable: Syllable,
        costs: np.ndarray,
        excess: float,
        left: Syllable | None,
        right: Syllable | None,
    ) -> Grade:
        """`costs` are (frames, pdfs), and the recognised words cost `excess` less than it does.

        `left` and `right` adjoin the syllable with no pause.
        """
        context = (
            phone_sets(left.pinyin, left.is_foreign)[1][0] if left else SILENCE,
            phone_sets(right.pinyin, right.is_foreign)[0][0] if right else SILENCE,
        )
        names, phones, handicaps = self._rivals(syllable.pinyin)
        shares = self._posteriors(phones, costs, *context)
        shares = shares * np.exp(-handicaps)
        accepted = len(syllable.pinyin.split())
        odds = np.log(shares[:accepted].sum() / shares[accepted:].sum())
        score = float(expit(min(odds, _EXCESS - excess) / self._calibration.softness))
        if odds >= 0:
            return Grade(score, names[shares[:accepted].argmax()] if score >= PASS_MARK else "")
        # What was said may differ in two ways, so the best rival's own rivals are tried.
        others, phones, _ = self._rivals(names[accepted + shares[accepted:].argmax()])
        shares = self._posteriors(phones, costs, *context) * ~np.isin(others, names[:accepted])
        return Grade(score, others[shares.argmax()])

    def _nearest_rivals(self, pinyin: str) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The accepted syllables and then the rivals: names, rows of phones, and handicaps."""
        handicaps, calibration = dict.fromkeys(pinyin.split(), 0.0), self._calibration
        usual = next(iter(handicaps))
        for tone in TONES:
            is_neutral = "5" in (tone, usual[-1])
            handicap = calibration.neutral_tone if is_neutral else calibration.tone
            handicaps.setdefault(usual[:-1] + tone, handicap)
        for spelling in _neighbours(usual[:-1]):
            handicaps.setdefault(spelling + usual[-1], calibration.sound)
        phones = np.array([*map(syllable_phones, handicaps)])
        return list(handicaps), phones, np.array([*handicaps.values()])

    def _posteriors(
        self, phones: np.ndarray, costs: np.ndarray, left: int, right: int
    ) -> np.ndarray:
        topology, (initials, finals) = self._topology, phones.T
        silence = np.full((len(phones), 1), costs.shape[1])
        chains = [silence, topology.phone_pdfs(left, initials, finals)]
        chains += [silence] * topology.blank_inside_syllables
        chains += [topology.phone_pdfs(initials, finals, right), silence]
        pdfs = np.hstack(chains)
        scores = np.zeros((len(costs) + 1, costs.shape[1] + 1), np.float32)
        scores[1:, :-1], scores[1:, -1] = -costs, -costs[:, topology.silence_pdfs].min(axis=1)
        # Every path spends an added first frame in its chain's first state.
        shares = occupancies(self._chains(*pdfs.shape), scores.take(pdfs.ravel(), axis=1))[1]
        return shares[0, :: pdfs.shape[1]].astype(float) + 1e-30

    def _parallel_chains(self, count: int, length: int) -> SparseHmm:
        states = np.arange(count * length)
        places = states % length
        onward = states[places < length - 1]
        over_gap = states[places == self._topology.states][
            : count * self._topology.blank_inside_syllables
        ]
        sources = np.concatenate([states, onward, over_gap])
        targets = np.concatenate([states, onward + 1, over_gap + 2])
        starts, ends = (
            np.where(is_so, 0, -np.inf) for is_so in (places == 0, places >= length - 2)
        )
        return sparse_hmm(states, starts, ends, sources, targets, np.zeros(len(sources)))


def _neighbours(spelling: str) -> list[str]:
    """The syllables with the same initial or the same final."""
    initial, final = split_syllable(spelling + "1")
    return [other for other, a, b in _syllabary() if (a == initial) != (b == final)]


@cache
def _syllabary() -> list[tuple[str, str, str]]:
    return [(spelling, *split_syllable(spelling + "1")) for spelling in SPELLINGS]
