"""Who spoke when: errors, names, cost, and the choice of voice encoder."""

import re
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.errors import InputError
from asrhmm.evaluation.der import SpeakerErrors, speaker_errors
from asrhmm.recognize.attribution import with_speakers
from asrhmm.speakers.clustering import Clustering
from asrhmm.speakers.diarizer import Diarizer, bundled_diarizer
from asrhmm.speakers.options import SpeakerOptions
from asrhmm.speakers.windows import Windows, WindowStream
from asrhmm.training.corpora import read_corpus
from asrhmm.training.head.augment import Augmenter
from asrhmm.training.speakers.plda import augmented_voices, fit_plda
from benchmarks.conversations import Recording, conversations, meetings, monologues, voices
from benchmarks.interfaces import command
from benchmarks.page import Row
from benchmarks.speech import recognizer

_TUNED = ("ami-trn", "ami-dev")


class Heard(NamedTuple):
    name: str
    turns: list[tuple[float, float, str]]
    windows: Windows


def speakers(data: Path) -> Iterator[Row]:
    yield (
        "Recordings",
        "Number",
        "Minutes",
        "Wrong or none",
        "DER",
        "Count right",
        "Given the count",
    )
    diarizer = bundled_diarizer()
    ami = _heard(diarizer, meetings(data))
    sets = {
        "Conversations, test-cv": _test_conversations(data),
        "Conversations, test-aishell": _heard(diarizer, conversations(data, "test-aishell", 20)),
        "Brisk conversations, test-cv": _heard(diarizer, conversations(data, "test-cv", 10, True)),
        "One voice, test-cv and test-aishell": [
            each
            for name in ("test-cv", "test-aishell")
            for each in _heard(diarizer, monologues(data, name))
        ],
        "Meetings, all": ami,
        "Meetings tuned on (trn, dev)": [each for each in ami if each.name.startswith(_TUNED)],
        "Meetings not tuned on": [each for each in ami if not each.name.startswith(_TUNED)],
    }
    for name, heard in sets.items():
        errors, right = _errors(diarizer, heard)
        minutes = sum(each.windows.duration for each in heard) / 60
        told = _errors(diarizer, heard, is_told=True)[0]
        rates = (f"{rate:.1%}" for rate in (errors.single_rate, errors.rate))
        yield name, len(heard), f"{minutes:.0f}", *rates, right, f"{told.single_rate:.1%}"


def speaker_names(data: Path) -> Iterator[Row]:
    """Each voice's sample is its longest sentence from outside the conversation."""
    yield "Samples given", "Speakers", "Right name", "No name", "Wrong name"
    diarizer, heard = bundled_diarizer(), _test_conversations(data)
    sentences = {who: sorted(said, key=len) for who, said in voices(data, "test-cv").items()}
    counts = {
        "Of those present": np.zeros(3, int),
        "Of five people who are absent": np.zeros(3, int),
    }
    dice = np.random.default_rng(0)

    @cache
    def enrolled(name: str, index: int) -> tuple:
        try:
            return diarizer.options(None, [(name, sentences[name][index])], SAMPLE_RATE).voices
        except InputError:  # too little speech, which counts as no name
            return ()

    for _, turns, windows in heard:
        lengths = {(who, round((end - start) * SAMPLE_RATE)) for start, end, who in turns}
        unused = {
            who: [n for n, x in enumerate(said) if (who, len(x)) not in lengths]
            for who, said in sentences.items()
        }
        present = sorted({who for *_, who in turns})
        absent = dice.choice(sorted(sentences.keys() - present), 5, replace=False).tolist()
        sampled = [who for who in present if unused[who]]
        for tally, names, judged in zip(
            counts.values(), (sampled, absent), (sampled, present), strict=True
        ):
            known = tuple(voice for who in names for voice in enrolled(who, unused[who][-1]))
            found = diarizer.turns(windows, SpeakerOptions(None, known))
            for who in judged:
                label = _main_label([turn for turn in turns if turn[2] == who], found)
                tally[0 if label == who else 2 if label in names else 1] += 1
    for name, tally in counts.items():
        yield name, tally.sum(), *tally


def speaker_cost(data: Path) -> Iterator[Row]:
    yield "With `hybrid`, on one core", "Measured"
    diarizer, hybrid = bundled_diarizer(), recognizer("hybrid")
    talks = list(conversations(data, "test-cv", 5))
    hybrid.transcribe(talks[0].samples, SAMPLE_RATE, speakers="auto")
    plain = added = wrong = words = 0
    for _, samples, turns in talks:
        start = time.process_time()
        transcript = hybrid.transcribe(samples, SAMPLE_RATE)
        middle = time.process_time()
        found = diarizer.turns(_windows(diarizer, samples), SpeakerOptions())
        segments = with_speakers(transcript.segments, found)
        plain, added = plain + middle - start, added + time.process_time() - middle
        labels = {who: _main_label([t for t in turns if t[2] == who], found) for *_, who in turns}
        for segment in segments:
            for word in segment.words:
                wrong += labels[_main_label([(word.start, word.end, "")], turns)] != segment.speaker
                words += 1
    minutes = sum(len(talk.samples) for talk in talks) / SAMPLE_RATE / 60
    yield "Words with the wrong speaker", f"{wrong} of {words}"
    yield "CPU seconds to transcribe a minute", f"{plain / minutes:.2f}"
    yield "Added by `--speakers`", f"{added / minutes:.2f} ({added / plain:.0%})"


