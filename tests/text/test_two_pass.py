"""The character HMM as the default segmenter."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import asrhmm
from asrhmm import storage
from asrhmm.text.model import TextModel
from asrhmm.text.normalize.spoken import split_sentences
from asrhmm.text.segment import two_pass
from asrhmm.text.segment.constraints import CUT, JOIN, OPEN
from asrhmm.text.segment.segmenters import NgramSegmenter, Segmenter, load_segmenter
from asrhmm.text.segment.tokenizer import Tokenizer
from asrhmm.training.text.corpus import Sentence, read_corpus
from asrhmm.training.text.options import TextOptions
from asrhmm.training.text.recipe import train_text

CORPUS = read_corpus(Path(__file__).parent / "corpus.txt")


def tokenizer_of(model):
    return Tokenizer(model.alphabet, NgramSegmenter(model))


def agreement(tokenizer, sentences):
    exact = tokenizer.segmenter.exact_ends
    return np.mean(
        [np.array_equal(tokenizer.ends(s), exact(*tokenizer.read(s))) for s in sentences]
    )


@pytest.mark.parametrize("name", ["hybrid", "classic"])
def test_recognition_and_segmentation_read_the_same_arrays(name, request):
    folder = storage.text_folder(name)
    recognised = request.getfixturevalue(name).model.text.ngrams
    segmented = load_segmenter(folder).model.ngrams
    assert all(map(np.array_equal, recognised, segmented))
    assert [file.name for file in (folder / "segmenter").iterdir()] == [storage.HEADER]


def test_the_cuts_follow_the_language_models_arrays_alone(tmp_path):
    """With the bundled model's other parts, but n-grams whose costs are reversed."""
    bundled, text = storage.text_folder("hybrid"), "我们喜欢看电影"
    model = TextModel.load(bundled)
    ngrams = model.ngrams._replace(levels=model.ngrams.levels[::-1].copy())
    replace(model, ngrams=ngrams).save(tmp_path / "text")
    for part in ("segmenter", "lexicon"):
        (tmp_path / "text" / part).symlink_to(bundled / part)
    assert asrhmm.TextAnalyzer(tmp_path).segment(text) != asrhmm.segment(text)


@pytest.mark.parametrize("name", ["pd1998-dev.txt", "gsdsimp-dev.conllu"])
def test_two_passes_nearly_always_give_the_exact_searchs_cuts(shared, name):
    corpus = read_corpus(shared / f"data/text/tagged/{name}.xz")
    sentences = [sentence for line in corpus for sentence in split_sentences(line.text)]
    assert agreement(tokenizer_of(TextModel.load(storage.text_folder("hybrid"))), sentences) >= 0.99


@pytest.mark.parametrize("order", [1, 2, 3, 6])
def test_two_passes_at_any_order(tmp_path, order):
    words_only = [Sentence(sentence.text, sentence.words) for sentence in CORPUS]
    train_text(tmp_path / "text", words_only, options=TextOptions(order=order))
    tokenizer = tokenizer_of(TextModel.load(tmp_path / "text"))
    assert agreement(tokenizer, [sentence.text for sentence in CORPUS]) > 0.9


@pytest.mark.parametrize("open_share", [0.1, 1])
def test_the_second_pass_is_exact_for_the_gaps_left_to_it(open_share):
    """With every gap open, the lattice outgrows the room that it is first given."""
    tokenizer = tokenizer_of(TextModel.load(storage.text_folder("hybrid")))
    segmenter, random = tokenizer.segmenter, np.random.default_rng(0)
    for text in [sentence.text for sentence in CORPUS] + ["一个人" * 20]:
        characters, constraints = tokenizer.read(text)
        guesses = random.choice([CUT, JOIN], len(text)) * (random.random(len(text)) > open_share)
        settled = np.where(constraints == OPEN, guesses, constraints).astype(np.uint8)
        np.testing.assert_array_equal(
            two_pass.resolve(segmenter.model.ngrams, characters, settled),
            segmenter.exact_ends(characters, settled),
        )


def test_the_margins_are_exact_for_the_gaps_left_to_the_second_pass():
    tokenizer = tokenizer_of(TextModel.load(storage.text_folder("hybrid")))
    segmenter, rivals = tokenizer.segmenter, 0
    for text in [sentence.text for sentence in CORPUS] + ["一个人" * 20, "研究  生命起源\n"]:
        characters, constraints = tokenizer.read(text)
        settled = two_pass.settle(
            segmenter.model.ngrams, segmenter.pair_cache, characters, constraints, two_pass.MARGIN
        )
        margins = segmenter.margins(characters, constraints)
        exact = Segmenter.margins(segmenter, characters, settled)
        np.testing.assert_allclose(margins, exact, atol=1e-3)
        rivals += np.isfinite(margins).sum() - len(text)
    assert rivals


def test_the_second_pass_overrules_the_bigrams():
    model = TextModel.load(storage.text_folder("hybrid"))
    tokenizer, overruled = tokenizer_of(model), 0
    for text in [
        "结婚的和尚未结婚的",
        "南京市长江大桥",
        "这个门把手坏了",
        "他说的确实在理",
        "研究生命起源",
    ]:
        characters, constraints = tokenizer.read(text)
        by_bigrams = two_pass.settle(
            model.ngrams, two_pass.new_pair_cache(), characters, constraints, 0
        )
        exact = tokenizer.segmenter.exact_ends(characters, constraints)
        np.testing.assert_array_equal(tokenizer.ends(text), exact)
        overruled += not np.array_equal(
            two_pass.resolve(model.ngrams, characters, by_bigrams), exact
        )
    assert overruled


def test_cuts_depend_neither_on_earlier_text_nor_on_other_threads():
    """Random characters make enough pairs for some to share a slot of the cache."""
    codes = np.random.default_rng(0).integers(0x4E00, 0x6000, (40, 2000))
    texts = ["".join(map(chr, row)) for row in codes]
    model = TextModel.load(storage.text_folder("hybrid"))
    with ThreadPoolExecutor(4) as pool:
        shared_cache = list(pool.map(tokenizer_of(model).words, texts * 2))
    assert shared_cache == [tokenizer_of(model).words(text) for text in texts] * 2
