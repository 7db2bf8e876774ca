"""vosk-server's WebSocket protocol, as in its websocket/asr_server.py.

`config` gets no reply. Each binary frame gets one: a partial, or the final that it completed.
`reset` and `eof` get the final so far, and `eof` closes. Words are verbatim, a space apart.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any

from asrhmm.errors import InputError
from asrhmm.formats.records import Record, rounded
from asrhmm.grammar.rules import WordLoop
from asrhmm.recognize.results import Alternative, Result, Word
from asrhmm.server.engine import Engine, LiveStream
from asrhmm.server.pcm import PcmFormat
from asrhmm.server.sockets import Conversation

_UNKNOWN = "[unk]"  # Vosk's permission to match nothing, which our grammars always have


@dataclass(frozen=True)
class _Config:
    format: PcmFormat
    phrases: tuple[str, ...] = ()
    words: bool = True
    alternatives: int = 0


async def converse(talk: Conversation, *, sample_rate: int) -> None:
    config = _Config(PcmFormat(sample_rate))
    stream = None
    partial: Sequence[Word] = ()
    offset = 0.0  # times run on across a reset
    while True:
        message = await talk.receive()
        if isinstance(message, bytes):
            if stream is None:
                stream, stated = _open(talk.engine, config), config.format
            results = await stream.accept(message)
            if stream.format != stated:  # a WAV header has spoken, for after a reset too
                config, stated = replace(config, format=stream.format), stream.format
            if results:
                partial = () if results[-1].is_final else results[-1].words
            if any(result.is_final for result in results):
                await talk.send(_final(results, config, offset))
            else:
                await talk.send({"partial": _text(partial)})
        elif "config" in message:
            config = _configured(config, message["config"], talk.engine)
        elif "eof" in message or "reset" in message:
            await talk.send(_final(await stream.finish() if stream else [], config, offset))
            if "eof" in message:
                return
            offset += stream.duration if stream else 0.0
            stream, partial = None, ()
        else:
            raise InputError("a text message must be config, reset or eof")


def _configured(config: _Config, given: object, engine: Engine) -> _Config:
    """Other keys are ignored, above all `model`, which in vosk-server names a path."""
    if not isinstance(given, dict):
        raise InputError("config must be a JSON object")
    try:
        rate = round(float(given.get("sample_rate", config.format.rate)))
        alternatives = int(given.get("max_alternatives", config.alternatives))
    except (TypeError, ValueError, OverflowError):
        raise InputError("sample_rate and max_alternatives must be numbers") from None
    phrases = engine.checked(given.get("phrase_list", list(config.phrases)) or [])
    return _Config(
        replace(config.format, rate=rate),
        tuple(filter(None, (phrase.replace(_UNKNOWN, "").strip() for phrase in phrases))),
        bool(given.get("words", config.words)),
        min(max(alternatives, 0), engine.limits.alternatives),
    )


def _open(engine: Engine, config: _Config) -> LiveStream:
    options: dict[str, Any] = {"verbatim": True, "tags": False, "alternatives": config.alternatives}
    if config.phrases:
        options |= {"grammar": WordLoop(config.phrases), "words": None}
    return LiveStream(engine, config.format, **options)


def _final(results: Iterable[Result], config: _Config, offset: float) -> Record:
    """One reply, even for a frame so long that it completes several utterances."""
    finals = [result for result in results if result.is_final]

    def reading(words: Sequence[Word]) -> Record:
        timed = [
            {
                "conf": rounded(word.confidence),
                "end": rounded(offset + word.end),
                "start": rounded(offset + word.start),
                "word": word.text,
            }
            for word in words
        ]
        return ({"result": timed} if config.words and timed else {}) | {"text": _text(words)}

    if not config.alternatives:
        return reading([word for final in finals for word in final.words])
    choices = [f.alternatives or (Alternative(f.text, 1.0, f.words),) for f in finals]
    alternatives = []
    for rank in range(min(max(map(len, choices), default=1), config.alternatives)):
        chosen = [choice[min(rank, len(choice) - 1)] for choice in choices]
        confidence = rounded(prod(alternative.confidence for alternative in chosen))
        words = [word for alternative in chosen for word in alternative.words]
        alternatives.append({"confidence": confidence, **reading(words)})
    return {"alternatives": alternatives}


def _text(words: Iterable[Word]) -> str:
    return " ".join(word.text for word in words)
