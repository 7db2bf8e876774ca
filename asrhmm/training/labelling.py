"""Turning untranscribed recordings into a corpus, with a better model as the teacher."""

import hashlib
import wave
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from asrhmm.audio.files import AudioFile, read_blocks
from asrhmm.audio.samples import SAMPLE_RATE, as_int16
from asrhmm.drafts import drafting
from asrhmm.recognize.recognizer import Recognizer
from asrhmm.recognize.results import Result, Word, result
from asrhmm.training.corpora import Utterance

_PAUSE, _LONGEST = 0.2, 10.0  # seconds: a clip ends at such a pause, or at this length
_MARGIN = 0.1
_TRANSCRIPTS = "clips.tsv"


def label(teacher: Recognizer, recording: Path, folder: Path, least: float) -> list[Utterance]:
    """The clips of `recording` whose words have a mean confidence of at least `least`.

    They are kept under `folder`, so that a recording is labelled only once.
    """
    status = recording.stat()
    identity = recording.name, status.st_size, status.st_mtime_ns, teacher.model.sources, least
    own = folder / hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]
    if not own.exists():
        heard = teacher.transcribe(recording, verbatim=True)
        clips = [clip for clip in _clips(heard.words) if clip.confidence >= least]
        with drafting(own) as draft:
            for number, samples in enumerate(_cut(read_blocks(AudioFile(recording)), clips)):
                with wave.open(str(draft / f"{number}.wav"), "wb") as file:
                    file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
                    file.writeframes(as_int16(samples).tobytes())
            rows = (f"{number}.wav\t{clip.text}\n" for number, clip in enumerate(clips))
            (draft / _TRANSCRIPTS).write_text("".join(rows), "utf-8")
    lines = (own / _TRANSCRIPTS).read_text("utf-8").splitlines()
    return [Utterance(own / name, text) for name, text in (line.split("\t") for line in lines)]


def _clips(words: Sequence[Word]) -> Iterator[Result]:
    start = 0
    for end, word in enumerate(words, 1):
        is_pause = end == len(words) or words[end].start - word.end >= _PAUSE
        if is_pause or word.end - words[start].start >= _LONGEST:
            yield result(tuple(words[start:end]))
            start = end


def _cut(blocks: Iterable[np.ndarray], clips: Sequence[Result]) -> Iterator[np.ndarray]:
    """Each clip's samples, holding no more of the recording than that."""
    source, held, first = iter(blocks), np.zeros(0, np.float32), 0
    for clip in clips:
        start = max(round((clip.start - _MARGIN) * SAMPLE_RATE), first)
        end = round((clip.end + _MARGIN) * SAMPLE_RATE)
        while first + len(held) < end and (block := next(source, None)) is not None:
            dropped = min(start - first, len(held))
            held, first = np.append(held[dropped:], block), first + dropped
        yield held[start - first : end - first]
