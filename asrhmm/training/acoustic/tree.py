"""Tying context-dependent states by a phonetic decision tree (Young, Odell and Woodland, 1994).

The tones of a final share a root, so a rare tone is tied to the others unless data splits it.
"""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse

from asrhmm.acoustic.topology import CENTRE, LEFT, POSITION, RIGHT, Topology
from asrhmm.phonetics.phones import FINALS, INITIALS, PHONES, SILENCE, TONES

STATES = 3
_FEWEST_FRAMES = 250  # in a leaf

_CLASSES = (
    # Initials by place, by manner, and by voicing; "-" is silence.
    "b p m|b p m f|b p m f w|d t n l|d t|g k h|g k|j q x|j q x y yv|zh ch sh r|zh ch sh|z c s|"
    "d t n l z c s|b d g|p t k|b d g p t k|z zh j|c ch q|z zh j c ch q|f s sh x h|s sh x|"
    "z zh j c ch q s sh x|p t k c ch q|b d g z zh j|b d g p t k z zh j c ch q|m n|m n l|l r|"
    "m n l r|y yv|w y yv|gl w y yv|m n l r w y yv|m n l r gl w y yv|gl -|b d g p t k -|"
    "b d g p t k z zh j c ch q -|"
    # Finals by how they begin.
    "a ai an ang ao|e ei en eng er|e en eng|o ou|o ou ong|i ia ian iang iao ie in ing iong iou|"
    "i in ing|ia iang iao|ian ie|u ua uai uan uang uei uen ueng uo o ong|ua uai uan uang|"
    "u ong uo o|v van ve vn iong|ii iii|i ia ian iang iao ie in ing iong iou v van ve vn|"
    "u ua uai uan uang uei uen ueng uo o ong v van ve vn iong|"
    # Finals by how they end.
    "a ia ua|ai uai|ei uei|ai uai ei uei i|i v|ei uei i v|ao iao|ou iou|ao iao ou iou u|o uo|"
    "e o uo|ie ve|an ian uan van|en in uen vn|an ian uan van en in uen vn|ang iang uang|"
    "eng ing ueng|ong iong|ang iang uang eng ing ueng ong iong|"
    "an ian uan van en in uen vn ang iang uang eng ing ueng ong iong"
)
_TONE_CLASSES = (*TONES, "12", "13", "14", "23", "34", "35", "45", "345")
_BASES = ("-", *(phone.rstrip(TONES) for phone in PHONES[1:]))
_BASE_NAMES = ("-", *INITIALS, *FINALS)
QUESTIONS = np.array(
    [[base in group.split() for base in _BASES] for group in (*_CLASSES.split("|"), *_BASE_NAMES)]
    + [[phone[-1] in tones for phone in PHONES] for tones in _TONE_CLASSES]
)


@dataclass(frozen=True)
class ContextStatistics:
    """For each context seen, a row of moments: the frames' count, sums and squares."""

    contexts: np.ndarray
    moments: np.ndarray

    @classmethod
    def of_frames(cls, contexts: np.ndarray, frames: np.ndarray) -> Self:
        return cls(contexts, np.hstack([np.ones((len(frames), 1)), frames, frames**2]))._pooled()

    def __add__(self, other: Self) -> Self:
        contexts = np.concatenate([self.contexts, other.contexts])
        return type(self)(contexts, np.concatenate([self.moments, other.moments]))._pooled()

    def _pooled(self) -> Self:
        keys = np.ravel_multi_index(tuple(self.contexts.T), (len(PHONES),) * 3 + (STATES,))
        _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
        return type(self)(self.contexts[first], sum_by(groups, self.moments, len(first)))


def sum_by(groups: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    ones = np.ones(len(groups))
    members = scipy.sparse.csc_array((ones, groups, np.arange(len(groups) + 1)), (count, len(ones)))
    return members @ rows


def monophones() -> Topology:
    bases = np.array([_BASE_NAMES.index(base) for base in _BASES])
    return _topology(~(bases[:, None] * STATES + np.arange(STATES)), [], len(_BASE_NAMES) * STATES)


def grow_tree(statistics: ContextStatistics, leaves: int) -> Topology:
    """Split whichever leaf gains the most likelihood, until there are `leaves` or none can be."""
    start = monophones()
    roots, pdf_count = start.roots.copy(), len(start.stay_costs)
    splits: list[list[int]] = []
    parents: dict[int, tuple[int, int]] = {}  # the split and the column of it that name a leaf
    queue: list[tuple[float, int, int, int, np.ndarray]] = []

    def consider(pdf: int, rows: np.ndarray) -> None:
        if len(rows) > 1:
            contexts, moments = statistics.contexts[rows], statistics.moments[rows]
            gain, column, question = max(_best_questions(contexts, moments), default=(0, 0, 0))
            if gain > 0:
                heapq.heappush(queue, (-gain, pdf, column, question, rows))

    monophone = start.pdfs(statistics.contexts)
    for pdf in range(pdf_count):
        consider(pdf, np.flatnonzero(monophone == pdf))
    while queue and pdf_count < leaves:
        _, pdf, column, question, rows = heapq.heappop(queue)
        if pdf in parents:
            splits[parents[pdf][0]][parents[pdf][1]] = len(splits)
        else:
            roots[roots == ~pdf] = len(splits)
        parents[pdf], parents[pdf_count] = (len(splits), 2), (len(splits), 3)
        splits.append([column, question, ~pdf, ~pdf_count])
        yes = QUESTIONS[question, statistics.contexts[rows, column]]
        consider(pdf, rows[yes])
        consider(pdf_count, rows[~yes])
        pdf_count += 1
    return _topology(roots, splits, pdf_count)


def _best_questions(contexts: np.ndarray, moments: np.ndarray) -> Iterable[tuple[float, int, int]]:
    """(gain, column, question) for each side that this state may ask about."""
    phone, position = contexts[0, CENTRE], contexts[0, POSITION]
    if phone == SILENCE:
        return
    sees_right = PHONES[phone] in INITIALS or position == STATES - 1
    total = moments.sum(axis=0)
    for column in (LEFT, CENTRE, RIGHT) if sees_right else (LEFT, CENTRE):
        yes = QUESTIONS @ sum_by(contexts[:, column], moments, len(PHONES))
        no = total - yes
        usable = np.flatnonzero(np.minimum(yes[:, 0], no[:, 0]) >= _FEWEST_FRAMES)
        if len(usable):
            gains = _likelihood(yes[usable]) + _likelihood(no[usable]) - _likelihood(total[None])
            yield float(gains.max()), column, int(usable[gains.argmax()])


def _likelihood(moments: np.ndarray) -> np.ndarray:
    """Of each row's frames under their own Gaussian, less a constant for each frame."""
    means, squares = np.hsplit(moments[:, 1:] / moments[:, :1], 2)
    return -0.5 * moments[:, 0] * np.log(np.maximum(squares - means**2, 1e-6)).sum(axis=1)


def _topology(roots: np.ndarray, splits: list[list[int]], pdf_count: int) -> Topology:
    stay = np.full(pdf_count, 0.7, np.float32)
    nodes = np.array(splits, np.int32).reshape(-1, 4)
    return Topology(roots, nodes, QUESTIONS, -np.log(stay), -np.log1p(-stay))