def speaker_memory(data: Path) -> Iterator[Row]:
    """Recognising three hours of talk is slow, so `transcribe` gets a sentence each half minute."""
    yield "Three hours", "Peak memory", "Speakers", "Found"
    talks = list(conversations(data, "test-cv", 5))
    noise = np.random.default_rng(0).normal(0, 1e-4, 30 * SAMPLE_RATE)
    sentences = [
        talk.samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
        for talk in talks
        for start, end, _ in talk.turns
    ]
    runs = {
        "speakers": ([talk.samples for talk in talks], r"<NA> <NA> (\d+)"),
        "transcribe --speakers auto": (
            [noise + np.pad(x, (0, len(noise) - len(x))) for x in sentences],
            r"\[(\d+)\]",
        ),
    }
    present = {who for talk in talks for *_, who in talk.turns}
    for words, (parts, label) in runs.items():
        with tempfile.TemporaryDirectory() as scratch:
            path, out = Path(scratch) / "long.wav", Path(scratch) / "out"
            _write_repeated(path, parts, 3 * 3600 * SAMPLE_RATE)
            peak = command(*words.split(), path, "--output-dir", out)[1]
            found = set(re.findall(label, next(out.glob("long.*")).read_text("utf-8")))
        yield f"`{words}`", f"{peak:.0f} MB", len(present), len(found)


def voice_encoders(data: Path) -> Iterator[Row]:
    """On dev's voices and the meetings for tuning. It trains the head, and so needs PyTorch."""
    from benchmarks.voice_head import LayerStatistics, VoiceHead

    bundled, statistics = bundled_diarizer(), LayerStatistics()
    recordings = augmented_voices(
        read_corpus(data / "speech/train.tsv").utterances,
        Augmenter(data / "noise/train", data / "rooms"),
    )
    pooled = [WindowStream(bundled.detector, statistics).whole(x).embeddings for x in recordings]
    head = VoiceHead(statistics, pooled)
    rival = replace(bundled, encoder=head, clustering=Clustering(fit_plda(map(head.embed, pooled))))
    sets = (
        list(conversations(data, "dev", 20)),
        list(conversations(data, "dev", 10, brisk=True)),
        [each for each in meetings(data) if each.name.startswith(_TUNED)],
    )
    yield "Voice encoder", "Conversations", "Brisk", "Meetings"
    for name, diarizer in {"Resemblyzer": bundled, "A head on Whisper-base": rival}.items():
        *talks, ami = (_heard(diarizer, some) for some in sets)
        in_meetings = f"{_errors(diarizer, ami)[0].single_rate:.1%}"
        yield name, *(_both_rates(diarizer, heard) for heard in talks), in_meetings


def _write_repeated(path: Path, parts: list[np.ndarray], length: int) -> None:
    with soundfile.SoundFile(path, "w", SAMPLE_RATE, 1) as file:
        for part in cycle(parts):
            file.write(part[: length - file.frames])
            if file.frames >= length:
                return


def _both_rates(diarizer: Diarizer, heard: list[Heard]) -> str:
    rates = (_errors(diarizer, heard, is_told)[0].single_rate for is_told in (False, True))
    return "{:.1%} ({:.1%})".format(*rates)


@cache
def _test_conversations(data: Path) -> list[Heard]:
    return _heard(bundled_diarizer(), conversations(data, "test-cv", 40))


def _windows(diarizer: Diarizer, samples: np.ndarray) -> Windows:
    return WindowStream(diarizer.detector, diarizer.encoder).whole(samples)


def _heard(diarizer: Diarizer, recordings: Iterable[Recording]) -> list[Heard]:
    return [Heard(name, turns, _windows(diarizer, x)) for name, x, turns in recordings]


def _errors(
    diarizer: Diarizer, heard: Iterable[Heard], is_told: bool = False
) -> tuple[SpeakerErrors, int]:
    """The errors, and in how many recordings the number of speakers is right."""
    errors, right = SpeakerErrors(), 0
    for _, turns, windows in heard:
        count = len({who for *_, who in turns})
        found = diarizer.turns(windows, SpeakerOptions(count if is_told else None))
        errors += speaker_errors(turns, found)
        right += len({turn.speaker for turn in found}) == count
    return errors, right


def _main_label(spans: list, turns: list) -> str:
    """Who among `turns` overlaps `spans` most or, failing that, comes nearest."""
    overlaps = np.array([[min(b, d) - max(a, c) for a, b, _ in spans] for c, d, _ in turns])
    if overlaps.max() <= 0:
        return turns[overlaps.max(axis=1).argmax()][2]
    labels, numbers = np.unique([who for *_, who in turns], return_inverse=True)
    return str(labels[np.bincount(numbers, overlaps.clip(0).sum(axis=1)).argmax()])
