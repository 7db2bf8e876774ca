"""Praat's long text format. An interval tier covers the whole recording, without gaps."""

from collections.abc import Iterable, Mapping, Sequence

from asrhmm.formats.parties import Party, numbered
from asrhmm.formats.records import rounded
from asrhmm.recognize.results import Result, Transcript, Word


def textgrid(channels: Sequence[Transcript], extra_tiers: Mapping[str, Sequence[Word]]) -> str:
    tiers: dict[str, Sequence[Result | Word]] = {}
    for channel, transcript in numbered(channels):
        for speaker in dict.fromkeys(segment.speaker for segment in transcript.segments) or [None]:
            said = [segment for segment in transcript.segments if segment.speaker == speaker]
            suffix = f"-{name}" if (name := Party(channel, speaker).name) else ""
            tiers[f"utterances{suffix}"] = said
            tiers[f"words{suffix}"] = [word for segment in said for word in segment.words]
    tiers.update(extra_tiers)
    filled = {name: _intervals(labels) for name, labels in tiers.items()}
    ends = [intervals[-1][1] for intervals in filled.values() if intervals]
    duration = max(0.001, *ends, *(rounded(transcript.duration) for transcript in channels))

    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0"]
    lines += [f"xmax = {duration}", "tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, intervals) in enumerate(filled.items(), 1):
        if (end := intervals[-1][1] if intervals else 0.0) < duration:
            intervals.append((end, duration, ""))
        lines += [
            f"    item [{number}]:",
            '        class = "IntervalTier"',
            f"        name = {_quoted(name)}",
            "        xmin = 0",
            f"        xmax = {duration}",
            f"        intervals: size = {len(intervals)}",
        ]
        lines += [
            f"        intervals [{index}]:\n"
            f"            xmin = {start}\n"
            f"            xmax = {end}\n"
            f"            text = {_quoted(text)}"
            for index, (start, end, text) in enumerate(intervals, 1)
        ]
    return "\n".join(lines) + "\n"


def _intervals(labels: Iterable[Result | Word]) -> list[tuple[float, float, str]]:
    """Labels and the gaps between them. Praat refuses overlaps and empty spans."""
    intervals, position = [], 0.0
    for label in labels:
        start = max(rounded(label.start), position)
        if start > position:
            intervals.append((position, start, ""))
        position = rounded(max(label.end, start + 0.001))
        intervals.append((start, position, label.text))
    return intervals


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
