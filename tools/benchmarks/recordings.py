"""What `asrhmm train recordings` gains on speech of the kind that it learned from."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.batch import write_wav
from benchmarks.interfaces import command
from benchmarks.page import Row
from benchmarks.speech import clips, errors, seconds, transcribe


def recordings(data: Path) -> Iterator[Row]:
    """Half of each development speaker's clips, through a telephone's band, teach for the rest."""
    yield "Untranscribed speech", "Training took", "Other clips, CER before", "After"
    some = clips(data, "dev", "8 kHz")
    lesson, exam = some[::2], some[1::2]
    with tempfile.TemporaryDirectory() as scratch:
        recording = write_wav(Path(scratch) / "calls.wav", (clip.samples for clip in lesson))
        model = Path(scratch) / "model"
        cost = "{:.0f} s, {:.0f} MB".format(*command("train", "recordings", recording, "-o", model))
        rates = (errors(exam, transcribe(name, exam)).cer for name in ("hybrid", model))
        yield f"{seconds(lesson) / 60:.0f} minutes", cost, *(f"{rate:.1f}" for rate in rates)
