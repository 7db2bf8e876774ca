import itertools

import numpy as np
import pytest

import asrhmm
from asrhmm import storage
from asrhmm.lm import ngram
from asrhmm.phonetics.phones import split_syllable
from asrhmm.text.model import TextModel, to_symbols


@pytest.fixture(scope="module")
def model():
    return TextModel.load(storage.text_folder("hybrid"))


def test_the_bundled_distributions_sum_to_one_within_quantisation(model):
    symbols = np.arange(model.ngrams.first[1], dtype=np.uint16)
    costs = np.empty(len(symbols), np.float32)
    sample = np.random.default_rng(0).integers(len(model.ngrams.shorter), size=200)
    for state in [0, model.start_state, *sample.tolist()]:
        ngram.costs(model.ngrams, state, symbols, costs)
        assert np.exp(-costs).sum() == pytest.approx(1, abs=0.05)


def test_the_end_of_a_sentence_leads_to_the_start(model):
    state = model.start_state
    for symbol in [*model.word_symbols("你好"), *model.word_symbols("。")]:
        state = ngram.advance(model.ngrams, state, int(symbol))[1]
    cost, state = ngram.advance(model.ngrams, state, model.end_symbol)
    assert cost < 0.1
    assert state == model.start_state


def test_every_character_in_ordinary_use_can_be_said(model):
    symbols, syllables, costs = model.pronunciations
    gb2312 = [c for c in map(chr, range(0x4E00, 0xA000)) if c.encode("gb2312", "ignore")]
    assert {model.symbol(character, 0) for character in gb2312} <= set(symbols.tolist())
    np.testing.assert_allclose(np.bincount(symbols, np.exp(-costs))[symbols], 1, rtol=1e-5)
    assert all(map(split_syllable, set(syllables.tolist())))
    alone = syllables[(symbols == model.symbol("地", model.bmes_tags.single)) & (costs < 2)]
    assert set(alone) == {"di4", "de5"}


def test_likelihood_is_the_sum_over_all_cuts(model):
    text = "研究生命起源"
    characters, total = model.alphabet.encode(text), 0.0
    for ends in itertools.product([False, True], repeat=len(text) - 1):
        symbols = to_symbols(characters, np.array([*ends, True]), model.bmes_tags)
        total += np.exp(
            -float(ngram.sequence_costs(model.ngrams, model.start_state, symbols).sum())
        )
    assert asrhmm.log_likelihood(text) == pytest.approx(np.log(total), abs=1e-4)
    assert asrhmm.perplexity(text) == pytest.approx(total ** (-1 / len(text)), rel=1e-4)


def test_sentences_are_scored_afresh_and_chinese_beats_a_shuffle():
    one = asrhmm.log_likelihood("我喜欢看电影。")
    assert asrhmm.log_likelihood("我喜欢看电影。" * 3) == pytest.approx(3 * one, rel=1e-4)
    assert one > asrhmm.log_likelihood("影看我欢电喜。") + 20
