"""What a user knows of a recording's speakers, as one value that can go to another process."""

from dataclasses import dataclass

from asrhmm.errors import InputError

AUTO = "auto"
MAX_SPEAKERS = 50
_LONGEST_NAME = 100


@dataclass(frozen=True)
class Voice:
    """A named voice: the seconds of speech in its samples, and its vectors' weighted sum."""

    name: str
    seconds: float
    total: tuple[float, ...]


@dataclass(frozen=True)
class SpeakerOptions:
    """`count` is how many speakers there are, or None to find out."""

    count: int | None = None
    voices: tuple[Voice, ...] = ()


def checked_name(name: object) -> str:
    """A name that every format can hold."""
    if (
        isinstance(name, str)
        and name.strip()
        and len(name) <= _LONGEST_NAME
        and name.replace("\u3000", " ").isprintable()
    ):
        return name
    shown = repr(name)[:_LONGEST_NAME]
    raise InputError(f"a name must be 1 to {_LONGEST_NAME} characters on one line, not {shown}")


def speaker_count(speakers: object) -> int | None:
    """From "auto" or None to None, and from a number or its figures to the number."""
    if speakers in (AUTO, None):
        return None
    if str(speakers) not in map(str, range(1, MAX_SPEAKERS + 1)):
        raise InputError(f"speakers must be {AUTO} or 1 to {MAX_SPEAKERS}, not {speakers!r}")
    return int(str(speakers))
