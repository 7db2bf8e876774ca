"""SRT, WebVTT, ASS and LRC files as the text to align.

A file is never rebuilt: its time codes are replaced where they stand, so that its styles, numbers,
settings and comments come back as they were.
"""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from asrhmm.text.normalize.spoken import HAN

_TIME = r"(?:[0-9]+:)?[0-9]+:[0-9]{1,2}(?:[.,][0-9]{1,3})?"
_ARROW_LINE = re.compile(rf"(?m)^[ \t]*({_TIME})[ \t]*-->[ \t]*({_TIME}).*\n?")
_BLANK_LINE = re.compile(r"(?m)^[ \t\r]*$")
_NEXT_NUMBER = re.compile(r"(?m)^[0-9]+\s*\Z")
_DIALOGUE = re.compile(rf"(?m)^Dialogue:[^,\n]*, *({_TIME}), *({_TIME}),(?:[^,\n]*,){{6}}(.*)")
_LYRIC_TIME = re.compile(r"\[([0-9]+:[0-9]{2}(?:\.[0-9]{1,3})?)\]")
_LYRIC = re.compile(rf"(?m)^\ufeff?[ \t]*(?P<times>(?:{_LYRIC_TIME.pattern})+)(?P<text>.*)")
_LYRIC_OFFSET = re.compile(r"(?im)(?<=^\[offset:)[^\]\n]*")
_INNER_TIME = re.compile(rf"<({_TIME})>")  # of one word, in WebVTT and LRC
_MARKUP = re.compile(rf"</?[A-Za-z][^<>\n]{{0,200}}>|{_INNER_TIME.pattern}|\{{\\[^{{}}]*\}}")
_DRAWING = re.compile(r"\{[^{}]*\\p[1-9][^{}]*\}[^{]*")
_HAN = re.compile(f"[{HAN}]")
_SHORTEST_CUE = 1.0  # seconds for which a brief cue stays, if the next one leaves room


class SourceCue(NamedTuple):
    """A cue, with the places in its file of its time codes."""

    start: float
    end: float
    text: str  # without markup
    start_code: tuple[int, int]
    end_code: tuple[int, int] | None  # LRC has none
    body: tuple[int, int]


@dataclass(frozen=True)
class Subtitles:
    """A file in the `format` "srt", "vtt", "ass" or "lrc". `str` gives it with the cues' times."""

    format: str
    source: str
    cues: tuple[SourceCue, ...]  # in the order in which they are shown

    @property
    def text(self) -> str:
        """The cues' texts, with a line break between one and the next."""
        return "\n".join(cue.text for cue in self.cues)

    @property
    def ranges(self) -> list[range]:
        """Where each cue is in `text`."""
        found, start = [], 0
        for cue in self.cues:
            found.append(range(start, start + len(cue.text)))
            start += len(cue.text) + 1
        return found

    @property
    def translations(self) -> list[range]:
        """The lines of `text` that have no Chinese, and are shown together with one that has."""
        chinese = {cue.start for cue in self.cues if _HAN.search(cue.text)}
        return [
            range(span.start + line.start(), span.start + line.end())
            for cue, span in zip(self.cues, self.ranges, strict=True)
            for line in re.finditer(".+", cue.text)
            if cue.start in chinese and not _HAN.search(line[0])
        ]

    def retimed(self, spoken: Sequence[tuple[float, float] | None], duration: float) -> "Subtitles":
        """With each cue at the times when it was `spoken`.

        A cue that was not spoken goes with one that had the same times, or else keeps its length
        and moves as far as its neighbour did, within the room between spoken cues.
        """
        known = [(cue, times) for cue, times in zip(self.cues, spoken, strict=True) if times]
        limits = [*(times[0] for _, times in known[1:]), duration]
        shown = [
            (start, max(end, min(start + _SHORTEST_CUE, limit), start + 0.01))
            for (_, (start, end)), limit in zip(known, limits, strict=False)
        ]
        twins = {
            cue[:2]: times for (cue, _), times in zip(known, shown, strict=True) if any(cue[:2])
        }
        cues, passed = [], 0
        for cue, times in zip(self.cues, spoken, strict=True):
            if times:
                start, end = shown[passed]
                passed += 1
            elif cue[:2] in twins or not known:
                start, end = twins.get(cue[:2], cue[:2])
            else:
                neighbour = max(passed - 1, 0)
                shift = shown[neighbour][0] - known[neighbour][0].start
                high = shown[passed][0] if passed < len(shown) else float("inf")
                low = min(known[passed - 1][1][1], high) if passed else 0.0
                start, end = (min(max(time + shift, low), high) for time in cue[:2])
                end = max(
                    end if cue.end > cue.start else min(start + _SHORTEST_CUE, high), start + 0.01
                )
            cues.append(cue._replace(start=start, end=end))
        return replace(self, cues=tuple(cues))

    def __str__(self) -> str:
        edits: dict[tuple[int, int], str] = {}
        for cue in self.cues:
            shift = cue.start - _seconds(self.source[slice(*cue.start_code)])
            times = {cue.start_code: cue.start} | ({cue.end_code: cue.end} if cue.end_code else {})
            for inner in _INNER_TIME.finditer(self.source, *cue.body):
                times[inner.span(1)] = min(max(_seconds(inner[1]) + shift, cue.start), cue.end)
            edits |= {span: time_code(time, self.format) for span, time in times.items()}
        if self.format == "lrc":
            edits |= {match.span(): "0" for match in _LYRIC_OFFSET.finditer(self.source)}
        parts, done = list[str](), 0
        for (start, end), code in sorted(edits.items()):
            parts += self.source[done:start], code
            done = end
        return "".join(parts) + self.source[done:]


