"""`asrhmm transcribe`."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from asrhmm.cli import report
from asrhmm.cli.batch import Batch, OutputDir, Overwrite, Scheduler
from asrhmm.cli.options import Jobs, Track, with_decoding_options
from asrhmm.cli.speakers import Voices, chosen_speakers
from asrhmm.formats import Format, plain, render
from asrhmm.settings import Decoding

if TYPE_CHECKING:
    from asrhmm.batch.job import Outcome

_DOUBTFUL, _FEWEST_WORDS = 0.7, 8  # a mean confidence, and over how many words it counts


class Channels(StrEnum):
    MIX = "mix"
    SPLIT = "split"


class RawEncoding(StrEnum):
    S16LE = "s16le"
    S16BE = "s16be"
    S24LE = "s24le"
    S32LE = "s32le"
    F32LE = "f32le"
    U8 = "u8"
    ALAW = "alaw"
    MULAW = "mulaw"


@with_decoding_options
def transcribe(
    paths: Annotated[
        list[str],
        Argument(metavar="PATH", help="Audio or video files, folders, or - for standard input."),
    ],
    decoding: Decoding,
    format: Annotated[Format, Option("--format", "-f", case_sensitive=False)] = Format.TEXT,
    output_dir: OutputDir = None,
    overwrite: Overwrite = False,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    channels: Annotated[
        Channels, Option(help="split transcribes each side of a call by itself.")
    ] = Channels.MIX,
    speakers: Annotated[
        str | None,
        Option(metavar="auto|N", help="Label who speaks. Give their number if you know it."),
    ] = None,
    voices: Voices = None,
    track: Track = None,
    raw_rate: Annotated[
        int | None, Option(metavar="HZ", help="Read headerless PCM at this sample rate.")
    ] = None,
    raw_channels: Annotated[int, Option(min=1, max=64, metavar="N")] = 1,
    raw_encoding: RawEncoding = RawEncoding.S16LE,
) -> None:
    """Turn recordings into text or subtitles."""
    from asrhmm.audio.files import RawFormat
    from asrhmm.batch.inputs import find_inputs
    from asrhmm.batch.job import Job

    raw = None if raw_rate is None else RawFormat(raw_rate, raw_channels, raw_encoding.value)
    job = Job(decoding, channels is Channels.SPLIT, raw, track, chosen_speakers(speakers, voices))
    inputs = find_inputs(paths)
    several = [item.path for item in inputs] != paths[:1]
    batch = Batch(job, inputs, format.extension, output_dir, overwrite)

    def rendered(path: str, outcome: "Outcome") -> str:
        if several and not output_dir and format is Format.TEXT:
            return f"{path}\t{plain.one_line(outcome.channels).rstrip()}\n"
        return render(outcome.channels, format, path=path)

    is_doubtful = False
    for _, outcome in batch.run(rendered, jobs, scheduler):
        is_doubtful = is_doubtful or _is_doubtful(outcome)
    if is_doubtful and decoding.model == "hybrid" and not decoding.grammar and sys.stderr.isatty():
        report("this speech is hard for the default model; --model large makes far fewer errors")
    if batch.failed:
        raise Exit(1)


def _is_doubtful(outcome: "Outcome") -> bool:
    sure = [word.confidence for channel in outcome.channels for word in channel.words]
    return len(sure) >= _FEWEST_WORDS and sum(sure) < _DOUBTFUL * len(sure) and not outcome.notices
