"""Where a text and a recognised transcript meet, however much either holds beside the other.

This is the seed-and-chain method of sequence alignment. A seed is a run of syllables that both
share, and earns more the rarer it is in the text. The best chain of seeds pays for each change of
offset, but little more for a long jump than for a short one.
"""

import numpy as np

from asrhmm.hmm.lattice import Lattice, best_path

_SEED = 3  # syllables
_ALPHABET = 1 << 10  # more than there are syllables
_MOST_HITS = 6  # in the text, for each seed heard
_FURTHER_SYLLABLE = 3.0  # nats earned by each syllable after a seed's third
_JUMP = 8.0  # nats, to which the logarithm of its length is added
_DRIFT = 0.15  # of the offset, for each syllable between seeds, from recognition errors
_BAND, _REACH = 16, 60  # seeds support each other within this offset and this distance
_BLOCK, _KEPT = 12, 6  # the best supported seeds are kept among each few syllables heard
# The seeds that may precede one in a chain, counted back from it.
_LOOK_BACK = np.unique(np.append(np.arange(1, 64), np.geomspace(64, 1e6, 100).astype(int)))


def find_anchors(text: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """Rows (start in `text`, start in `heard`, length), in order, for arrays of syllable numbers.

    Neighbouring anchors may overlap by two syllables.

    >>> find_anchors(np.arange(900), np.arange(700, 720)).tolist()
    [[700, 0, 20]]
    """
    if min(len(text), len(heard)) < _SEED:
        return np.zeros((0, 3), int)
    seeds, gains = _supported(*_seeds(text, heard))
    if not len(seeds):
        return np.zeros((0, 3), int)
    # Node 0 is the start of both sequences and the last node their end; the others are seeds.
    end, count = np.array([len(text), len(heard)]), len(seeds)
    entries = np.vstack([[0, 0], seeds[:, :2] + 1, end])
    exits = np.vstack([[0, 0], seeds[:, :2] + seeds[:, 2:] - 1, end])
    nodes = np.arange(1, count + 1)
    steps = _LOOK_BACK[count > _LOOK_BACK]
    sources = np.concatenate([0 * nodes, [0], nodes, *(nodes[:-step] for step in steps)])
    targets = np.concatenate(
        [nodes, np.full(count + 1, count + 1), *(nodes[step:] for step in steps)]
    )
    gaps = entries[targets] - exits[sources]
    kept = np.flatnonzero(gaps.min(axis=1) >= 0)
    kept = kept[np.argsort(sources[kept], kind="stable")]
    sources, targets = sources[kept].astype(np.int32), targets[kept].astype(np.int32)
    costs = _gap_costs(gaps[kept]) - np.concatenate([[0], gains, [0]])[targets]
    costs[(sources == 0) & (targets > count)] *= 2  # a passage inside a text has two jumps
    chain = best_path(Lattice(sources, targets, targets, costs.astype(np.float32)))
    return seeds[chain[:-1] - 1]


def _gap_costs(gaps: np.ndarray) -> np.ndarray:
    change, spread = np.abs(gaps[:, 0] - gaps[:, 1]), 1 + _DRIFT * gaps.min(axis=1)
    return np.minimum(change / spread + np.log(spread), _JUMP + np.log1p(change))


def _seeds(text: np.ndarray, heard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows as `find_anchors` gives them, and the gain of each."""
    written, said = _ngrams(text), _ngrams(heard)
    order = np.argsort(written, kind="stable")
    low, high = (np.searchsorted(written[order], said, side) for side in ("left", "right"))
    # Of an n-gram that recurs, the occurrence heard a third of the way through them is sought a
    # third of the way through those written.
    heard_order = np.argsort(said, kind="stable")
    first, stop = (np.searchsorted(said[heard_order], said, side) for side in ("left", "right"))
    share = (np.argsort(heard_order) - first + 0.5) / (stop - first)
    centre = low + (share * (high - low)).astype(int)
    lowest = np.maximum(np.minimum(centre - _MOST_HITS // 2, high - _MOST_HITS), low)
    hits = lowest[:, None] + np.arange(_MOST_HITS)
    at, column = np.nonzero(hits < high[:, None])
    hits = hits[at, column]
    rarity = np.log(max(len(text), 1000) / (high - low)[at])
    distance = 0.02 * np.abs(hits - centre[at])  # settles ties in a text that repeats itself

    offsets = order[hits] - at
    by_offset = np.lexsort((at, offsets))
    at, offsets = at[by_offset], offsets[by_offset]
    runs = np.flatnonzero((np.diff(at, prepend=-2) != 1) | (np.diff(offsets, prepend=0) != 0))
    lengths = np.diff(runs, append=len(at))
    gains = np.maximum.reduceat(rarity[by_offset], runs) + _FURTHER_SYLLABLE * (lengths - 1)
    gains -= np.add.reduceat(distance[by_offset], runs)
    return np.column_stack([at[runs] + offsets[runs], at[runs], lengths + _SEED - 1]), gains


def _supported(seeds: np.ndarray, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In the order heard. Chance seeds are thinned, so that true ones are within reach."""
    at = seeds[:, 1]
    keys = ((seeds[:, 0] - at) // _BAND << 32) + at
    order = np.argsort(keys)
    totals = np.append(0, gains[order].cumsum())
    low, high = np.searchsorted(keys[order], [keys - _REACH, keys + _REACH])
    ranked = np.lexsort((totals[low] - totals[high] - gains, at // _BLOCK))
    blocks = at[ranked] // _BLOCK
    kept = ranked[np.arange(len(ranked)) - np.searchsorted(blocks, blocks) < _KEPT]
    kept = kept[np.argsort(at[kept], kind="stable")]
    return seeds[kept], gains[kept]


def _ngrams(syllables: np.ndarray) -> np.ndarray:
    windows = np.lib.stride_tricks.sliding_window_view(syllables, _SEED)
    return windows @ _ALPHABET ** np.arange(_SEED)
