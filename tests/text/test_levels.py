"""Tags and entities as levels of the character HMM."""

import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import asrhmm
from asrhmm import storage
from asrhmm.errors import InputError, ModelError
from asrhmm.text.tag.labeller import Labeller
from asrhmm.text.tag.level import UNIT, Emissions, Level
from asrhmm.text.tag.search import Settings, best_labels
from asrhmm.text.tag.shortlists import Shortlists
from asrhmm.training.text.corpus import read_corpus
from asrhmm.training.text.scoring import score

TEXT = "王小明在北京大学读书，他把门关上了，又买了一把椅子。"


def bundled_without(folder, *parts):
    (folder / "text").mkdir()
    for part in storage.text_folder("hybrid").iterdir():
        if part.name not in parts:
            (folder / "text" / part.name).symlink_to(part)
    return folder


def test_the_search_equals_brute_force():
    random, labels, words = np.random.default_rng(0), 3, 6
    sides = random.integers(-9, 9, (2, words * labels, labels), np.int8)
    contexts = np.arange(words * labels, dtype=np.uint16).reshape(words, labels)
    level = Level.uniform(labels)._replace(contexts=contexts, before=sides[0], after=sides[1])
    costs, moves = random.random((words, labels), np.float32), random.random((3, 3, 3), np.float32)

    def cost(path):
        full, own = (0, 0, *path), [0, *contexts[range(words), path]]
        return sum(
            costs[n, label]
            + moves[full[n : n + 3]]
            + UNIT * (sides[0, own[n + 1], full[n + 1]] + sides[1, own[n], label])
            for n, label in enumerate(path)
        )

    every = np.tile(np.arange(labels, dtype=np.uint8), (words, 1))
    lists = Shortlists(np.full(words, labels, np.uint8), every, costs)
    emissions = Emissions(lists, np.zeros(words, np.float32), np.arange(words))
    found = best_labels(level, emissions, Settings(moves, 1.0, 99.0, 99.0))
    assert tuple(found) == min(itertools.product(range(labels), repeat=words), key=cost)


def test_the_hmm_method_reads_no_discriminative_weight(tmp_path):
    folder = bundled_without(tmp_path, "tagger", "entities")
    for part in ("tagger", "entities"):
        crf = Labeller.load(storage.text_folder("hybrid") / part)
        wrong = replace(crf, rows=~crf.rows, transitions=np.flip(crf.transitions).copy())
        wrong.save(folder / "text" / part)
    spoiled = asrhmm.TextAnalyzer(folder)
    tagged = spoiled.tag(TEXT, method="hmm")
    assert tagged == asrhmm.tag(TEXT, method="hmm") != spoiled.tag(TEXT, method="crf")
    assert [tag for word, tag in tagged if word == "把"] == ["p", "q"]
    assert [name.text for name in spoiled.entities(TEXT, method="hmm")] == ["王小明", "北京大学"]


def test_a_model_without_levels_has_the_crf_method_alone(tmp_path):
    analyzer = asrhmm.TextAnalyzer(bundled_without(tmp_path, "tagger-level", "entities-level"))
    assert analyzer.tag("我们喜欢北京") == [("我们", "r"), ("喜欢", "v"), ("北京", "ns")]
    assert [name.text for name in analyzer.entities(TEXT)] == ["王小明", "北京大学"]
    with pytest.raises(ModelError, match="only the crf"):
        analyzer.tag(TEXT, method="hmm")
    with pytest.raises(InputError, match="hmm, crf"):
        asrhmm.tag(TEXT, method="HMM")


@pytest.mark.parametrize("method", ["hmm", "crf"])
def test_users_words_hold_in_the_joint_search(method):
    analyzer = asrhmm.TextAnalyzer(words=["欢看 nz", "小苹果 nr", "电影 0"])
    tagged = analyzer.tag("我喜欢看电影", method=method)
    assert ("欢看", "nz") in tagged
    assert "电影" not in dict(tagged)
    assert analyzer.entities("我见到了小苹果", method=method) == [("小苹果", "PER", 4, 7)]


@pytest.mark.parametrize("method", ["hmm", "crf"])
def test_the_shortcut_gives_the_general_paths_results(method):
    """Any user's word leads to the general path, though the texts do not hold it."""
    general = asrhmm.TextAnalyzer(words=["龘龘"])
    lines = Path(__file__).with_name("corpus.txt")
    for text in [TEXT, "他看著臺北  的Wi-Fi\n", *(s.text for s in read_corpus(lines))]:
        assert asrhmm.tag(text, method=method) == general.tag(text, method=method)
        assert asrhmm.entities(text, method=method) == general.entities(text, method=method)


def test_any_text_comes_back_whole():
    random = np.random.default_rng(0)
    bits = [*"研究生命起源哈龘的了·， \n\0😀", "\r\n", "3.5", "Rust", "a@b.cn", "哈" * 40, "x" * 30]
    for size in [*range(8), *[30] * 100, 3000]:
        text = "".join(bits[n] for n in random.integers(len(bits), size=size))
        assert "".join(word for word, _ in asrhmm.tag(text)) == text
        assert all(text[e.start : e.end] == e.text for e in asrhmm.entities(text, method="hmm"))


@pytest.mark.parametrize(("method", "tags", "entities"), [("hmm", 94.5, 89), ("crf", 95.2, 91.5)])
def test_accuracy(shared, method, tags, entities):
    corpus = read_corpus(next(shared.glob("data/text/tagged/pd1998-dev.*")))
    scores = score(asrhmm.TextAnalyzer(), corpus, method=method)
    assert scores.tagged_words.f1 > tags
    assert scores.entities["all"].f1 > entities