def read_subtitles(source: str) -> Subtitles | None:
    """The subtitles that `source` holds, or None if it is plain text.

    >>> read_subtitles("[00:01.50]你好").cues[0][:3]
    (1.5, 1.5, '你好')
    """
    if cues := tuple(_arrow_cues(source)):
        is_vtt = source.lstrip("\ufeff \r\n").startswith("WEBVTT")
        return Subtitles("vtt" if is_vtt else "srt", source, cues)
    for format, read in ("ass", _dialogue_cues), ("lrc", _lyric_cues):
        if cues := tuple(sorted(read(source), key=lambda cue: cue.start)):
            # A transcript may have a time stamp on a line here and there.
            is_mostly_timed = 2 * len(_HAN.findall("".join(c.text for c in cues))) >= len(
                _HAN.findall(source)
            )
            return Subtitles(format, source, cues) if format == "ass" or is_mostly_timed else None
    return None


def time_code(time: float, format: str) -> str:
    """Seconds as a subtitle format writes them."""
    digits = 3 if format in ("srt", "vtt") else 2
    seconds, fraction = divmod(round(time * 10**digits), 10**digits)
    minutes, tail = (
        seconds // 60,
        f"{seconds % 60:02}{',' if format == 'srt' else '.'}{fraction:0{digits}}",
    )
    if format == "lrc":
        return f"{minutes:02}:{tail}"
    return f"{minutes // 60:0{digits - 1}}:{minutes % 60:02}:{tail}"


def _arrow_cues(source: str) -> Iterator[SourceCue]:
    lines = list(_ARROW_LINE.finditer(source))
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        start, end = line.end(), following.start() if following else len(source)
        blank = _BLANK_LINE.search(source, start, end)
        text = source[start : blank.start() if blank else end]
        if following and (not blank or blank.start() == end):  # the blank line was left out
            text = _NEXT_NUMBER.sub("", text)
        yield _cue(line, html.unescape(_MARKUP.sub("", text)), (start, end))


def _dialogue_cues(source: str) -> Iterator[SourceCue]:
    for line in _DIALOGUE.finditer(source):
        text = re.sub(r"\{[^{}]*\}", "", _DRAWING.sub("", line[3]))
        yield _cue(line, re.sub(r"\\[Nn]", "\n", text).replace(r"\h", " "), line.span(3))


def _lyric_cues(source: str) -> Iterator[SourceCue]:
    """A line that is sung twice has two time codes."""
    for line in _LYRIC.finditer(source):
        text = _INNER_TIME.sub("", line["text"]).strip()
        for code in _LYRIC_TIME.finditer(source, *line.span("times")):
            time = _seconds(code[1])
            yield SourceCue(time, time, text, code.span(1), None, line.span("text"))


def _cue(line: re.Match[str], text: str, body: tuple[int, int]) -> SourceCue:
    text = "\n".join(text.strip().splitlines())
    return SourceCue(_seconds(line[1]), _seconds(line[2]), text, line.span(1), line.span(2), body)


def _seconds(code: str) -> float:
    parts = reversed(code.replace(",", ".").split(":"))
    return sum(float(part) * 60**power for power, part in enumerate(parts))
