"""Finding the speakers of many recordings."""

from collections.abc import Callable
from dataclasses import dataclass

from asrhmm.audio.files import AudioFile, read_blocks
from asrhmm.batch.job import Job, Outcome
from asrhmm.recognize.results import Transcript
from asrhmm.speakers.diarizer import bundled_diarizer
from asrhmm.speakers.options import SpeakerOptions


@dataclass(frozen=True)
class DiarizationJob(Job):
    """Finds an input's turns. Its transcript has no words, only the remarks on the recording."""

    def _work(self, file: AudioFile, progress: Callable[[float], object]) -> Outcome:
        diarization = bundled_diarizer().stream(self.speakers or SpeakerOptions())
        for block in read_blocks(file):
            diarization.accept(block)
            progress(diarization.duration)
        remarks = Transcript((), diarization.duration, file.warning, file.notices)
        return Outcome((remarks,), turns=tuple(diarization.finish()))
