"""The text tools, beside jieba, rjieba and pypinyin."""

import logging
import re
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import jieba
import jieba.posseg
import pypinyin
import rjieba

import asrhmm
from asrhmm import storage
from asrhmm.lm.methods import Smoothing
from asrhmm.text.analyzer import TextAnalyzer
from asrhmm.text.model import TextModel
from asrhmm.text.normalize.spoken import split_sentences
from asrhmm.text.segment.segmenters import NgramSegmenter
from asrhmm.text.segment.tokenizer import Tokenizer, split_at
from asrhmm.textfiles import read_lines
from asrhmm.training.text.corpus import Sentence, read_corpus
from asrhmm.training.text.options import SegmenterKind, TextOptions
from asrhmm.training.text.recipe import RawText, train_text
from asrhmm.training.text.scoring import Matches, score, spans
from benchmarks import interfaces
from benchmarks.page import Row

jieba.setLogLevel(logging.WARNING)

Cutter = Callable[[str], Sequence[object]]


def tagged(data: Path, name: str) -> list[Sentence]:
    return read_corpus(next(data.glob(f"text/tagged/{name}.*")))


def raw(data: Path, name: str) -> list[str]:
    return read_lines(next(data.glob(f"text/raw/*/{name}.*")))


def word_f1(cut: Callable[[str], Iterable[str]], corpus: Sequence[Sentence]) -> str:
    matches = Matches()
    for sentence in corpus:
        matches.add(spans(cut(sentence.text)), spans(sentence.words or ()))
    return f"{matches.f1:.1f}"


def accuracy(data: Path) -> Iterator[Row]:
    analyzer = TextAnalyzer()
    yield "Measure", "Corpus", "Precision", "Recall", "F1", "Out-of-vocabulary recall", "jieba's F1"

    def cells(matches: Matches) -> list[str]:
        return [f"{value:.1f}" for value in (matches.precision, matches.recall, matches.f1)]

    for name in ("pku-test", "gsdsimp-test", "pd1998-test"):
        corpus, known = tagged(data, name), None
        if name == "pku-test":
            known = set(read_lines(data / "text/tagged/pku-training-words.txt.xz"))
        scores = score(analyzer, corpus, known)
        unknown = f"{scores.unknown_words.recall:.1f}"
        yield "Words", name, *cells(scores.words), unknown, word_f1(jieba.lcut, corpus)


def two_passes(data: Path) -> Iterator[Row]:
    model = TextModel.load(storage.text_folder("hybrid"))
    segmenter = NgramSegmenter(model)
    tokenizer = Tokenizer(model.alphabet, segmenter)

    def exact(text: str) -> list[str]:
        return split_at(text, segmenter.exact_ends(*tokenizer.read(text)))

    yield "Corpus", "F1, two passes", "F1, exact", "Sentences cut alike, %", "Times as fast"
    for name in ("pku-test", "gsdsimp-test"):
        corpus = tagged(data, name)
        lines = [line.text for line in corpus]
        alike = [exact(s) == tokenizer.words(s) for line in lines for s in split_sentences(line)]
        fast, slow = rates([tokenizer.words, exact], lines, 2)
        f1 = (word_f1(cut, corpus) for cut in (tokenizer.words, exact))
        yield name, *f1, f"{100 * sum(alike) / len(alike):.1f}", f"{fast / slow:.0f}"


def pinyin(data: Path) -> Iterator[Row]:
    cpp = data / "text" / "cpp"
    yield "Task", "Right, %", "pypinyin"
    if cpp.is_dir():
        right = [0, 0]
        pairs = list(zip(read_lines(cpp / "test.sent"), read_lines(cpp / "test.lb"), strict=True))
        for line, label in pairs:
            at, text = line.index("▁"), line.replace("▁", "")
            theirs = pypinyin.lazy_pinyin(
                text, pypinyin.Style.TONE3, list, neutral_tone_with_five=True
            )
            items = asrhmm.pinyin(text, "numbers")
            ours = [s for item in items for s in ([item] if item not in text else item)]
            right[0] += ours[at] == label.replace("u:", "v")
            right[1] += theirs[at] == label.replace("u:", "v")
        yield "Polyphones, CPP's test set", *(f"{100 * n / len(pairs):.1f}" for n in right)
    else:
        yield "Polyphones, CPP's test set", "not in the data folder", ""
    sentences = (s.text for s in tagged(data, "pd1998-test"))
    clauses = [clause for text in sentences for clause in re.findall("[一-鿿]{4,}", text)]
    for tones, name in (("numbers", "with"), ("none", "without")):
        back = (asrhmm.from_pinyin(" ".join(asrhmm.pinyin(c, tones))) for c in clauses)
        same = [
            a == b for pair in zip(clauses, back, strict=True) for a, b in zip(*pair, strict=True)
        ]
        yield f"Characters from pinyin {name} tones", f"{100 * sum(same) / len(same):.1f}", ""


