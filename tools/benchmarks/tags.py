"""Tags and entities by each method."""

from collections.abc import Iterator
from pathlib import Path

from asrhmm.text.analyzer import TextAnalyzer
from asrhmm.text.tag.methods import Method
from asrhmm.training.text.corpus import read_corpus
from asrhmm.training.text.scoring import score
from benchmarks.page import Row


def tagging(data: Path) -> Iterator[Row]:
    corpus, kinds = read_corpus(next(data.glob("text/tagged/pd1998-test.*"))), ("PER", "LOC", "ORG")
    yield "Method", "Words with their tags", "Tags of gold words", "Entities", *kinds
    for method in Method:
        scores = score(TextAnalyzer(), corpus, method=method)
        entities = (scores.entities[kind].f1 for kind in ("all", *kinds))
        values = scores.tagged_words.f1, scores.tag_accuracy, *entities
        yield f"`{method}`", *(f"{value:.1f}" for value in values)
