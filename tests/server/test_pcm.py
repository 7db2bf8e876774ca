import io

import numpy as np
import pytest
import soundfile

from asrhmm.errors import InputError
from asrhmm.server.pcm import PcmFormat, PcmReader

SAMPLES = np.random.default_rng(0).integers(-9999, 9999, 500, dtype=np.int16)


def read(content, size):
    reader = PcmReader(PcmFormat(8000))
    pieces = [content[start : start + size] for start in range(0, len(content), size)]
    return np.concatenate([s for piece in pieces for s in reader.seconds(piece)]), reader.format


def wav(channels, subtype, format="WAV"):
    file = io.BytesIO()
    soundfile.write(file, np.tile(SAMPLES[:, None], channels), 44100, subtype, format=format)
    return file.getvalue()


@pytest.mark.parametrize("size", [1, 7, 44, 10000])
@pytest.mark.parametrize(
    "content, format",
    [
        (SAMPLES.tobytes(), PcmFormat(8000)),
        (wav(1, "PCM_16"), PcmFormat(44100)),
        (wav(2, "PCM_24", "WAVEX"), PcmFormat(44100, 3, 2)),
        (wav(1, "PCM_16", "RF64"), PcmFormat(44100)),
    ],
    ids=["bare", "wav", "extensible", "rf64"],
)
def test_any_cut_gives_the_same_samples(content, format, size):
    samples, found = read(content, size)
    assert found == format
    np.testing.assert_array_equal(samples, SAMPLES / 32768)


@pytest.mark.parametrize(
    "content", [wav(1, "ULAW"), b"RIFF....WAVEjunk\xff\xff\xff\x7f"], ids=["mu-law", "endless"]
)
def test_a_header_that_cannot_be_followed_is_refused(content):
    with pytest.raises(InputError, match="WAV"):
        read(content, 100)
