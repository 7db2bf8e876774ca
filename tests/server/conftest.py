import threading
import time
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from asrhmm.audio.files import read_audio
from asrhmm.audio.samples import as_int16
from asrhmm.server.config import Config, Limits
from asrhmm.server.running import Server
from asrhmm.settings import Decoding


class RunningServer(Server):
    @property
    def http(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def ws(self):
        return f"ws://127.0.0.1:{self.port}"

    def wait_until(self, streams=0, uploads=0):
        for _ in range(1000):
            health = httpx.get(f"{self.http}/health", verify=False, trust_env=False).json()
            if health == {"status": "ok", "streams": streams, "uploads": uploads}:
                return
            time.sleep(0.01)
        pytest.fail(f"the server stays at {health}")


@contextmanager
def running(**settings):
    limits = Limits(**{name: settings.pop(name) for name in vars(Limits()) if name in settings})
    config = Config(port=0, wyoming_port=0, jobs=2, limits=limits, **settings)
    server = RunningServer(config, Decoding())
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server
    finally:
        server.stop()
        thread.join()


@pytest.fixture(scope="session")
def server():
    with running() as shared:
        yield shared


@pytest.fixture
def start_server():
    """Start a server with the given fields of Config and Limits."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(running(**settings))


@pytest.fixture
def pcm(samples):
    """A sample clip as 16 kHz 16-bit PCM."""
    return lambda name: as_int16(read_audio(samples / f"{name}.wav")).tobytes()
