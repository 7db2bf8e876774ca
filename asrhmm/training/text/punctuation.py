"""Train the punctuation model on any punctuated text."""

import logging
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from pypinyin import lazy_pinyin
from torch import Tensor, nn

from asrhmm.text.alphabet import code_points
from asrhmm.text.normalize.punctuation import PunctuationModel, bigram_keys, look_up
from asrhmm.text.normalize.spoken import MARKS, spoken_sentences

_log = logging.getLogger(__name__)
_CHARACTERS, _BIGRAMS = 5000, 56_000  # listed
_CHARACTER_WIDTH, _BIGRAM_WIDTH, _HIDDEN = 64, 24, 128
_BATCH = 2560  # characters
_LONGEST = 72  # characters in one example
_RATE = 6e-3
_MISHEARD = 0.1  # the share of characters that are drawn again from among their homophones
_STOPS = [1 + MARKS.index(mark) for mark in "。？"]


class Punctuated(NamedTuple):
    """Text as it is said, with its marks set apart."""

    codes: np.ndarray  # uint32 code points
    marks: np.ndarray  # uint8: after each character, 0 or one more than the index in MARKS

    @classmethod
    def of(cls, lines: Iterable[str]) -> "Punctuated":
        """From paragraphs in simplified characters."""
        codes = code_points("".join(s for line in lines for s in spoken_sentences(line)).upper())
        kinds = np.zeros(len(codes) + 1, np.uint8)
        for number, mark in enumerate(MARKS, 1):
            kinds[:-1][codes == ord(mark)] = number
        said = kinds[:-1] == 0
        return cls(codes[said], kinds[1:][said])


class GapNetwork(nn.Module):
    """What `PunctuationModel.log_probabilities` computes, for batches of equal length."""

    def __init__(self, characters: int, bigrams: int) -> None:
        super().__init__()
        self.characters = nn.Embedding(characters + 1, _CHARACTER_WIDTH)
        self.bigrams = nn.Embedding(bigrams + 1, _BIGRAM_WIDTH)
        nn.init.normal_(self.characters.weight, std=0.2)
        nn.init.normal_(self.bigrams.weight, std=0.02)
        self.left = nn.LSTM(_CHARACTER_WIDTH + _BIGRAM_WIDTH, _HIDDEN)
        self.right = nn.LSTM(_CHARACTER_WIDTH + _BIGRAM_WIDTH, _HIDDEN)
        self.gap = nn.Linear(2 * _HIDDEN + _BIGRAM_WIDTH, _HIDDEN)
        self.marks = nn.Linear(_HIDDEN, 1 + len(MARKS))
        self.last_mark = nn.Linear(_HIDDEN, 1 + len(MARKS))

    def forward(self, characters: Tensor, bigrams: Tensor) -> tuple[Tensor, Tensor]:
        """Scores from both sides of each inner gap, and from the left of every gap. Time first."""
        own, pairs = self.characters(characters), self.bigrams(bigrams)
        left = self.left(torch.cat([own, pairs[:-1]], -1))[0]
        right = self.right(torch.cat([own, pairs[1:]], -1).flip(0))[0].flip(0)
        inner = self.gap(torch.cat([left[:-1], right[1:], pairs[1:-1]], -1))
        return self.marks(inner.relu()), self.last_mark(left)


