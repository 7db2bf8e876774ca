"""Finding keywords: dictation that favours them, and keeps nothing else."""

import os
from collections.abc import Iterable, Iterator

import numpy as np

from asrhmm.audio.files import Audio, blocks
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.errors import InputError
from asrhmm.recognize.recognizer import Recognizer
from asrhmm.recognize.results import Result, Word
from asrhmm.text.user_words import Words, read_user_words

THRESHOLD = 0.5


class Spotter:
    """Finds keywords in speech. A hit is a `Word`, whose confidence is its score.

    Args:
        recognizer: The model to listen with.
        keywords: A file, or its lines, as for hotwords.
        threshold: The least score of a hit, from 0 to 1.

    >>> spotter = asrhmm.Spotter(asrhmm.Recognizer(), ["电影", "音乐"])
    >>> [hit.text for hit in spotter.find("audio_samples/movie.wav")]
    ['电影']
    """

    def __init__(
        self, recognizer: Recognizer, keywords: Words, threshold: float = THRESHOLD
    ) -> None:
        self._recognizer, self._threshold = recognizer, threshold
        keywords = keywords if isinstance(keywords, str | os.PathLike) else tuple(keywords)
        entries = [word for word in read_user_words(keywords) if word.frequency != 0]
        if not entries:
            raise InputError("there are no keywords to find")
        self._source, self._keywords = keywords, {word.text for word in entries}
        self._lengths = sorted({len(keyword) for keyword in self._keywords})

    def find(self, audio: Audio, sample_rate: int | None = None) -> Iterator[Word]:
        """The hits in a recording.

        Args:
            audio: A path, an open binary file, or an array of mono samples.
            sample_rate: Of an array, in Hz.
        """
        return self._follow(blocks(audio, sample_rate), is_live=False)

    def listen(
        self, chunks: Iterable[np.ndarray], sample_rate: int = SAMPLE_RATE
    ) -> Iterator[Word]:
        """The hits in live audio, each as soon as its utterance ends.

        Args:
            chunks: Arrays of mono samples, such as a `Microphone` gives.
            sample_rate: Of the chunks, in Hz.
        """
        return self._follow(chunks, sample_rate, is_live=True)

    def _follow(
        self, chunks: Iterable[np.ndarray], sample_rate: int = SAMPLE_RATE, *, is_live: bool
    ) -> Iterator[Word]:
        stream = self._recognizer.stream(
            sample_rate, partials=is_live, words=self._source, verbatim=True
        )
        for result in stream.results(chunks):
            if result.is_final:
                yield from (hit for hit in self._hits(result) if hit.confidence >= self._threshold)

    def _hits(self, result: Result) -> Iterator[Word]:
        """A keyword may also be part of a longer word, or span several."""
        owners = [word for word in result.words for _ in word.text]
        edges = [np.linspace(word.start, word.end, len(word.text) + 1) for word in result.words]
        starts, ends = (
            np.concatenate([edge[part] for edge in edges]) for part in (np.s_[:-1], np.s_[1:])
        )
        text = "".join(word.text for word in result.words)
        for first in range(len(text)):
            for end in (first + length for length in self._lengths):
                if end <= len(text) and text[first:end] in self._keywords:
                    score = min(word.confidence for word in owners[first:end])
                    times = round(float(starts[first]), 3), round(float(ends[end - 1]), 3)
                    yield Word(text[first:end], *times, score)
