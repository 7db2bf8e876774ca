"""Hotwords as a trie of syllables, which the search walks beside the language model.

The graph already offers every bare syllable between words, so no list needs a graph of its own.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from asrhmm.decoder.rescoring import HOTWORD_LABELS, INITIAL_BITS, TRIE_EDGE, Trie
from asrhmm.graph.arrays import SYLLABLE_LABELS, Graph, syllable_number
from asrhmm.phonetics import english
from asrhmm.phonetics.phones import INITIALS, PHONES, TONES

_ANY_TONE_COST = 1.0  # for each syllable of an English word, which is that much easier to match
_DEFERRED = 1.5  # nats of a word's cost that wait until after its first syllable, to escape pruning


def build_trie(
    graph: Graph,
    entries: Iterable[tuple[float, tuple[int, ...], int, int]],
    slots: Mapping[english.Slot, int],
) -> Trie:
    """A trie in which each node charges for the cheapest word below it.

    An entry is a cost, its syllables' labels, the word's number and the language model's state
    after it. Entries come cheapest first.
    """
    children: dict[tuple[int, int], int] = {}
    charged = [0.0]
    edges: list[tuple[int, int, float, int, int]] = []
    sounds = {
        label: [
            (SYLLABLE_LABELS + syllable_number(s + t), cost + _ANY_TONE_COST)
            for s, cost in slot
            for t in TONES
        ]
        for slot, label in slots.items()
    }

    def add(node: int, label: int, due: float, written: int, history: int) -> None:
        for sound, extra in sounds.get(label) or [(label, 0.0)]:
            edges.append((node, sound, due - charged[node] + extra, written or sound, history))

    for cost, labels, number, history in entries:
        node = 0
        for depth, label in enumerate(labels[:-1], 1):
            if (node, label) not in children:
                children[node, label] = len(charged)
                add(node, label, due := cost - _DEFERRED / depth, 0, -len(charged))
                charged.append(due)
            node = children[node, label]
        add(node, labels[-1], cost, HOTWORD_LABELS + number, history)
    edges.sort()
    owners, table = [edge[0] for edge in edges], np.array([edge[1:] for edge in edges], TRIE_EDGE)
    offsets = np.searchsorted(owners, np.arange(len(charged) + 1))
    return Trie(offsets, table, _unions(_sounds(table["syllable"]), offsets), _coming_sounds(graph))


def _coming_sounds(graph: Graph) -> np.ndarray:
    sounds = _unions(_sounds(graph.labels), graph.label_offsets)
    while True:
        spread = sounds | _unions(sounds[graph.emitting["target"]], graph.emitting_offsets)
        if np.array_equal(spread, sounds):
            return sounds
        sounds = spread


def _sounds(labels: np.ndarray) -> np.ndarray:
    """For each bare syllable, a bit for its initial and another for its final without the tone."""
    finals = sorted({phone[:-1] for phone in PHONES[1:] if phone not in INITIALS})
    first_final = INITIAL_BITS.bit_length()
    positions = [
        INITIALS.index(phone) if phone in INITIALS else first_final + finals.index(phone[:-1])
        for phone in PHONES[1:]
    ]
    bits = np.append(0, 1 << np.array(positions))
    initial, final = np.divmod(
        np.maximum(labels.astype(np.int64) - SYLLABLE_LABELS, 0), len(PHONES)
    )
    return bits[initial] | bits[final]


def _unions(sets: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Of each run offsets[i]:offsets[i + 1]."""
    return np.where(np.diff(offsets), np.bitwise_or.reduceat(np.append(sets, 0), offsets[:-1]), 0)
