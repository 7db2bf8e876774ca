"""Plain text: paragraphs, each of one party and under its label."""

from collections.abc import Iterator, Sequence

from asrhmm.formats.parties import attributed
from asrhmm.recognize.results import Result, Transcript

_PARAGRAPH_PAUSE = 3.0  # seconds
_PARAGRAPH_LENGTH = 200  # characters, after which the next utterance starts another


def utterance(result: Result) -> str:
    """Its text or, where the words have tags, word/tag as `asrhmm tag` writes them."""
    if not any(word.tag for word in result.words):
        return result.text
    tokens = (
        f"{w.text}/{w.tag}" + (f" {w.mark}/w" if w.mark.strip() else "") for w in result.words
    )
    return " ".join(tokens) + " "


def lines(channels: Sequence[Transcript]) -> Iterator[str]:
    """Paragraphs. Channels may speak at once, so there each utterance has its own."""
    line, end, last = "", 0.0, None
    for party, segment in attributed(channels):
        paused = segment.start - end >= _PARAGRAPH_PAUSE
        if line and (party.channel or party != last or paused or len(line) >= _PARAGRAPH_LENGTH):
            yield line.rstrip()
            line = ""
        line = (line or party.label) + utterance(segment)
        end, last = segment.end, party
    yield line.rstrip()


def one_line(channels: Sequence[Transcript]) -> str:
    return "".join(party.label + utterance(segment) for party, segment in attributed(channels))
