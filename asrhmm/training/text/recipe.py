"""Train a whole text model."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, compress
from pathlib import Path

from asrhmm.errors import InputError
from asrhmm.lm import backoff
from asrhmm.text.alphabet import Alphabet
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
from asrhmm.training.text.english import (
    commonest_english,
    mark_english,
    pronounce_english,
    with_english,
)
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
from asrhmm.training.text.utterances import lone_words, replies
from asrhmm.training.text.variants import Variants
from asrhmm.training.text.vocabulary import build_alphabet, count_pronunciations

Report = Callable[[str], None]

_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class RawText:
    """All raw text is pooled. A `weight` also gives this part that share of the model.

    A part that `resembles_corpus` has the corpus counted into its share too. Brief replies are
    learned from the parts marked `is_conversation`.
    """

    lines: Sequence[str]
    weight: float = 0.0
    resembles_corpus: bool = False
    is_conversation: bool = False


def train_text(
    folder: Path,
    corpus: Sequence[Sentence],
    raw: Sequence[RawText] = (),
    word_lists: Sequence[Sequence[UserWord]] = (),
    options: TextOptions = TextOptions(),  # noqa: B008
    report: Report = lambda _: None,
    *,
    alphabet: Alphabet | None = None,
) -> None:
    """Write a text model: learn from a segmented corpus, and then from raw text as that cuts it.

    Args:
        folder: Where to write. An earlier text model there is replaced once the new one is whole.
        corpus: Sentences cut into words, perhaps with tags and entities.
        raw: Plain text, which the n-grams learn as it would be spoken.
        word_lists: Dictionaries, as features for the CRFs and as text for the n-grams.
        options: The model's order, size and segmenter.
        report: Called with a line as each step begins.
        alphabet: An earlier model's, to keep its numbering. By default it is chosen from the text.

    Example:
        train_text(Path("mine/text"), read_corpus("corpus.txt"), [RawText(lines)])
    """
    cut = [sentence for sentence in corpus if sentence.words]
    if not cut and not (raw and options.segmenter == SegmenterKind.TEXTBOOK):
        raise InputError("no text that is cut into words; only the textbook HMM learns without any")
    with replacing(folder) as draft:
        report("Reading the text as speech")
        numerals = [s for line in cut for s in split_sentences(line.text) if _DIGIT.search(s)]
        speech = [as_speech(part.lines) for part in raw]
        english = commonest_english(speech, options.english_words)
        speech = [mark_english(part, english) for part in [*speech, as_speech(numerals)]]
        texts = ["".join(sentence.text for sentence in corpus), *map("".join, speech[:-1])]
        alphabet, bmes_tags = alphabet or build_alphabet(texts), BMES_TAGS[options.places]
        spoken_alphabet = with_english(alphabet, english)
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
        estimate = partial(
            estimate_ngrams, spoken_alphabet, bmes_tags, options.order, options.smoothing
        )

        report("Training the segmenter")
        segmenter: Segmenter
        if options.segmenter != SegmenterKind.TEXTBOOK:
            scores = train_scores(
                Segmented.of(all_words(varied), alphabet), lexicon_features, len(alphabet)
            )
            segmenter = CrfSegmenter(scores.pack(), lexicon_features.lexicon)
        else:
            plain = alphabet.encode("".join(s + "\n" for s in chain.from_iterable(speech[:-1])))
            hmm = train_textbook(gold, plain, alphabet, bmes_tags, options.iterations, report)
            segmenter = TextbookSegmenter(hmm)

        report("Cutting the raw text and counting n-grams")
        tokenizer = Tokenizer(alphabet, segmenter)
        tag = partial(self_tag, tokenizer=tokenizer, alphabet=spoken_alphabet)
        tagged = list(map(tag, speech))
        word_counts = [part.count_words(spoken_alphabet, 2) for part in tagged]
        *spoken, spelled = (to_symbols(*part, bmes_tags) for part in tagged)
        listed = fragment_symbols(tag(_listed_words(word_lists)), bmes_tags)
        parts = [
            (part.weight, [symbols, *[written, spelled] * part.resembles_corpus])
            for part, symbols in zip(raw, spoken, strict=True)
            if part.weight
        ]
        if options.lone_word_weight:
            words = [each for word in lone_words(word_counts[:-1]) for each in (word, "。", "\n")]
            lone = Segmented.of(words, spoken_alphabet)
            parts.append((options.lone_word_weight, [to_symbols(*lone, bmes_tags)]))
        if options.reply_weight:
            brief = tag(replies(compress(speech, (part.is_conversation for part in raw))))
            parts.append((options.reply_weight, [to_symbols(*brief, bmes_tags)]))
        tables = estimate([written, *spoken, spelled, listed])
        if parts:
            weights = [weight for weight, _ in parts]
            own = [estimate(symbols) for _, symbols in parts]
            tables = backoff.mix([tables, *own], [1 - sum(weights), *weights])
        ngrams = backoff.pack(pruned(tables, options.max_ngrams), bits=options.bits)
        del tables

        report("Counting pronunciations")
        by_tag = Counter(
            pair for s in cut for pair in zip(s.words or (), s.tags or (), strict=False)
        )
        frequencies = sum(word_counts, gold.count_words(alphabet, 1))
        pronunciations = count_pronunciations(frequencies, by_tag, alphabet, bmes_tags)
        model = TextModel(alphabet, bmes_tags, ngrams, pronunciations, pronounce_english(english))
        if options.segmenter == SegmenterKind.NGRAM:
            segmenter = NgramSegmenter(model)
        elif options.segmenter == SegmenterKind.CRF:
            characters = Segmented.join([gold, *tagged]).characters
            scores = scores.with_pairs(common_pairs(characters, RAW_PAIRS))
            weighed = scores.with_hmm(model, HMM_WEIGHT).pack()
            segmenter = CrfSegmenter(weighed, lexicon_features.lexicon)
        for part in (model, segmenter, lexicon_features.lexicon, build_pronouncer(alphabet)):
            part.save(draft)
        uncut = [sentence for sentence in corpus if not sentence.words]
        train_labellers(draft, varied + uncut, labels, tokenizer, lexicon_features, report)


def _listed_words(word_lists: Sequence[Sequence[UserWord]]) -> list[str]:
    entries = chain.from_iterable(word_lists)
    words = (entry.text for entry in entries if entry.frequency != 0)
    return sorted({word for word in words if len(word) > 1 and word.isalpha()})
