import numpy as np
import pytest

from asrhmm.hmm.windows import search_in_windows


@pytest.mark.parametrize("length", [0, 1, 10, 11, 35])
def test_windows_are_bounded_and_each_step_sees_its_neighbours(length):
    def neighbours(steps):
        assert len(steps) <= 14
        padded = np.pad(np.array(steps, int), 2)
        return padded[:-4] + padded[4:]

    steps = list(range(length))
    expected = [max(n - 2, 0) + (n + 2 if n + 2 < length else 0) for n in steps]
    assert search_in_windows(neighbours, steps, size=10, margin=2).tolist() == expected
