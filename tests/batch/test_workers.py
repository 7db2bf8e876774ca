import os
import time

import pytest

from asrhmm.batch.workers import in_order, processes
from asrhmm.errors import AsrhmmError


def test_results_are_put_back_in_order():
    assert list(in_order([(2, "c"), (0, "a"), (1, "b")])) == [(0, "a"), (1, "b"), (2, "c")]


def test_a_worker_that_holds_a_large_model_is_not_restarted():
    def load_model():
        os.model = b"x" * 400_000_000
        time.sleep(1.1)  # loky looks for leaks once a second
        return os.getpid()

    with processes(1) as executor:
        assert executor.submit(load_model).result() == executor.submit(os.getpid).result()


def test_a_dead_worker_is_a_one_line_error():
    with pytest.raises(AsrhmmError, match="worker was killed"), processes(1) as executor:
        executor.submit(os._exit, 1).result()
