"""Viterbi alignment of a few known characters to a stretch of a recording."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from asrhmm.acoustic.topology import CENTRE
from asrhmm.acoustic.transcript import UNITS, TranscriptHmm
from asrhmm.hmm.sparse import best_path
from asrhmm.phonetics.phones import PHONES, SILENCE
from asrhmm.recognize.model import Model
from asrhmm.recognize.results import Word

_MOST_CELLS = 3e7  # frames times states; a stretch so long without an anchor is no match anyway


class Forced(NamedTuple):
    cost: float  # in the search's nats; comparable over the same frames
    times: np.ndarray  # (characters, 2)
    phones: list[list[Word]]  # of each character; none where a phone is only an instant


def force(
    model: Model, features: np.ndarray, frames: np.ndarray, syllables: Sequence[np.ndarray]
) -> Forced | None:
    """Use only the `frames` of `features`. None if the characters cannot fit."""
    topology, tuning = model.acoustic.topology, model.tuning
    rows = np.concatenate([np.zeros((0, 2), int), *syllables])
    if not 0 < len(frames) * (len(rows) + 1) * UNITS * topology.states <= _MOST_CELLS:
        return None
    transcript = TranscriptHmm.build(topology, rows)
    scores = model.acoustic.gaussians.score(features[frames].astype(np.float32), transcript.pdfs)
    weight, path = best_path(transcript.hmm, scores)
    if weight == -np.inf:
        return None

    phones = transcript.contexts[path, CENTRE]
    sounding = phones != SILENCE
    units, phones = path[sounding] // topology.states, phones[sounding]
    firsts, lasts = _runs(units)
    seconds = frames[sounding] * tuning.transform.frame_seconds - tuning.transform.lead
    starts, ends = seconds[firsts], seconds[lasts] + tuning.transform.frame_seconds
    owners = np.repeat(np.arange(len(syllables)), [len(part) for part in syllables])
    owners = owners[units[firsts] // UNITS]
    opening, closing = _runs(owners)
    times = np.column_stack([starts[opening], ends[closing]])
    labelled: list[list[Word]] = [[] for _ in syllables]
    if topology.blank_inside_syllables:
        times[:, 1] += tuning.transform.lead + tuning.transform.tail
    else:
        for owner, phone, start, end in zip(owners, phones[firsts], starts, ends, strict=True):
            labelled[owner].append(
                Word(PHONES[phone], round(float(start), 3), round(float(end), 3))
            )
    return Forced(-weight * tuning.graph.acoustic_scale, times, labelled)


def _runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last index of each run of equal values."""
    return np.flatnonzero(np.diff(values, prepend=-1)), np.flatnonzero(np.diff(values, append=-1))
