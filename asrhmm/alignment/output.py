"""An alignment as a file: JSON lines, text, a TextGrid, or subtitles."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from itertools import groupby

from asrhmm import formats
from asrhmm.alignment.results import AlignedWord, Alignment, Character, written
from asrhmm.alignment.script import TIME_STAMP
from asrhmm.alignment.subtitles import SourceCue, time_code
from asrhmm.formats import records, subtitles
from asrhmm.recognize.results import Result, Transcript, Word

_LONGEST_UNHEARD = 10  # characters in a row that subtitles still show
_OLD_TIME = re.compile(rf"[\[(（【]?{TIME_STAMP}[\])）】]?")  # a cue has its own
_MARKUP_SAFE = str.maketrans("<>{}\\", "＜＞｛｝＼")  # ASS and SRT have no escapes for these


def render(alignment: Alignment, format: str, path: str = "") -> str:
    """The whole of an output file.

    Args:
        alignment: As `asrhmm.align` returns it.
        format: "jsonl", "text", "textgrid", "srt", "vtt", "ass" or "lrc". If the text was
            subtitles, the last four keep its cues.
        path: Names the recording in jsonl.

    >>> render(align(Recognizer(), "audio_samples/hello.wav", "[00:09.00]你好世界"), "lrc")[:7]
    '[00:00.'
    """
    transcript, own = alignment.transcript, alignment.subtitles
    if format == "jsonl":
        return formats.json_line(_record(alignment, path))
    if format == "text":
        return transcript.text.removesuffix("\n") + "\n"
    if format == "textgrid":
        tiers: dict[str, Sequence[Word]] = {"characters": _spoken(alignment.characters)}
        tiers |= {"phones": alignment.phones} if alignment.phones else {}
        return formats.render(_spoken_part(transcript, _spoken), format, tiers=tiers)
    if own:
        return str(own) if format == own.format else _converted(own.cues, format)
    shown = _spoken_part(transcript, _shown)
    if format in ("srt", "vtt"):
        return formats.render(shown, format)
    return _converted(subtitles.cues([shown]), format)


def _record(alignment: Alignment, path: str) -> records.Record:
    transcript = alignment.transcript
    tiers = {"phones": alignment.phones} if alignment.phones else {}
    record = records.recording_record(path, [transcript], tiers)
    # The record's segments are in order of time, as the transcript's are.
    words = (word for segment in record["segments"] for word in segment["words"])
    for word, aligned in zip(words, transcript.words, strict=True):
        if isinstance(aligned, AlignedWord) and aligned.before:
            word["before"] = aligned.before
    return record | {
        "text": transcript.text,
        "characters": list(map(_character_record, alignment.characters)),
        "disagreements": list(map(asdict, alignment.disagreements)),
    }


def _character_record(character: Character) -> records.Record:
    record = records.word_record(character)
    if character.score is not None:
        record["score"] = records.rounded(character.score)
        record |= {name: getattr(character, name) for name in ("pinyin", "heard", "flagged")}
    return record


def _spoken(words: Iterable[Word]) -> tuple[Word, ...]:
    return tuple(word for word in words if word.confidence)


def _spoken_part(
    transcript: Transcript, chosen: Callable[[Sequence[Word]], Iterable[Word]]
) -> Transcript:
    """The `chosen` words of each sentence that was spoken. The others would fill no time."""
    segments = []
    for segment in transcript.segments:
        if segment.confidence:
            *words, last = chosen(segment.words)
            last = replace(last, mark=last.mark.rstrip())
            segments.append(Result((*words, last), True, segment.start, segment.end))
    return Transcript(tuple(segments), transcript.duration)


def _shown(sentence: Sequence[Word]) -> list[Word]:
    """A speaker's name, or a few words that went unheard, join a word so as to share its cue."""
    words: list[Word] = []
    opening = ""
    for is_spoken, group in groupby(sentence, lambda word: word.confidence > 0):
        run = tuple(group)
        if is_spoken:
            for word in run:
                before = _OLD_TIME.sub("", getattr(word, "before", ""))
                words.append(replace(word, text=opening + before + word.text))
                opening = ""
        elif len(written(run).strip()) > _LONGEST_UNHEARD:
            continue
        elif words:
            text = words[-1].text + words[-1].mark + written(run).removesuffix(run[-1].mark)
            words[-1] = replace(words[-1], text=text, mark=run[-1].mark)
        else:
            opening = written(run)
    return words


def _converted(cues: Sequence[SourceCue | subtitles.Cue], format: str) -> str:
    """Cues as plain text, in a format other than their own."""
    if format == "lrc":
        return "".join(f"[{time_code(c.start, format)}]{' '.join(c.text.split())}\n" for c in cues)
    import pysubs2

    file = pysubs2.SSAFile()
    for cue in (cue for cue in cues if cue.text):  # an empty line of LRC only ends the last one
        event = pysubs2.SSAEvent(start=round(1000 * cue.start), end=round(1000 * cue.end))
        event.plaintext = cue.text.translate(_MARKUP_SAFE)
        file.append(event)
    return file.to_string(format)
