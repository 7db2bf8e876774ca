"""`asrhmm speakers`, and the option that names voices."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from asrhmm import runtime
from asrhmm.cli.batch import Batch, OutputDir, Overwrite, Scheduler
from asrhmm.cli.options import Jobs, Track
from asrhmm.errors import InputError
from asrhmm.settings import Decoding
from asrhmm.speakers.options import AUTO, SpeakerOptions

Voices = Annotated[
    list[str] | None,
    Option(
        "--voice",
        metavar="NAME=FILE",
        help="Name a speaker from a sample of that voice alone; may be repeated. A bare file, or"
        " each file in a folder, gives its own name.",
    ),
]


def speakers(
    paths: Annotated[
        list[str],
        Argument(metavar="AUDIO", help="Audio or video files, folders, or - for standard input."),
    ],
    count: Annotated[
        str, Option(metavar="N", help="How many speakers there are, if you know.")
    ] = AUTO,
    voices: Voices = None,
    track: Track = None,
    output_dir: OutputDir = None,
    overwrite: Overwrite = False,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
) -> None:
    """Find who spoke when, in any language, and write RTTM."""
    with runtime.loading_for_good():
        from asrhmm.batch.diarizing import DiarizationJob
        from asrhmm.batch.inputs import find_inputs
        from asrhmm.formats.rttm import rttm

    job = DiarizationJob(Decoding(), track=track, speakers=chosen_speakers(count, voices))
    batch = Batch(job, find_inputs(paths), ".rttm", output_dir, overwrite)
    for _ in batch.run(lambda path, done: rttm(done.turns, Path(path).stem), jobs, scheduler):
        pass
    if batch.failed:
        raise Exit(1)


def chosen_speakers(count: str | None, voices: list[str] | None) -> SpeakerOptions | None:
    """From the flags to options, with each voice enrolled. None if neither flag was given."""
    if count is None and not voices:
        return None
    from asrhmm.speakers.diarizer import bundled_diarizer

    samples = [sample for value in voices or () for sample in _samples(value)]
    return bundled_diarizer().options(count, samples)


def _samples(value: str) -> list[tuple[str, str]]:
    from asrhmm.batch.inputs import find_inputs

    name, equals, path = value.partition("=")
    if equals and not Path(value).exists():
        if not path:
            raise InputError(f"--voice {value}: give NAME=FILE")
        return [(name.strip(), str(Path(path).expanduser()))]  # no shell expands ~ after the =
    found = find_inputs([value])
    for item in found:
        if item.problem:
            raise InputError(f"{item.path}: {item.problem}")
    return [(Path(item.path).stem, item.path) for item in found]
