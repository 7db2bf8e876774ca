"""From the joint search's characters and runs of letters to words with times and confidences."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import cast

import numpy as np
from scipy.special import expit, logit

from asrhmm.decoder.joint.lexicon import MARKS, is_english
from asrhmm.decoder.joint.timing import Timed
from asrhmm.decoder.joint.weights import JointWeights
from asrhmm.recognize.hotwords import Hotwords
from asrhmm.recognize.hypotheses import times
from asrhmm.recognize.model import Model
from asrhmm.recognize.results import Word
from asrhmm.recognize.tuning import Tuning

_SUREST = 0.999


def pieces_of(
    units: Sequence[Timed],
    frames: np.ndarray,
    origin: float,
    drafted: Sequence[Word],
    tuning: Tuning,
) -> list[Word]:
    """A Word for each character and each English word, with the decoder's marks.

    Units count the `frames` that were encoded, which are counted from the time `origin`.
    `drafted` are the graph search's words, whose agreement is evidence for the confidences.
    """
    said = [unit for unit in units if unit.end > unit.start]
    firsts, lasts = frames[[u.start for u in said]], frames[[u.end - 1 for u in said]]
    spans = zip(*times(tuning, firsts, lasts + 1, origin), strict=True)
    calibration = cast(JointWeights, tuning.search.joint).calibration
    pieces: list[Word] = []
    for unit in units:
        is_open = bool(pieces) and not pieces[-1].mark
        if unit.end == unit.start:
            if is_open and unit.text in MARKS:
                pieces[-1] = replace(pieces[-1], mark=MARKS[unit.text])
            continue
        start, end = next(spans)
        near = (w for w in drafted if w.start < end and start < w.end and unit.text in w.text)
        support = max((word.confidence for word in near), default=0.0)
        share = logit(min(max(unit.share, 1 - _SUREST), _SUREST))
        confidence = expit(np.dot(calibration, (1, share, support, is_english(unit.text))))
        piece = Word(unit.text.strip(), start, end, float(confidence))
        if (
            is_open
            and is_english(pieces[-1].text)
            and is_english(unit.text)
            and unit.text[0] != " "
        ):
            piece = _merged([pieces.pop(), piece])
        pieces.append(piece)
    return pieces


def words_of(
    model: Model, pieces: list[Word], spotted: Sequence[Word], hotwords: Hotwords
) -> list[Word]:
    """Each of the `spotted`, as the graph search heard it, replaces what lies in its time."""
    pieces = list(pieces)
    for hotword in spotted:
        middles = [(piece.start + piece.end) / 2 for piece in pieces]
        first, end = np.searchsorted(middles, [hotword.start, hotword.end]).tolist()
        if end > first:
            old = _merged(pieces[first:end])
            confidence = max(hotword.confidence, old.confidence * (old.text == hotword.text))
            pieces[first:end] = [replace(old, text=hotword.text, confidence=confidence)]
    return list(_segmented(model, pieces, hotwords.in_english))


def _segmented(model: Model, pieces: list[Word], spellings: Mapping[str, str]) -> Iterator[Word]:
    """English words and hotwords are whole already."""
    for is_whole, group in groupby(pieces, lambda p: len(p.text) > 1 or p.text.isascii()):
        run = list(group)
        if is_whole:
            yield from (replace(p, text=spellings.get(p.text.lower(), p.text)) for p in run)
            continue
        for text in model.analyzer.segment("".join(piece.text + piece.mark for piece in run)):
            if count := sum(character not in MARKS.values() for character in text):
                yield _merged(run[:count])
                del run[:count]


def _merged(parts: Sequence[Word]) -> Word:
    text, confidence = "".join(p.text for p in parts), min(p.confidence for p in parts)
    return replace(parts[-1], text=text, start=parts[0].start, confidence=confidence)
