"""What a training run has measured so far: printed, checkpointed and plotted."""

from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from matplotlib.figure import Figure

from asrhmm import storage


class History:
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say, self._stage = say, ""
        self._rows: list[tuple[str, str, float]] = []  # stage, measure, value

    def begin(self, stage: str, position: str) -> None:
        self._stage = stage
        self._say(f"[{position}] {stage}")

    def add(self, measure: str, value: float) -> None:
        self._rows.append((self._stage.partition(",")[0], measure, float(value)))
        self._say(f"  {measure} {value:.3f}")

    def save(self, folder: Path) -> None:
        storage.save(folder, "history", {}, rows=self._rows)

    def load(self, folder: Path) -> None:
        self._rows = storage.load(folder, "history").settings["rows"]

    def draw(self, path: Path) -> None:
        """A line for each stage, since each has its own features and so its own likelihoods."""
        measures = list(dict.fromkeys(measure for _, measure, _ in self._rows))
        stages = list(dict.fromkeys(stage for stage, _, _ in self._rows))
        figure = Figure(figsize=(4.5 * len(measures), 3.5), layout="constrained")
        for axes, measure in zip(
            figure.subplots(1, len(measures), squeeze=False)[0], measures, strict=True
        ):
            points = enumerate((row for row in self._rows if row[1] == measure), 1)
            for stage, group in groupby(points, lambda point: point[1][0]):
                steps, values = zip(*((step, row[2]) for step, row in group), strict=True)
                axes.plot(steps, values, "o-", label=stage, color=f"C{stages.index(stage)}")
            axes.set(title=measure, xlabel="step")
            axes.legend()
        figure.savefig(path, dpi=100)
