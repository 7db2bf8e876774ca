"""Results as JSON objects. Keys that an option adds are absent without it."""

from collections.abc import Mapping, Sequence
from typing import Any

from asrhmm.formats.parties import attributed
from asrhmm.recognize.results import Result, Transcript, Word

Record = dict[str, Any]


def recording_record(
    path: str, channels: Sequence[Transcript], tiers: Mapping[str, Sequence[Word]]
) -> Record:
    ordered = attributed(channels)
    return {
        "path": path,
        "duration": rounded(max(transcript.duration for transcript in channels)),
        "text": "".join(segment.text for _, segment in ordered),
        "segments": [segment_record(s) | _present(channel=party.channel) for party, s in ordered],
        **{name: [word_record(word) for word in words] for name, words in tiers.items()},
        **remarks_record(channels),
    }


def remarks_record(channels: Sequence[Transcript]) -> Record:
    """The recording's `warning` and `notices`, each said once for all its channels."""
    warning = next((channel.warning for channel in channels if channel.warning), None)
    notices = dict.fromkeys(notice for channel in channels for notice in channel.notices)
    return _present(warning=warning, notices=list(notices))


def segment_record(result: Result) -> Record:
    alternatives = [
        {"text": alternative.text, "confidence": rounded(alternative.confidence)}
        for alternative in result.alternatives
    ]
    return {
        "start": rounded(result.start),
        "end": rounded(result.end),
        "text": result.text,
        "confidence": rounded(result.confidence),
        "words": [word_record(word) for word in result.words],
        **_present(speaker=result.speaker, slots=result.slots, alternatives=alternatives),
    }


def live_record(result: Result) -> Record:
    return segment_record(result) | {"is_final": result.is_final}


def word_record(word: Word) -> Record:
    return {
        "text": word.text,
        "start": rounded(word.start),
        "end": rounded(word.end),
        "confidence": rounded(word.confidence),
        **_present(mark=word.mark, tag=word.tag, entity=word.entity),
    }


def rounded(value: float) -> float:
    return round(float(value), 3)


def _present(**fields: object) -> Record:
    return {name: value for name, value in fields.items() if value}
