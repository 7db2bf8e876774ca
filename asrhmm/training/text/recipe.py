"""Train a whole text model."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from asrhmm.errors import InputError
from asrhmm.lm import backoff
from asrhmm.text.bmes import BMES_TAGS
from asrhmm.text.model import TextModel, to_symbols
from asrhmm.text.normalize.spoken import split_sentences
from asrhmm.text.segment.segmenters import (
    CrfSegmenter,
    NgramSegmenter,
    Segmenter,
    TextbookSegmenter,
)
from asrhmm.text.segment.tokenizer import Tokenizer
from asrhmm.text.user_words import UserWord
from asrhmm.training.text.annotations import all_words, number_tags, train_labellers
from asrhmm.training.text.corpus import Sentence
from asrhmm.training.text.folder import replacing
from asrhmm.training.text.language import (
    as_speech,
    estimate_ngrams,
    fragment_symbols,
    pruned,
    self_tag,
    written_symbols,
)
from asrhmm.training.text.lexicon_features import Segmented, gather
from asrhmm.training.text.options import SegmenterKind, TextOptions
from asrhmm.training.text.pronouncer import build_pronouncer
from asrhmm.training.text.segmenter import HMM_WEIGHT, RAW_PAIRS, common_pairs, train_scores
from asrhmm.training.text.textbook import train_textbook
from asrhmm.training.text.variants import Variants
from asrhmm.training.text.vocabulary import build_alphabet, count_pronunciations

Report = Callable[[str], None]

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
    options: TextOptions = TextOptions(),  # noqa: B008
    report: Report = lambda _: None,
) -> None:
    """Write a text model to `folder`: learn from `corpus`, then from its own cuts of `raw`."""
    cut = [sentence for sentence in corpus if sentence.words]
    if not cut and not (raw and options.segmenter == SegmenterKind.TEXTBOOK):
        raise InputError("no text that is cut into words; only the textbook HMM learns without any")
    with replacing(folder) as draft:
        report("Reading the text as speech")
        numerals = [s for line in cut for s in split_sentences(line.text) if _DIGIT.search(s)]
        speech = [as_speech(part.lines) for part in raw]
        texts = ["".join(sentence.text for sentence in corpus), *map("".join, speech)]
        alphabet, bmes_tags = build_alphabet(texts), BMES_TAGS[options.places]
        gold = Segmented.of(all_words(cut), alphabet)
        labels, tags = number_tags(cut)
        lexicon_features = gather(alphabet, gold, tags, word_lists)
        variants = Variants(cut, chain.from_iterable(word_lists))
        groups = [[sentence, *variants.of(sentence)] for sentence in cut]
        lexicon_features = lexicon_features.stretched(
            [sum(len(s.text) + 1 for s in group) for group in groups]
        )
        varied = list(chain.from_iterable(groups))
        written = written_symbols(gold, alphabet, bmes_tags)
        estimate = partial(estimate_ngrams, alphabet, bmes_tags, options.order, options.smoothing)
        pronunciations = count_pronunciations({}, {}, alphabet, bmes_tags)

        report("Training the segmenter")
        segmenter: Segmenter
        if options.segmenter == SegmenterKind.CRF:
            scores = train_scores(
                Segmented.of(all_words(varied), alphabet), lexicon_features, len(alphabet)
            )
            segmenter = CrfSegmenter(scores.pack(), lexicon_features.lexicon)
        elif options.segmenter == SegmenterKind.NGRAM:
            ngrams = backoff.pack(estimate([written]))
            segmenter = NgramSegmenter(TextModel(alphabet, bmes_tags, ngrams, pronunciations))
        else:
            plain = alphabet.encode("".join(s + "\n" for s in chain.from_iterable(speech)))
            hmm = train_textbook(gold, plain, alphabet, bmes_tags, options.iterations, report)
            segmenter = TextbookSegmenter(hmm)

        report("Cutting the raw text and counting n-grams")
        tokenizer = Tokenizer(alphabet, segmenter)
        tagged = [self_tag(s, tokenizer) for s in [*speech, as_speech(numerals)]]
        listed = self_tag(_listed_words(word_lists), tokenizer)
        spoken = [to_symbols(*part, bmes_tags) for part in tagged]
        pooled = estimate([written, *spoken, fragment_symbols(listed, bmes_tags)])
        parts = [(p.weight, symbols) for p, symbols in zip(raw, spoken, strict=False) if p.weight]
        if parts:
            weights = [weight for weight, _ in parts]
            own = [estimate([symbols]) for _, symbols in parts]
            pooled = backoff.mix([pooled, *own], [1 - sum(weights), *weights])
        ngrams = backoff.pack(pruned(pooled, options.max_ngrams), bits=options.bits)
        del pooled

        report("Counting readings")
        everything = Segmented.join([gold, *tagged])
        by_tag = Counter(
            pair for s in cut for pair in zip(s.words or (), s.tags or (), strict=False)
        )
        frequencies = everything.count_words(alphabet, 2) | gold.count_words(alphabet, 1)
        pronunciations = count_pronunciations(frequencies, by_tag, alphabet, bmes_tags)
        model = TextModel(alphabet, bmes_tags, ngrams, pronunciations)
        if options.segmenter == SegmenterKind.CRF:
            scores = scores.with_pairs(common_pairs(everything.characters, RAW_PAIRS))
            segmenter = CrfSegmenter(
                scores.with_hmm(model, HMM_WEIGHT).pack(), lexicon_features.lexicon
            )
        for part in (model, segmenter, lexicon_features.lexicon, build_pronouncer(alphabet)):
            part.save(draft)
        uncut = [sentence for sentence in corpus if not sentence.words]
        train_labellers(draft, varied + uncut, labels, tokenizer, lexicon_features, report)


def _listed_words(word_lists: Sequence[Sequence[UserWord]]) -> list[str]:
    entries = chain.from_iterable(word_lists)
    words = (entry.text for entry in entries if entry.frequency != 0)
    return sorted({word for word in words if len(word) > 1 and word.isalpha()})
