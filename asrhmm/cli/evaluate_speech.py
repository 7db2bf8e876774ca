"""`asrhmm evaluate speech`."""

import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from asrhmm.cli import report
from asrhmm.cli.options import Jobs, with_decoding_options
from asrhmm.errors import InputError
from asrhmm.formats import json_line
from asrhmm.settings import Decoding

if TYPE_CHECKING:
    from asrhmm.evaluation.cer import ErrorCounts
    from asrhmm.recognize.recognizer import Recognizer
    from asrhmm.training.corpora import Utterance


@dataclass(frozen=True)
class _Hypothesis:
    text: str = ""
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    error: str | None = None


@with_decoding_options
def evaluate_speech(
    manifest: Annotated[
        Path, Argument(help="A TSV or CSV file of path and text, or a corpus's folder.")
    ],
    decoding: Decoding,
    split: Annotated[str, Option(help="The part to use, of a corpus that is divided.")] = "test",
    jobs: Jobs = 1,
    details: Annotated[
        Path | None, Option(metavar="FILE", help="Write each utterance's result as a JSON line.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
) -> None:
    """Measure the character error rate on transcribed speech."""
    from rich.console import Console
    from rich.progress import track

    from asrhmm.batch.workers import processes
    from asrhmm.evaluation.cer import ErrorCounts, count_errors
    from asrhmm.training.corpora import read_corpus

    corpus = read_corpus(manifest, split)
    if details and details.exists() and details.samefile(manifest):
        raise InputError(f"{details}: --details would overwrite the manifest")
    problems = [str(skipped) for skipped in corpus.skipped]
    by_voice: dict[str, ErrorCounts] = defaultdict(ErrorCounts)
    seconds = cpu_seconds = 0.0
    with ExitStack() as stack:
        file = stack.enter_context(details.open("w", encoding="utf-8")) if details else None
        apply = map if jobs == 1 else stack.enter_context(processes(jobs)).map
        hypotheses = track(
            apply(partial(_recognise, decoding), corpus.utterances),
            "Recognising",
            total=len(corpus.utterances),
            console=Console(stderr=True),
            transient=True,
            disable=not sys.stderr.isatty(),
        )
        for utterance, hypothesis in zip(corpus.utterances, hypotheses, strict=True):
            if hypothesis.error:
                problems.append(hypothesis.error)
                continue
            counts = count_errors(utterance.text, hypothesis.text)
            by_voice[utterance.voice] += counts
            seconds += hypothesis.seconds
            cpu_seconds += hypothesis.cpu_seconds
            if file:
                texts = {"reference": utterance.text, "text": hypothesis.text}
                file.write(json_line({"path": str(utterance.path), **texts, **_fields(counts)}))

    for problem in problems:
        report(f"not scored: {problem}")
    if by_voice:
        total = sum(by_voice.values(), ErrorCounts())
        voices = {voice: by_voice[voice] for voice in sorted(by_voice) if voice}
        if as_json:
            parts = {voice: _fields(counts) for voice, counts in voices.items()}
            times = {"seconds": round(seconds, 2), "cpu_seconds": round(cpu_seconds, 2)}
            print(json_line({**_fields(total), "voices": parts, **times}), end="")
        else:
            print(f"{total}, {total.wrong_utterances} of {total.utterances} utterances wrong")
            for voice, counts in voices.items():
                print(f"  {voice} voices: {counts}")
            print(f"{seconds:.1f} s of audio in {cpu_seconds:.1f} CPU s, model loading excluded")
    if problems:
        raise Exit(1)


def _recognise(decoding: Decoding, utterance: "Utterance") -> _Hypothesis:
    from asrhmm.audio.samples import SAMPLE_RATE
    from asrhmm.evaluation.cer import comparable

    recognizer = _warm(decoding)
    started = time.process_time()
    try:
        samples = utterance.read()
    except InputError as error:
        return _Hypothesis(error=str(error))
    if decoding.grammar and not any(map(str.isdecimal, utterance.text)):
        decoding = replace(decoding, verbatim=True)  # a grammar's own figures keep no spoken form
    transcript = recognizer.transcribe(samples, SAMPLE_RATE, **decoding.stream_options)
    cpu_seconds = time.process_time() - started
    return _Hypothesis(comparable(transcript, utterance.text), transcript.duration, cpu_seconds)


@cache
def _warm(decoding: Decoding) -> "Recognizer":
    decoding.rehearse(partials=False)
    return decoding.recognizer()


def _fields(counts: "ErrorCounts") -> dict[str, float]:
    return {"cer": round(counts.cer, 2), **asdict(counts)}
