"""The choices in training a text model."""

from dataclasses import dataclass
from enum import StrEnum

from asrhmm.errors import InputError
from asrhmm.lm.methods import Smoothing

MAX_ORDER = 6


class CorpusFormat(StrEnum):
    """Of a corpus."""

    WORDS = "words"
    TAGGED = "tagged"
    CHARACTERS = "characters"
    CONLLU = "conllu"


class SegmenterKind(StrEnum):
    """What `segment` runs."""

    NGRAM = "ngram"  # the character HMM, which is also the language model
    CRF = "crf"  # CRF weights added to the HMM's bigram level: larger, and better on little text
    TEXTBOOK = "textbook"  # the first-order HMM of tags, which Baum-Welch can train


@dataclass(frozen=True)
class TextOptions:
    """The settings of `train_text`. The first seven are the options of `asrhmm train text`.

    >>> TextOptions(order=3, segmenter=SegmenterKind.CRF).bits
    16
    """

    order: int = 4  # of the n-grams
    places: int = 4  # BMES tags: 4, or 6 with B2 and B3
    smoothing: Smoothing = Smoothing.KNESER_NEY
    segmenter: SegmenterKind = SegmenterKind.NGRAM
    max_ngrams: int | None = None  # prune to this many
    bits: int = 16  # for each probability
    iterations: int = 10  # of Baum-Welch
    english_words: int = 0  # how many of the raw text's commonest become symbols
    lone_word_weight: float = 0.0  # the share of the model that expects one word and no more
    reply_weight: float = 0.0  # and the share that expects a brief reply

    def __post_init__(self) -> None:
        allowed = {"order": range(1, MAX_ORDER + 1), "places": (4, 6), "bits": (8, 16)}
        for name, values in allowed.items():
            if getattr(self, name) not in values:
                choices = ", ".join(map(str, values))
                raise InputError(f"{name} must be one of {choices}, not {getattr(self, name)}")
