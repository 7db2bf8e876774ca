"""Cut and label a text in one compiled call: on a short sentence, calls cost more than the work."""

from codecs import utf_32_le_encode
from typing import Any

import numpy as np

from asrhmm.compiled import compiled
from asrhmm.text.segment.constraints import boundary_constraints
from asrhmm.text.segment.crf import pad
from asrhmm.text.segment.segmenters import NgramSegmenter
from asrhmm.text.segment.tokenizer import join_words, split_joined
from asrhmm.text.segment.two_pass import tag_margins
from asrhmm.text.tag.attributes import TAG, Vocabulary, describe
from asrhmm.text.tag.methods import Method
from asrhmm.text.tag.tagger import EntityFinder, Tagger, choose_ends, choose_labels
from asrhmm.text.typed_once import bind_tables


class Shortcut:
    """For a segmenter with two passes and a tagger with its level, and no user dictionary.

    The labels are those of `finder` if there is one, and else the tags.
    """

    def __init__(
        self,
        segmenter: NgramSegmenter,
        vocabulary: Vocabulary,
        tagger: Tagger,
        finder: EntityFinder | None,
        method: str,
    ) -> None:
        # Without a finder the tagger fills its place, so that one compiled kernel serves both.
        scores = tagger.scores(Method.HMM), tagger.scores(method), (finder or tagger).scores(method)
        tables = segmenter.model.ngrams, segmenter.pair_cache, vocabulary, *scores, bool(finder)
        self._label = bind_tables(_label, tables, b"", bytearray(), bytearray())

    def label(self, text: str) -> tuple[list[str], bytearray] | None:
        """The words and their label numbers; None for text that needs the general path."""
        out, labels = bytearray(8 * len(text)), bytearray(len(text))
        size = self._label(utf_32_le_encode(text, "surrogatepass")[0], out, labels)
        if not size:
            return None
        words = split_joined(out, size)
        return words, labels[: len(words)]


@compiled
def _label(tables: Any, text: bytes, out: bytearray, labels: bytearray) -> int:
    """As the tokenizer's `_cut`, and the start of `labels` gets the words' label numbers."""
    ngrams, pair_cache, vocabulary, joint, tags, entities, finds_entities = tables.contents
    codes = np.frombuffer(text, np.uint32)
    constraints, has_address = boundary_constraints(codes, vocabulary.kinds)
    if has_address:
        return 0
    margins = tag_margins(ngrams, pair_cache, pad(codes, vocabulary.indices), constraints)
    ends = choose_ends(codes, margins, vocabulary, joint)
    attributes, none_given = describe(codes, ends, vocabulary), np.empty((0, 2), np.int64)
    path = choose_labels(attributes, none_given, tags)
    if finds_entities:
        for word in range(len(path)):
            attributes[word, TAG] = path[word]
        path = choose_labels(attributes, none_given, entities)
    for word in range(len(path) - 1):
        labels[word] = path[word]
    return join_words(codes, ends, out)
