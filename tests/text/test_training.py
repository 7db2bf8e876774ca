"""corpus.txt is model-written."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import asrhmm
from asrhmm import cli, storage
from asrhmm.errors import InputError, ModelError
from asrhmm.training.text.corpus import Sentence, read_corpus
from asrhmm.training.text.mixing import mix_text
from asrhmm.training.text.options import SegmenterKind, TextOptions
from asrhmm.training.text.recipe import RawText, train_text
from asrhmm.training.text.scoring import score

CORPUS = Path(__file__).parent / "corpus.txt"
RAW = ["我们在南京看电影。", "学生喜欢图书馆的书！", "他们去了上海大学，买了20本书。"]


@pytest.fixture(scope="module")
def corpus():
    return read_corpus(CORPUS)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    cli_run("train", "text", CORPUS, "--output", folder)
    return folder


def cli_run(*arguments):
    with pytest.raises(SystemExit) as stop:
        cli.run(list(map(str, arguments)))
    assert stop.value.code == 0


def test_a_model_learns_its_corpus(trained, corpus):
    scores = score(asrhmm.TextAnalyzer(trained), corpus)
    assert scores.words.f1 == scores.tagged_words.f1 == scores.entities["all"].f1 == 100
    assert asrhmm.TextAnalyzer(trained).tag("王建国喜欢南京")[1:] == [
        ("建国", "nr"),
        ("喜欢", "v"),
        ("南京", "ns"),
    ]


def test_evaluate_counts_errors(trained, tmp_path, capsys):
    gold, picture = tmp_path / "gold.txt", tmp_path / "tags.png"
    gold.write_text("我们/r 喜欢/n 看电影/v 。/w\n", "utf-8")
    cli_run("evaluate", "text", gold, "--model", trained, "--json", "--picture", picture)
    scores = json.loads(capsys.readouterr().out)
    assert (scores["words"]["precision"], scores["words"]["recall"]) == (60, 75)
    assert scores["words_with_tags"]["right"] == 2
    assert scores["oov_recall"] == 0
    assert scores["confusions"]["n"] == {"v": 1}
    assert picture.read_bytes().startswith(b"\x89PNG")
    cli_run("evaluate", "text", CORPUS, "--model", trained)
    assert "ORG" in capsys.readouterr().out


def test_arpa_export(trained, tmp_path):
    cli_run("export", "arpa", tmp_path / "lm.arpa", "--model", trained)
    arpa = (tmp_path / "lm.arpa").read_text("utf-8")
    assert "\t<s> 我/B 们/E 喜/B\n" in arpa
    with pytest.raises(InputError, match="exists"):
        cli.run(["export", "arpa", str(tmp_path / "lm.arpa"), "--model", str(trained)])


def test_another_word_standard_gives_other_words(tmp_path, corpus):
    """Words alone, six places and no CRF; then there are no tags to ask for."""
    lines = (" ".join(s.words).replace("看 电影", "看电影") for s in corpus)
    cut = [Sentence(line.replace(" ", ""), line.split()) for line in lines]
    options = TextOptions(order=3, places=6, segmenter=SegmenterKind.NGRAM, bits=8)
    train_text(tmp_path / "text", cut, [RawText(RAW, 0.3)], options=options)
    analyzer = asrhmm.TextAnalyzer(tmp_path)
    assert analyzer.segment("我们喜欢看电影") == ["我们", "喜欢", "看电影"]
    assert analyzer.posteriors("看电影").argmax(axis=1).tolist() == [0, 1, 4]
    assert analyzer.pinyin("音乐") == ["yīn", "yuè"]
    with pytest.raises(ModelError, match="no tagger"):
        analyzer.tag("我们")


def test_entities_can_come_from_a_corpus_without_words(tmp_path, corpus):
    words = [Sentence(s.text, s.words) for s in corpus]
    names = [replace(s, words=None, tags=None) for s in corpus]
    train_text(tmp_path / "text", words + names)
    assert asrhmm.TextAnalyzer(tmp_path).entities("李小明去了南京。") == [
        ("李小明", "PER", 0, 3),
        ("南京", "LOC", 5, 7),
    ]


@pytest.mark.parametrize("supervised", [True, False])
def test_baum_welch_on_raw_text(tmp_path, corpus, supervised):
    steps = []
    options = TextOptions(order=2, segmenter=SegmenterKind.TEXTBOOK, iterations=8)
    cut = [Sentence(s.text, s.words) for s in corpus if supervised]
    train_text(tmp_path / "text", cut, [RawText(RAW)], options=options, report=steps.append)
    objectives = [float(step.split()[-1]) for step in steps if "objective" in step]
    assert len(objectives) == 8
    assert np.diff(objectives).min() >= 0 < objectives[-1] - objectives[0]
    analyzer = asrhmm.TextAnalyzer(tmp_path)
    assert "".join(analyzer.segment("我们喜欢鼹鼠。")) == "我们喜欢鼹鼠。"
    assert analyzer.perplexity("我们看书") < analyzer.perplexity("鼹鼠打洞")
    if supervised:
        assert analyzer.segment("学生喜欢图书馆") == ["学生", "喜欢", "图书馆"]


@pytest.mark.parametrize("segmenter", ["ngram", "crf"])
def test_mixing_text_into_a_model(tmp_path, segmenter):
    trained = tmp_path / "old"
    cli_run("train", "text", CORPUS, "--output", trained, "--segmenter", segmenter)
    assert (trained / "text/segmenter/pairs.npy").exists() == (segmenter == "crf")
    (tmp_path / "raw.txt").write_text(
        "".join(f"{who}在研究鼹鼠。\n" for who in ("我们", "他们", "学生")), "utf-8"
    )
    cli_run("train", "text", tmp_path / "raw.txt", "--base", trained, "--output", tmp_path / "new")
    old, new = asrhmm.TextAnalyzer(trained), asrhmm.TextAnalyzer(tmp_path / "new")
    assert new.perplexity("我在研究鼹鼠") < old.perplexity("我在研究鼹鼠") / 10
    assert new.from_pinyin("yan jiu yan shu") == "研究鼹鼠" != old.from_pinyin("yan jiu yan shu")
    assert new.tag("我们喜欢看电影") == old.tag("我们喜欢看电影")


def test_mixed_text_changes_both_recognition_and_segmentation(tmp_path, samples, hybrid):
    lines = [f"{who}喜欢看店影{end}" for who in "我你他她" for end in ("。", "吗？", "啊。")]
    (tmp_path / "raw.txt").write_text("\n".join(lines), "utf-8")
    (tmp_path / "words.txt").write_text("看店影", "utf-8")
    files = tmp_path / "raw.txt", "--words", tmp_path / "words.txt"
    cli_run("train", "text", *files, "--base", "hybrid", "--output", tmp_path / "new")
    (clip,) = samples.glob("movie.*")
    assert "电影" in hybrid.transcribe(clip).text
    assert "店影" in asrhmm.Recognizer(tmp_path / "new").transcribe(clip).text
    assert "看店影" not in asrhmm.segment("我喜欢看店影")
    assert "看店影" in asrhmm.TextAnalyzer(tmp_path / "new").segment("我喜欢看店影")


def test_other_files_are_never_replaced(tmp_path, corpus):
    (tmp_path / "text").mkdir()
    (tmp_path / "text" / "notes.txt").write_text("mine")
    with pytest.raises(ModelError, match="holds more"):
        train_text(tmp_path / "text", corpus)
    assert (tmp_path / "text" / "notes.txt").read_text() == "mine"


def test_a_model_is_replaced_unless_a_part_holds_a_users_file(trained, tmp_path):
    storage.copy_part(trained, tmp_path)
    folder = tmp_path / "text"
    (folder / ".DS_Store").touch()
    mix_text(folder, folder, RAW, 0.4)
    assert asrhmm.TextAnalyzer(tmp_path).segment("我们喜欢电影") == ["我们", "喜欢", "电影"]
    (folder / "tagger" / "notes.txt").touch()
    with pytest.raises(ModelError, match="holds more"):
        mix_text(folder, folder, RAW, 0.4)


def test_an_acoustic_model_is_never_replaced(tmp_path):
    storage.copy_part(storage.model_folder("classic") / "phones", tmp_path / "phones")
    with pytest.raises(InputError, match="another acoustic model"):
        cli.run(["train", "text", str(CORPUS), "--base", "hybrid", "--output", str(tmp_path)])


def test_a_damaged_model_is_refused(trained, tmp_path):
    storage.copy_part(trained, tmp_path)
    (tmp_path / "text" / "language" / "codes.npy").write_bytes(b"")
    with pytest.raises(ModelError, match="damaged"):
        asrhmm.TextAnalyzer(tmp_path)


@pytest.mark.parametrize(("name", "target"), [("pd1998-dev.txt", 97), ("gsdsimp-dev.conllu", 81)])
def test_the_bundled_models_accuracy(shared, name, target):
    scores = score(asrhmm.TextAnalyzer(), read_corpus(shared / f"data/text/tagged/{name}.xz"))
    assert scores.words.f1 > target
    if name.startswith("pd"):
        assert scores.tag_accuracy > 96.5
        assert scores.entities["all"].f1 > 88
    else:
        assert not scores.confusions  # another tag set
