"""What the text model knows of speech: English words, fillers and short utterances."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import asrhmm
from asrhmm import storage
from asrhmm.lm.ngram import sequence_costs
from asrhmm.phonetics.lexicon import ToneVariants
from asrhmm.text.model import TextModel
from asrhmm.training.text.colloquial import as_said
from asrhmm.training.text.corpus import Sentence, read_corpus
from asrhmm.training.text.english import commonest_english, mark_english
from asrhmm.training.text.mixing import mix_text
from asrhmm.training.text.options import TextOptions
from asrhmm.training.text.recipe import RawText, train_text
from asrhmm.training.text.utterances import lone_words, replies

CORPUS = [Sentence(s.text, s.words) for s in read_corpus(Path(__file__).parent / "corpus.txt")]


def cost(model, *words):
    symbols = np.array([symbol for word in words for symbol in model.spoken_symbols(word)])
    return sequence_costs(model.ngrams, model.start_state, symbols.astype(np.uint16)).sum()


def test_english_words_are_counted_beside_chinese_and_keep_their_usual_case():
    chat = ["连上WiFi了。", "没有wifi吗？", "有个bug。", "又是bug。", "Bug很多。", "第iii章。"]
    quoted = ["the cat and the dog and the bird"] * 9
    assert sorted(commonest_english([chat, quoted], 9)) == ["WiFi", "bug"]


def test_only_listed_and_spelled_english_stays_in_training_text():
    sentences = ["用WIFI看NBA。", "装了Kubernetes。", "他说wifi is very slow。"]
    assert mark_english(sentences, ["WiFi"]) == ["用\ue000看NBA。", "装了\ufffd。", "他说\ufffd。"]


def test_dialogue_gains_some_fillers_and_erhua_and_nothing_else():
    said = Counter(as_said(["我们都在门口，等一下子。"] * 1000, ["门口儿", "一下儿", "门儿"]))
    assert 600 < said["我们都在门口，等一下子。"] < 900
    assert said["我们都在门口儿，等一下子。"] > said["嗯，我们都在门口，等一下子。"] > 0
    assert not any("门儿" in line or "下儿" in line for line in said)


def test_short_utterances_are_common_words_and_opening_clauses():
    words = Counter(lone_words([Counter({"电影": 400, "南京": 4, "鼹鼠": 1, "的": 900})]))
    assert words == {"电影": 30, "南京": 3}
    assert set(replies([["好的，我们走吧。", "好的。", "好的，再见。", "我们今天走吧。"]])) == {
        "好的。"
    }


def test_training_and_mixing_with_english_and_lone_words(tmp_path):
    raw = [RawText([f"{who}在南京用WiFi看电影。" for who in ("我们", "他们", "学生")])]
    train_text(tmp_path / "plain", CORPUS, raw)
    train_text(
        tmp_path / "spoken", CORPUS, raw, options=TextOptions(english_words=5, lone_word_weight=0.1)
    )
    mix_text(tmp_path / "mixed", tmp_path / "spoken", [f"{who}没有wifi。" for who in "你我他"], 0.4)
    plain, spoken, mixed = (
        TextModel.load(tmp_path / name) for name in ("plain", "spoken", "mixed")
    )
    assert cost(spoken, "电影", "。") < cost(plain, "电影", "。") - 1
    assert not plain.english_bonuses(3)
    assert spoken.english.words.tolist() == mixed.english.words.tolist() == ["WiFi"]
    assert cost(mixed, "你", "没有", "WiFi") < cost(spoken, "你", "没有", "WiFi") - 5
    (symbol,) = mixed.spoken_symbols("WiFi")
    assert ("wai1", "fa4") in mixed.lexicon(ToneVariants())[symbol]


@pytest.mark.parametrize(
    ("said", "unsaid"),
    [
        ("嗯 ， 那个 ， 我 觉得", "恩 ， 那个 ， 我 觉得"),
        ("我 我 我 觉得", "我 握 我 觉得"),
        ("晚安 。", "万安 。"),
        ("没有 WiFi 。", "没有 外 发 。"),
    ],
)
def test_the_bundled_model_expects_speech(said, unsaid):
    model = TextModel.load(storage.text_folder("hybrid"))
    assert cost(model, *said.split()) < cost(model, *unsaid.split()) - 2


def test_the_bundled_model_expects_erhua_however_it_is_cut():
    assert asrhmm.log_likelihood("就在旁边儿。") > asrhmm.log_likelihood("就在旁边而。") + 4
