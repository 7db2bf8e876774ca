"""What the commands that take many recordings share: their options, and the run itself."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from asrhmm.cli import report
from asrhmm.errors import InputError
from asrhmm.formats import json_line

if TYPE_CHECKING:
    from asrhmm.batch.inputs import Input
    from asrhmm.batch.job import Job, Outcome

OutputDir = Annotated[
    Path | None,
    Option("--output-dir", "-o", help="Write a file for each input, skipping finished ones."),
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Redo finished files too, even those you have edited.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
]


class Batch:
    """A job over inputs, whose results go to files in `output_dir` or else to standard output."""

    def __init__(
        self,
        job: "Job",
        inputs: Sequence["Input"],
        extension: str,
        output_dir: Path | None,
        overwrite: bool,
    ) -> None:
        from asrhmm.batch.folder import OutputFolder

        self._job, self._inputs, self._output_dir, self._folder = job, inputs, output_dir, None
        self._is_jsonl = extension == ".jsonl"
        self.failed = False  # whether any input was unusable or damaged
        if output_dir:
            self._folder = OutputFolder(output_dir, extension, inputs, job, overwrite)
            self._inputs = self._folder.pending
            if self._folder.skipped:
                report(f"skipping {self._folder.skipped} already finished in {output_dir}")
            for item, warning in self._folder.damaged:
                self._fail(item, warning)
        elif len(inputs) > 1 and extension not in (".txt", ".jsonl", ".rttm"):
            kind = extension[1:].lower()
            raise InputError(f"{len(inputs)} recordings cannot share one {kind}: give --output-dir")

    def run(
        self, render: Callable[[str, "Outcome"], str], jobs: int, scheduler: str | None
    ) -> Iterator[tuple["Input", "Outcome"]]:
        """Yield each outcome once it is written, by `render` from its path, and reported."""
        from asrhmm.batch.workers import in_order
        from asrhmm.cli.progress import run_with_progress

        folder = self._folder
        running = run_with_progress(self._job, self._inputs, jobs=jobs, scheduler=scheduler)
        with closing(running) as finished:
            for index, outcome in finished if folder else in_order(finished):
                item, error = self._inputs[index], outcome.error
                if not folder:
                    failure = json_line({"path": item.path, "error": error}) * self._is_jsonl
                    sys.stdout.write(failure if error else render(item.path, outcome))
                    sys.stdout.flush()
                elif not error:
                    try:
                        folder.write(index, render(item.path, outcome), outcome.warning)
                    except OSError as cause:
                        place = self._output_dir
                        error = f"its transcript cannot be written to {place}: {cause.strerror}"
                for notice in outcome.notices:
                    report(f"{item.path}: {notice}")
                if problem := error or outcome.warning:
                    self._fail(item, problem)
                yield item, outcome

    def _fail(self, item: "Input", problem: str) -> None:
        self.failed = True
        report(f"{item.path}: {problem}")
