"""A progress bar over recordings, drawn only on a terminal and gone when the work is done."""

import sys
from collections.abc import Generator, Sequence

from asrhmm.audio.files import estimate_duration
from asrhmm.batch import workers
from asrhmm.batch.inputs import Input
from asrhmm.batch.job import Job, Outcome


def run_with_progress(
    job: Job, inputs: Sequence[Input], *, jobs: int, scheduler: str | None = None
) -> Generator[tuple[int, Outcome], None, None]:
    """As `workers.run`. Time left goes by bytes, which are known without opening the files."""
    if not sys.stderr.isatty():
        yield from workers.run(job, inputs, jobs=jobs, scheduler=scheduler)
        return

    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        "{task.fields[files]}/" + f"{len(inputs)} files",
        progress.TimeRemainingColumn(),
        "left",
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=sys.stdout.isatty(),  # to print above the bar; a pipe must keep its lines
    )
    sizes = [item.size for item in inputs]
    task = bar.add_task("", total=sum(sizes) or None, files=0)
    done = 0
    durations: dict[int, float] = {}

    def advance_within(index: int, seconds: float) -> None:
        if seconds < 60 or inputs[index].is_pipe:  # a short clip is over before the next redraw
            return
        if index not in durations:
            durations[index] = estimate_duration(inputs[index].path, raw=job.raw)
        bar.update(task, completed=done + sizes[index] * seconds / max(durations[index], seconds))

    with bar:
        finished = workers.run(job, inputs, jobs=jobs, scheduler=scheduler, progress=advance_within)
        for files, (index, outcome) in enumerate(finished, 1):
            done += sizes[index]
            bar.update(task, completed=done, files=files)
            yield index, outcome
