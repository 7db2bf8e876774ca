"""A private PulseAudio server whose default microphone hears the files played to it.

On Debian it needs pulseaudio, pulseaudio-utils, libasound2-plugins and libportaudio2.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Self


class VirtualMicrophone:
    """Programs started with `environment` record from it."""

    def __enter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory()
        private = dict.fromkeys(("XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"), self._folder.name)
        address = f"unix:{self._folder.name}/pulse/native"
        self.environment = os.environ | private | {"PULSE_SERVER": address}
        # Without norewinds, a null sink renders two seconds ahead and its monitor lags as far.
        modules = [
            "-L",
            "module-native-protocol-unix",
            "-L",
            "module-null-sink sink_name=mic norewinds=1",
        ]
        self._server = subprocess.Popen(
            ["pulseaudio", "-n", "--exit-idle-time=-1", *modules],
            env=self.environment,
            stderr=subprocess.DEVNULL,
        )
        while self._run("pactl", "set-default-source", "mic.monitor").returncode:
            if self._server.poll() is not None:
                raise RuntimeError("pulseaudio did not start")
            time.sleep(0.05)
        return self

    def __exit__(self, *exception: object) -> None:
        self.unplug()
        self._folder.cleanup()

    def say(self, clip: Path) -> None:
        """Play a WAV file in real time, returning at its end."""
        self._run("paplay", "--device=mic", str(clip)).check_returncode()

    def unplug(self) -> None:
        self._server.kill()
        self._server.wait()

    def _run(self, *command: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(command, env=self.environment, capture_output=True)
