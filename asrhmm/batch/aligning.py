"""Aligning many recordings: pairing each with its text, and the work done for a pair."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from asrhmm.audio.files import AudioFile, AudioFileError
from asrhmm.batch.inputs import Input
from asrhmm.batch.job import Job, Outcome
from asrhmm.errors import InputError
from asrhmm.textfiles import read_text

TEXT_EXTENSIONS = (".txt", ".lab", ".srt", ".vtt", ".ass", ".ssa", ".lrc")  # the first found wins


def with_texts(recordings: Iterable[Input], folder: Path | None = None) -> list[Input]:
    """Each recording with the text of the same name, such as a.txt or a.wav.txt for a.wav.

    The texts lie beside the recordings, or else below `folder` as those do below theirs.
    A recording that has none gets a `problem`.
    """
    listed = cache(_files)
    paired = []
    for item in recordings:
        path = folder / item.name if folder else Path(item.path)
        names = (stem + suffix for suffix in TEXT_EXTENSIONS for stem in (path.stem, path.name))
        files = listed(path.parent)
        text = next((files[name.casefold()] for name in names if name.casefold() in files), None)
        missing = f"it has no text: looked for {path.parent / path.stem}.txt, and for subtitles"
        paired.append(replace(item, text=text, problem=item.problem or (None if text else missing)))
    return paired


def _files(folder: Path) -> dict[str, str]:
    try:
        return {name.casefold(): str(folder / name) for name in sorted(os.listdir(folder))}  # noqa: PTH208
    except OSError:
        return {}


@dataclass(frozen=True)
class AlignmentJob(Job):
    """Aligns an input's `text`, which is in the `encoding` given or detected."""

    encoding: str | None = None

    def __call__(
        self, item: Input, progress: Callable[[float], object] = lambda seconds: None
    ) -> Outcome:
        """A bad recording or text is an outcome. A bad model, which fails all, raises."""
        try:
            text = read_text(item.text, self.encoding)
            recognizer, audio = self.decoding.recognizer(), AudioFile(item.path)
            from asrhmm.alignment.aligner import align

            alignment = align(recognizer, audio, text, words=self.decoding.words, progress=progress)
        except InputError as error:
            return Outcome(error=error.cause if isinstance(error, AudioFileError) else str(error))
        return Outcome((alignment.transcript,), alignment=alignment)
