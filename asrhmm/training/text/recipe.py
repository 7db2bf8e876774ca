"""Train a whole text model, or mix new text into an existing one."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from asrhmm import storage
from asrhmm.errors import InputError, ModelError
from asrhmm.hmm import backoff, smoothing
from asrhmm.text.alphabet import BOUNDARY, Alphabet
from asrhmm.text.gaps import CUT
from asrhmm.text.labeller import TAG
from asrhmm.text.model import TextModel, to_symbols
from asrhmm.text.placers import NgramPlacer, Placer, TextbookPlacer, WeightPlacer, load_placer
from asrhmm.text.places import PLACES, Places
from asrhmm.text.segmenter import Segmenter, split_at
from asrhmm.text.spoken import split_sentences
from asrhmm.text.user_words import UserWord
from asrhmm.training.text import labellers
from asrhmm.training.text.corpus import Sentence
from asrhmm.training.text.evidence import Evidence, Segmented, gather
from asrhmm.training.text.language import as_speech, fragment_symbols, self_tag, written_symbols
from asrhmm.training.text.options import Decoder, Options
from asrhmm.training.text.pronouncer import build_pronouncer
from asrhmm.training.text.segmenter import HMM_WEIGHT, Scores, common_pairs, train_scores
from asrhmm.training.text.textbook import train_textbook
from asrhmm.training.text.variants import Variants
from asrhmm.training.text.vocabulary import build_alphabet, count_readings

Report = Callable[[str], None]

_RAW_PAIRS = 200_000  # the commonest pairs of raw text that get rows in the fast segmenter
_MAX_TAGS = 250
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class RawText:
    """All raw text is pooled. A `weight` also gives this part that share of the model."""

    lines: Sequence[str]
    weight: float = 0.0


def train_text(
    folder: Path,
    corpus: Sequence[Sentence],
    raw: Sequence[RawText] = (),
    word_lists: Sequence[Sequence[UserWord]] = (),
    options: Options = Options(),  # noqa: B008
    report: Report = lambda _: None,
) -> None:
    """Write a text model to `folder`: learn from `corpus`, then from its own cuts of `raw`."""
    cut = [sentence for sentence in corpus if sentence.words]
    if not cut and not (raw and options.segmenter == Decoder.TEXTBOOK):
        raise InputError("no text that is cut into words; only the textbook HMM learns without any")
    with _replacing(folder) as draft:
        report("Reading the text as speech")
        numerals = [s for line in cut for s in split_sentences(line.text) if _DIGIT.search(s)]
        speech = [as_speech(part.lines) for part in raw]
        texts = ["".join(sentence.text for sentence in corpus), *map("".join, speech)]
        alphabet, places = build_alphabet(texts), PLACES[options.places]
        gold = Segmented.of(_words(cut), alphabet)
        labels, tags = _number_tags(cut)
        evidence = gather(alphabet, gold, tags, word_lists)
        variants = Variants(cut, chain.from_iterable(word_lists))
        groups = [[sentence, *variants.of(sentence)] for sentence in cut]
        evidence = evidence.stretched([sum(len(s.text) + 1 for s in group) for group in groups])
        varied = list(chain.from_iterable(groups))
        written = written_symbols(gold, alphabet, places)
        estimate = partial(_estimate, alphabet, places, options.order, options.smoothing)
        readings = count_readings({}, {}, alphabet, places)

        report("Training the segmenter")
        placer: Placer
        if options.segmenter == Decoder.CRF:
            scores = train_scores(Segmented.of(_words(varied), alphabet), evidence, len(alphabet))
            placer = WeightPlacer(scores.pack(), evidence.lexicon)
        elif options.segmenter == Decoder.NGRAM:
            ngrams = backoff.pack(estimate([written]))
            placer = NgramPlacer(TextModel(alphabet, places, ngrams, readings))
        else:
            plain = alphabet.encode("".join(s + "\n" for s in chain.from_iterable(speech)))
            hmm = train_textbook(gold, plain, alphabet, places, options.iterations, report)
            placer = TextbookPlacer(hmm)

        report("Cutting the raw text and counting n-grams")
        segmenter = Segmenter(alphabet, placer)
        tagged = [self_tag(s, segmenter) for s in [*speech, as_speech(numerals)]]
        listed = self_tag(_listed_words(word_lists), segmenter)
        spoken = [to_symbols(*part, places) for part in tagged]
        pooled = estimate([written, *spoken, fragment_symbols(listed, places)])
        parts = [(p.weight, symbols) for p, symbols in zip(raw, spoken, strict=False) if p.weight]
        if parts:
            weights = [weight for weight, _ in parts]
            own = [estimate([symbols]) for _, symbols in parts]
            pooled = backoff.mix([pooled, *own], [1 - sum(weights), *weights])
        ngrams = backoff.pack(_pruned(pooled, options.max_ngrams), bits=options.bits)
        del pooled

        report("Counting readings")
        everything = Segmented.join([gold, *tagged])
        by_tag = Counter(
            pair for s in cut for pair in zip(s.words or (), s.tags or (), strict=False)
        )
        frequencies = everything.count_words(alphabet, 2) | gold.count_words(alphabet, 1)
        readings = count_readings(frequencies, by_tag, alphabet, places)
        model = TextModel(alphabet, places, ngrams, readings)
        if options.segmenter == Decoder.CRF:
            scores = scores.with_pairs(common_pairs(everything.characters, _RAW_PAIRS))
            placer = WeightPlacer(scores.with_hmm(model, HMM_WEIGHT).pack(), evidence.lexicon)
        for part in (model, placer, evidence.lexicon, build_pronouncer(alphabet)):
            part.save(draft)
        uncut = [sentence for sentence in corpus if not sentence.words]
        _train_labellers(draft, varied + uncut, labels, segmenter, evidence, report)


def mix_text(
    folder: Path,
    base: Path,
    lines: Sequence[str],
    *,
    weight: float = 0.4,
    words: Sequence[UserWord] = (),
    max_ngrams: int | None = None,
) -> None:
    """Write the text model `base` to `folder`, with raw `lines` making up `weight` of it.

    `words` fix how the new text is cut, which is how the model learns them as words.
    """
    if not 0 < weight < 1:
        raise InputError(f"the weight of the new text must lie between 0 and 1, not {weight}")
    model, placer = TextModel.load(base), load_placer(base)
    segmenter = Segmenter(model.alphabet, placer)
    segmenter.own_words.update(list(words))
    tagged = self_tag(as_speech(lines), segmenter)
    if not len(tagged.characters):
        raise InputError("the new text has nothing that could be spoken")
    with _replacing(folder) as draft:
        known = backoff.unpack(model.ngrams)
        symbols = [to_symbols(*tagged, model.places)]
        order, kneser_ney = len(known) - 1, smoothing.Smoothing.KNESER_NEY
        new = _estimate(model.alphabet, model.places, order, kneser_ney, symbols)
        tables = _pruned(backoff.mix([known, new], [1 - weight, weight]), max_ngrams)
        bits = 16 if len(model.ngrams.low_codes) else 8
        mixed = replace(model, ngrams=backoff.pack(tables, bits=bits))
        for part in base.iterdir():
            if part.name != "language":
                storage.copy_part(part, draft / part.name)
        mixed.save(draft)
        if isinstance(placer, WeightPlacer):
            scores = Scores.unpack(placer.weights).with_hmm(model, -HMM_WEIGHT)
            scores = scores.with_pairs(common_pairs(tagged.characters, _RAW_PAIRS))
            replace(placer, weights=scores.with_hmm(mixed, HMM_WEIGHT).pack()).save(draft)


@contextmanager
def _replacing(folder: Path) -> Iterator[Path]:
    """A folder to write in, which replaces an earlier text model only once it is whole."""
    if folder.exists() and any(not (part / storage.HEADER).exists() for part in folder.iterdir()):
        raise ModelError(f"{folder}: exists and holds more than a text model")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
        draft = Path(scratch) / "new"
        draft.mkdir()
        yield draft
        if folder.exists():
            shutil.move(folder, Path(scratch) / "old")
        draft.rename(folder)


def _estimate(
    alphabet: Alphabet,
    places: Places,
    order: int,
    method: smoothing.Smoothing,
    symbols: Sequence[np.ndarray],
) -> list[backoff.Table]:
    return smoothing.estimate(
        np.concatenate(symbols),
        symbol_count=len(alphabet) * len(places),
        boundary=BOUNDARY * len(places) + places.single,
        order=order,
        smoothing=method,
    )


def _pruned(tables: list[backoff.Table], size: int | None) -> list[backoff.Table]:
    return tables if size is None else backoff.prune(tables, size)


def _listed_words(word_lists: Sequence[Sequence[UserWord]]) -> list[str]:
    entries = chain.from_iterable(word_lists)
    words = (entry.text for entry in entries if entry.frequency != 0)
    return sorted({word for word in words if len(word) > 1 and word.isalpha()})


def _words(sentences: Sequence[Sentence]) -> list[str]:
    return [word for sentence in sentences for word in [*(sentence.words or ()), "\n"]]


def _number_tags(sentences: Sequence[Sentence]) -> tuple[list[str], np.ndarray]:
    """The tag set, led by "", and the number of each of `_words`; 0 where there is no tag."""
    labels = ["", *sorted({tag for sentence in sentences for tag in sentence.tags or ()})]
    if len(labels) > _MAX_TAGS:
        raise InputError(f"{len(labels) - 1} different tags; the limit is {_MAX_TAGS - 1}")
    numbers = {label: number for number, label in enumerate(labels)}
    tags = (tag for s in sentences for tag in [*(s.tags or [""] * len(s.words or ())), ""])
    return labels, np.fromiter(map(numbers.__getitem__, tags), np.int64)


def _train_labellers(
    folder: Path,
    corpus: Sequence[Sentence],
    labels: list[str],
    segmenter: Segmenter,
    evidence: Evidence,
    report: Report,
) -> None:
    """Train the tagger and the entity finder, each on the sentences that have its labels."""
    alphabet = segmenter.alphabet
    cut = [sentence for sentence in corpus if sentence.words]
    added = [_cut_around_entities(s, segmenter) for s in corpus if not s.words]
    if len(labels) == 1 and not any(sentence.entities for sentence in corpus):
        return
    sentences = cut + added
    attributes = labellers.describe_held_out(_words(sentences), alphabet, evidence)
    lengths = [len(sentence.words or ()) + 1 for sentence in sentences]
    has_tags = np.repeat([sentence.tags is not None for sentence in sentences], lengths)
    has_names = np.repeat([sentence.entities is not None for sentence in sentences], lengths)
    tags = _number_tags(sentences)[1][has_tags]
    if len(tags):
        report("Training the tagger")
        tagger = labellers.train_tagger(attributes[has_tags], tags, labels)
        tagger.save(folder / "tagger")
    if any(sentence.entities for sentence in sentences):
        report("Training the entity finder")
        if len(tags):
            attributes[has_tags, TAG] = labellers.cross_tag(attributes[has_tags], tags, labels)
            attributes[~has_tags, TAG] = tagger.best_tags(attributes[~has_tags], {})
        names = labellers.entity_labels(sentences)[has_names]
        labellers.train_entity_finder(attributes[has_names], names).save(folder / "entities")


def _cut_around_entities(sentence: Sentence, segmenter: Segmenter) -> Sentence:
    characters, gaps = segmenter.read(sentence.text)
    gaps[[edge - 1 for span in sentence.entities or () for edge in span[:2]]] = CUT
    words = split_at(sentence.text, segmenter.placer.best_ends(characters, gaps))
    return replace(sentence, words=words)
