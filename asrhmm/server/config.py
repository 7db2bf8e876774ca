"""Where the server listens, whom it lets in, and how much each client may ask of it."""

from dataclasses import dataclass

MEGABYTE = 1 << 20


@dataclass(frozen=True)
class Limits:
    streams: int = 100  # live ones, over all protocols
    uploads: int = 32
    upload_bytes: int = 500 * MEGABYTE
    upload_seconds: float = 4 * 3600.0  # a small file can hold days of silence
    upload_bytes_per_second: int = 4096  # on average, or a trickle could hold a place for ever
    message_bytes: int = 2 * MEGABYTE  # a WebSocket or Wyoming message, or a text request
    idle_seconds: float = 60.0
    phrase_characters: int = 10_000  # in all; pynini holds the GIL while it compiles them
    alternatives: int = 20
    voices: int = 16  # named in one upload
    field_bytes: int = 16 * MEGABYTE  # an upload's fields but the file, which stay in memory


@dataclass(frozen=True)
class Config:
    host: str = "127.0.0.1"
    port: int = 2700
    wyoming_port: int | None = None
    token: str | None = None
    allow_unauthenticated: bool = False
    allowed_hosts: tuple[str, ...] = ()
    allowed_origins: tuple[str, ...] = ()
    vosk_sample_rate: int = 8000  # for a client that states none, as in vosk-server
    jobs: int = 1
    limits: Limits = Limits()
