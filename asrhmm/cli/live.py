"""What commands that use the microphone share: stopping cleanly, and the status line."""

import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from rich.cells import cell_len

from asrhmm.audio.microphone import Microphone

_METER_CELLS = 10
_METER_FLOOR_DB = -60.0
_METER_FALL_DB = 2.0  # each block, so that the meter sinks rather than flickers
_ERASE, _DIM, _GREEN, _RED, _PLAIN = "\r\x1b[K", "\x1b[2m", "\x1b[32m", "\x1b[31m", "\x1b[0m"
_STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def stopping_on_signals(microphone: Microphone) -> Iterator[None]:
    """Ctrl-C ends the recording, so that what was said is still decoded. A second one aborts."""
    earlier = {number: signal.getsignal(number) for number in _STOP_SIGNALS}
    # Under nohup, closing the terminal must not end the recording.
    earlier = {n: h for n, h in earlier.items() if (n.name, h) != ("SIGHUP", signal.SIG_IGN)}

    def restore() -> None:
        for number, handler in earlier.items():
            signal.signal(number, handler)

    def stop(*_: object) -> None:
        microphone.stop()
        restore()

    for number in earlier:
        signal.signal(number, stop)
    try:
        yield
    finally:
        restore()


class StatusLine:
    """A level meter and the words so far, redrawn in place. It draws only on a terminal."""

    def __init__(self) -> None:
        self.text = ""
        self._visible = sys.stdout.isatty()
        self._level = _METER_FLOOR_DB
        self._drawn = ""

    def draw(self, samples: np.ndarray) -> None:
        if not self._visible:
            return
        peak = float(np.abs(samples).max(initial=1e-6))
        self._level = max(20 * np.log10(peak), self._level - _METER_FALL_DB, _METER_FLOOR_DB)
        lit = min(round(_METER_CELLS * (1 - self._level / _METER_FLOOR_DB)), _METER_CELLS)
        # ASCII, because Chinese terminals draw block characters two cells wide.
        meter = f"[{_RED if peak >= 0.99 else _GREEN}{'#' * lit:{_METER_CELLS}}{_PLAIN}]"
        room = shutil.get_terminal_size().columns - _METER_CELLS - len("[] ^C ")
        self._show(f"{meter} {_DIM}{_tail(self.text, room)}{_PLAIN}")

    def clear(self) -> None:
        self._show("")

    def _show(self, line: str) -> None:
        if line != self._drawn:
            self._drawn = line
            print(_ERASE + line, end="", flush=True)


def _tail(text: str, cells: int) -> str:
    """The end of a text that is too wide: a line that wrapped could not be redrawn."""
    if cell_len(text) <= cells:
        return text
    return "..." + text[len(text) - max(cells - 3, 0) // 2 :]