def train_punctuation(parts: Iterable[tuple[Punctuated, float]], examples: int) -> PunctuationModel:
    """Train a model, at about 2,000 examples a second on one core with fast bfloat16.

    Args:
        parts: Texts, each with its share of the examples.
        examples: How many stretches of text, each about a sentence long, to train on.
    """
    texts, shares = zip(*parts, strict=True)
    codes, marks = map(np.concatenate, zip(*texts, strict=True))
    sizes = np.array([len(text.codes) for text in texts])
    weights = np.repeat((np.array(shares) / sizes).astype(np.float32), sizes)
    listed = _commonest(codes, weights, _CHARACTERS)
    characters = look_up(listed, np.arange(codes.max() + 1)).astype(np.uint16)[codes]
    bigrams = _commonest(bigram_keys(characters)[1:], weights, _BIGRAMS)

    random = np.random.default_rng(0)
    torch.manual_seed(0)
    network, mishear = GapNetwork(len(listed), len(bigrams)), _Mishearing(listed, characters)
    optimiser = torch.optim.AdamW(
        network.parameters(), betas=(0.9, 0.99), weight_decay=0.03, fused=True
    )
    batches = _batches(marks, weights, examples, random)
    for step, (first, length) in enumerate(batches):
        at = first[:, None] + np.arange(length)
        heard = mishear(characters[at], random)
        inputs = heard, look_up(bigrams, bigram_keys(heard))
        wanted = torch.from_numpy(marks[at].T.astype(np.int64))
        with torch.autocast("cpu", torch.bfloat16):
            inner, last = network(*(torch.from_numpy(x.T.astype(np.int64, "C")) for x in inputs))
        loss = _loss(inner, wanted[:-1])
        network.zero_grad()
        (loss + 0.3 * _loss(last, wanted)).backward()
        share = min((step + 1) / 50, 1, 1.4 * (1 - step / len(batches)))
        optimiser.param_groups[0]["lr"] = _RATE * share
        optimiser.step()
        if step % 500 == 0:
            _log.info("batch %d of %d: loss %.4f", step, len(batches), loss.item())
    trained = {name: value.numpy() for name, value in network.state_dict().items()}
    return PunctuationModel(listed, bigrams, trained)


def _loss(scores: Tensor, wanted: Tensor) -> Tensor:
    return nn.functional.cross_entropy(scores.float().permute(0, 2, 1), wanted)


def _commonest(values: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Ascending. A long text is sampled."""
    every = 1 + len(values) // 10_000_000
    distinct, inverse = np.unique(values[::every], return_inverse=True)
    return np.sort(distinct[np.argsort(-np.bincount(inverse, weights[::every]))[:count]])


def _batches(
    marks: np.ndarray, weights: np.ndarray, examples: int, random: np.random.Generator
) -> list[tuple[np.ndarray, int]]:
    """Stretches that are like utterances, as (their starts, their length), shuffled.

    Most start and end a sentence, some only a clause, and a few break off anywhere.
    """
    stops, clause_ends = np.flatnonzero(np.isin(marks, _STOPS)) + 1, np.flatnonzero(marks) + 1
    starts = np.append(0, stops[:-1])
    chances = np.cumsum(weights[starts], dtype=np.float64)
    # Evenly spaced draws repeat no sentence more often than its share needs.
    first = starts[chances.searchsorted(np.linspace(0, chances[-1], examples, endpoint=False))]
    next_clause = clause_ends[clause_ends.searchsorted(first, "right")]
    first = random.permutation(np.where(random.random(examples) < 0.2, next_clause, first))
    anywhere = (first + random.geometric(1 / 15, examples) + 1).clip(max=stops[-1])
    ends = [among[among.searchsorted(anywhere)] for among in (stops, clause_ends)]
    kind = random.choice(3, examples, p=(0.65, 0.25, 0.1))
    lengths = np.minimum(np.choose(kind, [*ends, anywhere]) - first, _LONGEST)
    batches = []
    for length in np.unique(lengths[lengths > 1]).tolist():
        # One shape for each length, because PyTorch prepares an LSTM anew for each shape.
        alike, size = first[lengths == length], _BATCH // length
        count = int(len(alike) / size + random.random())
        batches += [(group, length) for group in np.resize(alike, (count, size))]
    return [batches[index] for index in random.permutation(len(batches))]


class _Mishearing:
    """Errors like a recogniser's: a character becomes another of the same toneless syllable."""

    def __init__(self, listed: np.ndarray, characters: np.ndarray) -> None:
        syllables = ["", *(lazy_pinyin(chr(code))[0] for code in listed)]
        self._syllables = np.unique(syllables, return_inverse=True)[1]
        sample = characters[:: 1 + len(characters) // 1_000_000]
        pool = np.append(sample, np.arange(len(syllables)))
        self._pool = pool[np.argsort(self._syllables[pool])]
        self._first = np.append(0, np.cumsum(np.bincount(self._syllables[pool])))

    def __call__(self, characters: np.ndarray, random: np.random.Generator) -> np.ndarray:
        syllables = self._syllables[characters]
        others = self._pool[random.integers(self._first[syllables], self._first[syllables + 1])]
        return np.where(random.random(characters.shape) < _MISHEARD, others, characters)
