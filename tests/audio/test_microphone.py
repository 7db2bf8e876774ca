"""Faults that no virtual device can be made to show, against a stand-in for sounddevice."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from asrhmm.audio import microphone as module
from asrhmm.audio.microphone import Microphone, find_device
from asrhmm.errors import SetupError


class PortAudioError(Exception):
    pass


@pytest.fixture
def portaudio(monkeypatch):
    """Two interfaces that take only 48 kHz stereo, and have their microphone on the right."""

    def open_stream(samplerate, channels, callback, **_):
        if (samplerate, channels) != (48000, 2):
            raise PortAudioError("Invalid sample rate")

        def hear(seconds, overflow=False):
            tone = np.sin(2 * np.pi * 440 * np.arange(round(seconds * 48000)) / 48000)
            frames = np.outer(tone, [0, 1]).astype(np.float32)
            callback(frames, len(frames), None, SimpleNamespace(input_overflow=overflow))

        library.hear = hear
        return SimpleNamespace(start=lambda: None, close=lambda: None)

    devices = [
        {"index": index, "name": name, "max_input_channels": inputs, "default_samplerate": 48000.0}
        | {"hostapi": 0}
        for index, (name, inputs) in enumerate([("Speaker", 0), ("USB 2", 2), ("USB 麦克风", 2)])
    ]
    library = SimpleNamespace(
        devices=devices,
        query_devices=lambda: devices,
        default=SimpleNamespace(device=(2, 0)),
        InputStream=open_stream,
        PortAudioError=PortAudioError,
    )
    monkeypatch.setitem(sys.modules, "sounddevice", library)
    return library


def test_a_device_that_refuses_16_khz_mono(portaudio):
    with Microphone() as microphone:
        portaudio.hear(1)
        microphone.stop()
        samples = np.concatenate(list(microphone))
    assert len(samples) == 16000
    assert np.abs(np.fft.rfft(samples)).argmax() == 440


def test_overflow_and_a_full_backlog_are_reported(portaudio, monkeypatch):
    monkeypatch.setattr(module, "_BACKLOG_SECONDS", 0.07)  # two blocks
    drops = []
    with Microphone(on_drop=drops.append) as microphone:
        for overflow in (False, True, False):
            portaudio.hear(1, overflow)
        blocks = iter(microphone)
        next(blocks)
        portaudio.hear(1)
        microphone.stop()
        list(blocks)
    assert drops == pytest.approx([1, 2], abs=0.05)


def test_unplugging_keeps_what_was_said(portaudio, monkeypatch):
    monkeypatch.setattr(module, "_SILENT_DEVICE_SECONDS", 0.01)
    heard = []
    with Microphone() as microphone, pytest.raises(SetupError, match="plugged in"):
        portaudio.hear(0.5)
        heard.extend(microphone)
    assert sum(map(len, heard)) == 8000


def test_choosing_a_device(portaudio):
    assert [find_device(name).number for name in (None, "2", "usb 2", "麦克")] == [2, 2, 1, 2]
    for name, cause in [("USB", "several"), ("Speaker", "no microphone matches")]:
        with pytest.raises(SetupError, match=f"{cause}.*--list-devices"):
            find_device(name)
    del portaudio.devices[1:]
    with pytest.raises(SetupError, match="no microphone found"):
        find_device()


def test_a_microphone_that_windows_lists_once_for_each_host_api(portaudio):
    names = ["Microphone (Realtek High Defini", "Microphone (Realtek High Definition Audio)"]
    portaudio.devices[:] = [
        portaudio.devices[1] | {"index": index, "name": name, "hostapi": api}
        for index, (name, api) in enumerate([("Mapper", 0), (names[0], 0), (names[1], 2)])
    ]
    portaudio.default.device = (0, 0)
    assert [find_device(name).number for name in ("realtek", "Definition", "2")] == [1, 2, 2]


@pytest.mark.parametrize(
    ("failure", "remedy"),
    [
        ("raise OSError('PortAudio library not found')", "libportaudio2"),
        ("class PortAudioError(Exception): ...\nraise PortAudioError('No server', -1)", "PipeWire"),
    ],
)
def test_a_failed_import_names_the_remedy(tmp_path, monkeypatch, failure, remedy):
    (tmp_path / "sounddevice.py").write_text(failure)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    with pytest.raises(SetupError, match=remedy):
        Microphone()