def rates(cutters: Sequence[Cutter], lines: Sequence[str], rounds: int = 3) -> list[float]:
    """Millions of characters per CPU second. The tools take turns, and each keeps its best."""
    best = [float("inf")] * len(cutters)
    for _ in range(rounds):
        for index, cut in enumerate(cutters):
            cut(lines[0][:100])
            start = time.process_time()
            for line in lines:
                cut(line)
            best[index] = min(best[index], time.process_time() - start)
    return [sum(map(len, lines)) / seconds / 1e6 for seconds in best]


def speed(data: Path) -> Iterator[Row]:
    news, talk = raw(data, "news-society")[:6000], raw(data, "tatoeba")[:20000]
    yield "Python, million characters per CPU second", "asrhmm", "rjieba", "jieba"
    yield (
        "`segment`, the first 3,000 paragraphs",
        *(f"{r:.2f}" for r in rates([TextAnalyzer().segment, rjieba.cut], news[:3000], 1)),
        "",
    )
    cutters: list[Cutter] = [asrhmm.segment, rjieba.cut, jieba.lcut]
    for name, lines in (("news paragraphs", news), ("short sentences", talk)):
        mean = sum(map(len, lines)) // len(lines)
        yield (
            f"`segment`, {name} (mean {mean} characters)",
            *(f"{r:.2f}" for r in rates(cutters, lines)),
        )
    yield (
        "`segment`, all the news in one call",
        *(f"{r:.2f}" for r in rates(cutters, ["\n".join(news)])),
    )
    unseen = raw(data, "news-society")[len(news) : 5 * len(news)]
    yield (
        "`segment`, further paragraphs, read once",
        *(f"{r:.2f}" for r in rates(cutters[:2], unseen, 1)),
        "",
    )
    taggers: list[Cutter] = [asrhmm.tag, rjieba.tag, jieba.posseg.lcut]
    for name, lines in (("news paragraphs", news[:1500]), ("short sentences", talk[:8000])):
        yield f"`tag`, {name}", *(f"{r:.2f}" for r in rates(taggers, lines, 2))
    for name in ("entities", "pinyin"):
        yield (
            f"`{name}`, news paragraphs",
            f"{rates([getattr(asrhmm, name)], news[:1500])[0]:.2f}",
            "",
            "",
        )


def commands(data: Path) -> Iterator[Row]:
    names = ("society", "finance", "tech", "sport")
    text = "\n".join(line for name in names for line in raw(data, f"news-{name}")) + "\n"
    ours = {name: partial(interfaces.command, name) for name in ("segment", "tag")}
    cutters = {"`asrhmm segment`": ours["segment"], "a script around rjieba": rjieba_command}
    everything = cutters | {"`asrhmm tag`": ours["tag"]}
    inputs = (
        ("one sentence", "我喜欢看电影\n", everything, 5),
        (f"{len(text.encode()) / 1e6:.0f} MB of news", text, everything, 1),
        ("the same as one line", "".join(text.split()) + "\n", cutters, 2),
    )
    yield "Command", "Input", "CPU seconds", "Peak MB"
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "input.txt"
        for name, content, tools, rounds in inputs:
            path.write_text(content, "utf-8")
            for tool, run in tools.items():
                seconds, megabytes = min(cpu_cost(run, path) for _ in range(rounds))
                yield tool, name, f"{seconds:.2f}", round(megabytes)


