"""Who said a segment: a call's channel, a speaker, or a speaker on a channel."""

from collections.abc import Sequence
from typing import NamedTuple

from asrhmm.recognize.results import Result, Transcript


class Party(NamedTuple):
    """`channel` counts from 1, and is None where there is only one."""

    channel: int | None
    speaker: str | None

    @property
    def name(self) -> str:
        """Such as 2, 王芳 or 2-王芳; empty where nobody is told apart."""
        return "-".join(str(part) for part in self if part)

    @property
    def label(self) -> str:
        """What stands before the party's words."""
        return f"[{self.name}] " if self.name else ""


def numbered(channels: Sequence[Transcript]) -> list[tuple[int | None, Transcript]]:
    """Each channel with its number as a `Party` has it."""
    return [(n if len(channels) > 1 else None, each) for n, each in enumerate(channels, 1)]


def attributed(channels: Sequence[Transcript]) -> list[tuple[Party, Result]]:
    """The segments of all channels, in order of time."""
    segments = [
        (Party(channel, segment.speaker), segment)
        for channel, transcript in numbered(channels)
        for segment in transcript.segments
    ]
    return sorted(segments, key=lambda pair: pair[1].start)
