"""Grammars, hotwords, keywords and adaptation."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import asrhmm
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.evaluation.cer import ErrorCounts, count_errors
from asrhmm.textfiles import read_lines
from benchmarks.page import Row
from benchmarks.speech import (
    MODELS,
    SETS,
    Clip,
    clips,
    errors,
    recognizer,
    seconds,
    transcribe,
    transcripts,
)

LONG_LIST = 10_000


def grammars(data: Path) -> Iterator[Row]:
    commands, sentences = clips(data, "test-commands"), clips(data, "test-aishell")
    words = sorted({clip.text for clip in commands})
    lines = read_lines(data / "text/raw/open/tatoeba.txt.xz")[: 3 * LONG_LIST]
    phrases = [
        line[:-1]
        for line in lines
        if all(recognizer("hybrid").model.lexicon.syllables([c])[0].size for c in line[:-1])
        and 4 < len(line) < 14
    ]
    yield (
        "Model",
        "Commands right",
        "Rejected",
        "Sentences accepted",
        "Unlisted words accepted",
        "10,000 phrases compile in",
    )
    for model in MODELS:
        heard = [transcript.text for transcript in transcribe(model, commands, grammar=words)]
        right = sum(text == clip.text for text, clip in zip(heard, commands, strict=True))
        accepted = sum(bool(t.text) for t in transcribe(model, sentences, grammar=words))
        unlisted = [clip for clip in commands if clip.text in words[6:]]
        confused = sum(bool(t.text) for t in transcribe(model, unlisted, grammar=words[:6]))
        start = time.process_time()
        recognizer(model).stream(grammar=phrases[:LONG_LIST])
        spent = time.process_time() - start
        shares = f"{right / len(commands):.1%} of {len(commands)}", heard.count("")
        yield (
            model,
            *shares,
            f"{accepted} of {len(sentences)}",
            f"{confused} of {len(unlisted)}",
            f"{spent:.1f} s",
        )


def hotwords(data: Path) -> Iterator[Row]:
    named, unrelated = clips(data, "test-cv"), clips(data, "test-aishell")
    names, many = _names(named), _rare_names()

    def misses(heard: list[asrhmm.Transcript]) -> int:
        pairs = zip(named, heard, strict=True)
        return sum(max(clip.text.count(n) - t.text.count(n), 0) for clip, t in pairs for n in names)

    yield (
        "Model",
        f"Misses of {len(names)} names",
        "Listed",
        "Unrelated CER",
        "Names listed",
        "10,000 listed",
        "10,000 load in",
    )
    for model in MODELS:
        before, after = (
            misses(transcripts(data, model, "test-cv")),
            misses(transcribe(model, named, words=names)),
        )
        start = time.process_time()
        recognizer(model).stream(words=many)
        spent = time.process_time() - start
        runs = [transcripts(data, model, "test-aishell")]
        runs += [transcribe(model, unrelated, words=words) for words in (names, many)]
        rates = (f"{errors(unrelated, heard).cer:.1f}" for heard in runs)
        yield model, before, f"{after} ({after / before - 1:+.0%})", *rates, f"{spent:.2f} s"


def spotting(data: Path) -> Iterator[Row]:
    some, thresholds = clips(data, "test-cv"), (0.2, 0.5, 0.8)
    keywords, hours = _names(some)[::4], seconds(some) / 3600
    said = sum(clip.text.count(keyword) for clip in some for keyword in keywords)
    yield (
        "Model",
        "Threshold",
        f"Missed, of {said}",
        f"False alarms an hour, for all {len(keywords)} keywords",
    )
    for model in MODELS:
        spotter = asrhmm.Spotter(recognizer(model), keywords, threshold=0)
        hits = [(clip, list(spotter.find(clip.samples, SAMPLE_RATE))) for clip in some]
        for threshold in thresholds:
            found = [(c, [h.text for h in own if h.confidence >= threshold]) for c, own in hits]
            true = sum(
                min(texts.count(k), c.text.count(k)) for c, texts in found for k in set(texts)
            )
            alarms = sum(len(texts) for _, texts in found) - true
            yield model, threshold, f"{1 - true / said:.0%}", f"{alarms / hours:.0f}"


def adaptation(data: Path) -> Iterator[Row]:
    """Each third of a speaker's clips is decoded with a profile made from the other two."""
    yield "Model", "Set", "Method", "Speech to learn from", "CER before", "After", "Errors"
    for model, name in ((model, name) for model in MODELS for name in (*SETS, "test-commands")):
        speakers = defaultdict(list)
        for clip, heard in zip(clips(data, name), transcripts(data, model, name), strict=True):
            speakers[clip.speaker].append((clip, heard))
        groups = [tuple(zip(*pairs, strict=True)) for pairs in speakers.values() if len(pairs) >= 5]
        before = sum((errors(own, heard) for own, heard in groups), ErrorCounts())
        methods = {"`adapt`": _with_profiles}
        if model == "classic" and name in SETS:
            methods["by itself"] = _in_one_stream
        for method, measure in methods.items():
            counts, lengths = zip(*(measure(model, own) for own, _ in groups), strict=True)
            after = sum(counts, ErrorCounts())
            rates = f"{before.cer:.1f}", f"{after.cer:.1f}", f"{after.cer / before.cer - 1:+.0%}"
            yield model, name, method, f"{np.mean(lengths):.0f} s", *rates


def _with_profiles(model: str, own: tuple[Clip, ...]) -> tuple[ErrorCounts, float]:
    total = ErrorCounts()
    with tempfile.TemporaryDirectory() as profile:
        for fold in range(3):
            lesson = [(c.samples, c.text) for index, c in enumerate(own) if index % 3 != fold]
            length = asrhmm.adapt(recognizer(model), lesson, profile, SAMPLE_RATE)
            total += errors(own[fold::3], transcribe(model, own[fold::3], profile=profile))
    return total, length


def _in_one_stream(model: str, own: tuple[Clip, ...]) -> tuple[ErrorCounts, float]:
    heard = recognizer(model).stream(partials=False).whole(clip.samples for clip in own)
    return count_errors("".join(clip.text for clip in own), heard.text), seconds(own) / 2


def _names(some: list[Clip]) -> list[str]:
    """The people and places in the transcripts, as the text model labels them."""
    entities = (entity for clip in some for entity in asrhmm.entities(clip.text))
    return sorted(
        {e.text for e in entities if e.type != "ORG" and len(e.text) > 1 and e.text.isalpha()}
    )


def _rare_names() -> list[str]:
    from importlib.resources import files

    entries = map(str.split, read_lines(str(files("jieba") / "dict.txt")))
    rare = [
        word for word, count, tag in entries if tag in ("nr", "ns") and word[1:] and int(count) < 30
    ]
    return np.random.default_rng(0).choice(rare, LONG_LIST, replace=False).tolist()
