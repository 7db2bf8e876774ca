"""`asrhmm transcribe`."""

import sys
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from asrhmm.cli import report
from asrhmm.cli.options import Jobs, with_decoding_options
from asrhmm.errors import InputError
from asrhmm.formats import Format, json_line, plain, render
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
    output_dir: Annotated[
        Path | None,
        Option("--output-dir", "-o", help="Write a file for each input, skipping finished ones."),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Redo finished files too, even those you have edited.")
    ] = False,
    jobs: Jobs = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
    ] = None,
    channels: Annotated[
        Channels, Option(help="split transcribes each side of a call by itself.")
    ] = Channels.MIX,
    track: Annotated[
        int | None,
        Option(
            min=1, metavar="N", help="One of several sound tracks. Default: the file's own choice."
        ),
    ] = None,
    raw_rate: Annotated[
        int | None, Option(metavar="HZ", help="Read headerless PCM at this sample rate.")
    ] = None,
    raw_channels: Annotated[int, Option(min=1, max=64, metavar="N")] = 1,
    raw_encoding: RawEncoding = RawEncoding.S16LE,
) -> None:
    """Turn recordings into text or subtitles."""
    from asrhmm.audio.files import RawFormat
    from asrhmm.batch.folder import OutputFolder
    from asrhmm.batch.inputs import find_inputs
    from asrhmm.batch.job import Job
    from asrhmm.batch.workers import in_order
    from asrhmm.cli.progress import run_with_progress

    raw = None if raw_rate is None else RawFormat(raw_rate, raw_channels, raw_encoding.value)
    job = Job(decoding, channels is Channels.SPLIT, raw, track)
    inputs = find_inputs(paths)
    several = [item.path for item in inputs] != paths[:1]
    folder, failed = None, False
    if output_dir:
        folder = OutputFolder(output_dir, format.extension, inputs, job, overwrite)
        inputs = folder.pending
        if folder.skipped:
            report(f"skipping {folder.skipped} already finished in {output_dir}")
        for item, warning in folder.damaged:
            failed = True
            report(f"{item.path}: {warning}")
    elif len(inputs) > 1 and format not in (Format.TEXT, Format.JSONL):
        raise InputError(f"{len(inputs)} recordings cannot share one {format}: give --output-dir")

    is_doubtful = False
    with closing(run_with_progress(job, inputs, jobs=jobs, scheduler=scheduler)) as finished:
        for index, outcome in finished if folder else in_order(finished):
            path, error = inputs[index].path, outcome.error
            if not folder:
                sys.stdout.write(_printed(path, outcome, format, several))
                sys.stdout.flush()
            elif not error:
                try:
                    folder.write(
                        index, render(outcome.channels, format, path=path), outcome.warning
                    )
                except OSError as cause:
                    error = f"its transcript cannot be written to {output_dir}: {cause.strerror}"
            for notice in outcome.notices:
                report(f"{path}: {notice}")
            if problem := error or outcome.warning:
                failed = True
                report(f"{path}: {problem}")
            is_doubtful = is_doubtful or _is_doubtful(outcome)
    if is_doubtful and decoding.model == "hybrid" and not decoding.grammar and sys.stderr.isatty():
        report("this speech is hard for the default model; --model large makes far fewer errors")
    if failed:
        raise Exit(1)


def _is_doubtful(outcome: "Outcome") -> bool:
    sure = [word.confidence for channel in outcome.channels for word in channel.words]
    return len(sure) >= _FEWEST_WORDS and sum(sure) < _DOUBTFUL * len(sure) and not outcome.notices


def _printed(path: str, outcome: "Outcome", format: Format, several: bool) -> str:
    if outcome.error:
        return json_line({"path": path, "error": outcome.error}) if format is Format.JSONL else ""
    if several and format is Format.TEXT:
        return f"{path}\t{plain.one_line(outcome.channels).rstrip()}\n"
    return render(outcome.channels, format, path=path)
