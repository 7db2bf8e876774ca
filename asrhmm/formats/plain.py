"""Plain text: paragraphs for one channel, a line a turn for several."""

from collections.abc import Iterator, Sequence

from asrhmm.recognize.results import Result, Transcript

_PARAGRAPH_PAUSE = 3.0  # seconds
_PARAGRAPH_LENGTH = 200  # characters, after which the next utterance starts another


def turns(channels: Sequence[Transcript]) -> list[tuple[int | None, Result]]:
    """Utterances in order of time, each with its channel counted from 1, or None if alone."""
    numbered = [
        (number if len(channels) > 1 else None, segment)
        for number, transcript in enumerate(channels, 1)
        for segment in transcript.segments
    ]
    return sorted(numbered, key=lambda turn: turn[1].start)


def label(channel: int | None) -> str:
    return "" if channel is None else f"[{channel}] "


def utterance(result: Result) -> str:
    """Its text or, where the words have tags, word/tag as `asrhmm tag` writes them."""
    if not any(word.tag for word in result.words):
        return result.text
    tokens = (
        f"{w.text}/{w.tag}" + (f" {w.mark}/w" if w.mark.strip() else "") for w in result.words
    )
    return " ".join(tokens) + " "


def lines(channels: Sequence[Transcript]) -> Iterator[str]:
    line, end = "", 0.0
    for channel, segment in turns(channels):
        paused = segment.start - end >= _PARAGRAPH_PAUSE
        if line and (channel or paused or len(line) >= _PARAGRAPH_LENGTH):
            yield line.rstrip()
            line = ""
        line += label(channel) + utterance(segment)
        end = segment.end
    yield line.rstrip()


def one_line(channels: Sequence[Transcript]) -> str:
    return "".join(label(channel) + utterance(segment) for channel, segment in turns(channels))
