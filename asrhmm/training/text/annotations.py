"""From a corpus's tags and entities, which its sentences may or may not have, to their models."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from asrhmm.errors import InputError
from asrhmm.text.segment.constraints import CUT
from asrhmm.text.segment.tokenizer import Tokenizer, split_at
from asrhmm.text.tag.attributes import TAG
from asrhmm.text.tag.tagger import EntityFinder, Tagger
from asrhmm.training.text import labellers
from asrhmm.training.text.corpus import Sentence
from asrhmm.training.text.lexicon_features import LexiconFeatures

_MAX_TAGS = 250


def all_words(sentences: Sequence[Sentence]) -> list[str]:
    return [word for sentence in sentences for word in [*(sentence.words or ()), "\n"]]


def number_tags(sentences: Sequence[Sentence]) -> tuple[list[str], np.ndarray]:
    """The tag set, led by "", and the number of each of `all_words`; 0 where there is no tag."""
    labels = ["", *sorted({tag for sentence in sentences for tag in sentence.tags or ()})]
    if len(labels) > _MAX_TAGS:
        raise InputError(f"{len(labels) - 1} different tags; the limit is {_MAX_TAGS - 1}")
    numbers = {label: number for number, label in enumerate(labels)}
    tags = (tag for s in sentences for tag in [*(s.tags or [""] * len(s.words or ())), ""])
    return labels, np.fromiter(map(numbers.__getitem__, tags), np.int64)


def train_labellers(
    folder: Path,
    corpus: Sequence[Sentence],
    labels: list[str],
    tokenizer: Tokenizer,
    lexicon_features: LexiconFeatures,
    report: Callable[[str], None],
) -> None:
    """Train the tagger and the entity finder, each on the sentences that have its labels."""
    alphabet = tokenizer.alphabet
    cut = [sentence for sentence in corpus if sentence.words]
    added = [_cut_around_entities(s, tokenizer) for s in corpus if not s.words]
    if len(labels) == 1 and not any(sentence.entities for sentence in corpus):
        return
    sentences = cut + added
    attributes = labellers.describe_held_out(all_words(sentences), alphabet, lexicon_features)
    lengths = [len(sentence.words or ()) + 1 for sentence in sentences]
    has_tags = np.repeat([sentence.tags is not None for sentence in sentences], lengths)
    has_names = np.repeat([sentence.entities is not None for sentence in sentences], lengths)
    # Variants repeat the words around their names, which would distort the levels' counts.
    is_counted = np.repeat([not sentence.is_variant for sentence in sentences], lengths)
    tags = number_tags(sentences)[1]
    if has_tags.any():
        report("Training the tagger")
        counted = has_tags & is_counted
        tagger = Tagger(
            labellers.train_tag_crf(attributes[has_tags], tags[has_tags], labels),
            labellers.train_tag_level(attributes[counted], tags[counted], len(labels)),
        )
        tagger.save(folder)
        tags[~has_tags] = tagger.best_tags(attributes[~has_tags], {}) if not has_tags.all() else 0
    if any(sentence.entities for sentence in sentences):
        report("Training the entity finder")
        names, counted = labellers.entity_labels(sentences), has_names & is_counted
        guessed = tags.copy()
        if has_tags.any():
            guessed[has_tags] = labellers.cross_tag(attributes[has_tags], tags[has_tags], labels)
        attributes[:, TAG] = tags
        level = labellers.train_entity_level(attributes[counted], names[counted], len(labels))
        attributes[:, TAG] = guessed
        crf = labellers.train_entity_crf(attributes[has_names], names[has_names])
        EntityFinder(crf, level).save(folder)


def _cut_around_entities(sentence: Sentence, tokenizer: Tokenizer) -> Sentence:
    characters, constraints = tokenizer.read(sentence.text)
    constraints[[edge - 1 for span in sentence.entities or () for edge in span[:2]]] = CUT
    words = split_at(sentence.text, tokenizer.segmenter.best_ends(characters, constraints))
    return replace(sentence, words=words)