def cpu_cost(run: Callable[[Path], tuple[float, float]], path: Path) -> tuple[float, float]:
    """A command's CPU seconds, which other programs disturb less than wall time, and peak MB."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = run(path)[1]
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, megabytes


def long_lines(data: Path) -> Iterator[Row]:
    text = "".join("".join(raw(data, "news-society")).split())
    clauses = "".join(re.findall("[一-鿿]", text[:20_000]))
    sounds = "".join(asrhmm.pinyin(clauses, "none"))
    lines = {
        "`segment --nbest 5`": (text, 300_000),
        "`pinyin --to-characters`": (sounds, 4000),
    }
    yield "Peak memory on one line (Linux x86-64)", "A few words", "Long", "Ten times as long"
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "input.txt"
        for name, (line, length) in lines.items():
            peaks = []
            for size in (12, 12, length, 10 * length):  # the first run may have to compile
                path.write_text(line[:size] + "\n", "utf-8")
                peaks.append(interfaces.command(*name.strip("`").split(), path)[1])
            few, long, longer = (f"{peak:.0f} MB" for peak in peaks[1:])
            yield name, few, f"{long} for {len(line[:length].encode()) / 1000:,.0f} kB", longer


def rjieba_command(path: Path) -> tuple[float, float]:
    script = "import rjieba, sys\nfor s in open(sys.argv[1]): print(' '.join(rjieba.cut(s[:-1])))"
    return interfaces.command(path, program=[sys.executable, "-c", script])


def maximum_matching(corpus: Sequence[Sentence]) -> tuple[Callable[[str], Iterator[str]], int]:
    """The baseline, with the same folding of digits and widths as the models, and its bytes."""
    fold = str.maketrans("0123456789０１２３４５６７８９．％", "0" * 20 + ".%")
    words = {word.translate(fold) for sentence in corpus for word in sentence.words or ()}

    def cut(text: str) -> Iterator[str]:
        text, start = text.translate(fold), 0
        while start < len(text):
            size = next((n for n in range(12, 1, -1) if text[start : start + n] in words), 1)
            yield text[start : start + size]
            start += size

    return cut, len("\n".join(words).encode())


def trained(
    data: Path, corpus: Sequence[Sentence], lines: Sequence[str], options: TextOptions
) -> Row:
    """A model's megabytes, F1 on the two test sets, and perplexity."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "text"
        words_only = [Sentence(sentence.text, sentence.words) for sentence in corpus]
        train_text(folder, words_only, [RawText(lines)] if lines else [], options=options)
        parts = {
            SegmenterKind.CRF: ["language", "segmenter", "lexicon"],
            SegmenterKind.NGRAM: ["language"],
            SegmenterKind.TEXTBOOK: ["segmenter"],
        }[options.segmenter]
        size = sum(file.stat().st_size for part in parts for file in (folder / part).iterdir())
        analyzer = TextAnalyzer(scratch)
        f1 = [
            word_f1(analyzer.segment, tagged(data, name)) for name in ("pku-test", "gsdsimp-test")
        ]
        perplexity = analyzer.perplexity("\n".join(s.text for s in tagged(data, "pd1998-test")))
    return f"{size / 1e6:.1f}", *f1, f"{perplexity:.0f}"


STRIDE = 4  # these two tables train on every fourth paragraph, which keeps them to minutes
MODEL_COLUMNS = "MB", "F1, pku-test", "F1, gsdsimp-test", "Perplexity"
TRIGRAM = TextOptions(order=3, segmenter=SegmenterKind.NGRAM)
CRF = TextOptions(segmenter=SegmenterKind.CRF)
TEXTBOOK = TextOptions(order=1, segmenter=SegmenterKind.TEXTBOOK)


def options(data: Path) -> Iterator[Row]:
    corpus = tagged(data, "pd1998-train")[::STRIDE]
    yield "Model", *MODEL_COLUMNS
    cut, size = maximum_matching(corpus)
    f1 = [word_f1(cut, tagged(data, name)) for name in ("pku-test", "gsdsimp-test")]
    yield "Forward maximum matching", f"{size / 1e6:.1f}", *f1, ""
    rows = {"`--segmenter textbook`": TEXTBOOK}
    rows["`--segmenter textbook --places 6`"] = replace(TEXTBOOK, places=6)
    rows["`--segmenter ngram --order 3`"] = TRIGRAM
    changes = [("order", n) for n in (1, 2, 4)] + [("places", 6), ("bits", 8)]
    changes += [("smoothing", s) for s in Smoothing if s != TRIGRAM.smoothing]
    changes += [("max_ngrams", n) for n in (200_000, 80_000)]
    for name, value in changes:
        rows[f"… with `--{name.replace('_', '-')} {value}`"] = replace(TRIGRAM, **{name: value})
    rows["`--segmenter crf --order 4`"] = CRF
    for name, settings in rows.items():
        yield name, *trained(data, corpus, [], settings)


def learning(data: Path) -> Iterator[Row]:
    corpus, lines = tagged(data, "pd1998-train")[::STRIDE], raw(data, "news-politics")[::STRIDE]
    yield "Model", "Segmented paragraphs", "Raw text", *MODEL_COLUMNS[1:]
    runs = [
        ("textbook", TEXTBOOK, 0, "Baum-Welch"),
        ("textbook, six places", replace(TEXTBOOK, places=6), 0, "Baum-Welch"),
        ("textbook", TEXTBOOK, 100, ""),
        ("textbook", TEXTBOOK, 100, "Baum-Welch"),
        ("textbook", TEXTBOOK, len(corpus), "Baum-Welch"),
        ("trigram", TRIGRAM, 1000, ""),
        ("trigram", TRIGRAM, 1000, "self-training"),
        ("trigram", TRIGRAM, len(corpus), "self-training"),
        ("CRF", CRF, len(corpus), "self-training"),
    ]
    for name, settings, count, method in runs:
        figures = trained(data, corpus[:count], lines if method else [], settings)[1:]
        yield name, f"{count:,}", method or "none", *figures
