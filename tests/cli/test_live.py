import signal
from unittest.mock import Mock

import pytest

from asrhmm.cli.live import stopping_on_signals


@pytest.mark.parametrize(("handler", "stops"), [(signal.SIG_DFL, 1), (signal.SIG_IGN, 0)])
def test_a_hangup_ends_the_recording_except_under_nohup(handler, stops):
    earlier, microphone = signal.signal(signal.SIGHUP, handler), Mock()
    try:
        with stopping_on_signals(microphone):
            signal.raise_signal(signal.SIGHUP)
    finally:
        signal.signal(signal.SIGHUP, earlier)
    assert microphone.stop.call_count == stops
