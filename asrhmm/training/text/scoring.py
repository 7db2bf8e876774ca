"""Score words, tags and entities against a corpus. Everything is matched by exact spans."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path

from asrhmm.text.analyzer import TextAnalyzer
from asrhmm.text.tag.methods import Method
from asrhmm.training.text.corpus import Sentence


@dataclass
class Matches:
    """Counts of items, and their scores in percent."""

    right: int = 0
    proposed: int = 0
    expected: int = 0

    def add(self, proposed: Collection[object], expected: Collection[object]) -> None:
        self.right += len(set(proposed) & set(expected))
        self.proposed += len(proposed)
        self.expected += len(expected)

    @property
    def precision(self) -> float:
        return 100 * self.right / max(self.proposed, 1)

    @property
    def recall(self) -> float:
        return 100 * self.right / max(self.expected, 1)

    @property
    def f1(self) -> float:
        return 200 * self.right / max(self.proposed + self.expected, 1)


@dataclass
class Scores:
    words: Matches = field(default_factory=Matches)
    unknown_words: Matches = field(default_factory=Matches)  # only its recall has a meaning
    tagged_words: Matches = field(default_factory=Matches)
    confusions: Counter[tuple[str, str]] = field(default_factory=Counter)  # (gold, given) tags
    entities: defaultdict[str, Matches] = field(default_factory=lambda: defaultdict(Matches))

    @property
    def tag_accuracy(self) -> float:
        """On the corpus's own words, in percent."""
        right = sum(count for (gold, given), count in self.confusions.items() if gold == given)
        return 100 * right / max(self.confusions.total(), 1)

    def commonest_tags(self, count: int) -> list[str]:
        totals: Counter[str] = Counter()
        for (gold, _), uses in self.confusions.items():
            totals[gold] += uses
        return [tag for tag, _ in totals.most_common(count)]


def spans(words: Iterable[str]) -> list[tuple[int, int]]:
    return list(pairwise(accumulate(map(len, words), initial=0)))


def score(
    analyzer: TextAnalyzer,
    corpus: Sequence[Sentence],
    vocabulary: Container[str] | None = None,
    method: str = Method.CRF,
) -> Scores:
    """Score what both sides have. `vocabulary` is by default the model's training words.

    Tags are left out if most of the corpus's are of another tag set than the model's.
    """
    scores = Scores()
    tags = [tag for sentence in corpus for tag in sentence.tags or ()]
    shares_tags = 2 * sum(map(set(analyzer.tags).__contains__, tags)) > len(tags)
    distinct = list({word for sentence in corpus for word in sentence.words or ()})
    if vocabulary is None:
        vocabulary = {
            w for w, seen in zip(distinct, analyzer.were_trained(distinct), strict=True) if seen
        }
    for sentence in corpus:
        if sentence.words:
            found, gold = spans(analyzer.segment(sentence.text)), spans(sentence.words)
            scores.words.add(found, gold)
            unknown = [(a, b) for a, b in gold if sentence.text[a:b] not in vocabulary]
            scores.unknown_words.add(found, unknown)
            if sentence.tags and shares_tags:
                words, given = zip(*analyzer.tag(sentence.text, method=method), strict=True)
                scores.tagged_words.add(
                    list(zip(spans(words), given, strict=True)),
                    list(zip(gold, sentence.tags, strict=True)),
                )
                tags = analyzer.tag_words(sentence.words, method=method)
                scores.confusions.update(zip(sentence.tags, tags, strict=True))
        if (
            sentence.entities is not None
            and analyzer.has_entities
            and (shares_tags or not sentence.tags)
        ):
            names = [
                (e.start, e.end, e.type) for e in analyzer.entities(sentence.text, method=method)
            ]
            scores.entities["all"].add(names, sentence.entities)
            for kind in {name[2] for name in [*names, *sentence.entities]}:
                sides = (
                    [name for name in side if name[2] == kind]
                    for side in (names, sentence.entities)
                )
                scores.entities[kind].add(*sides)
    return scores


def draw_confusions(scores: Scores, path: Path) -> None:
    """A picture of where each gold tag's words went, on a log scale so that errors show."""
    from matplotlib.colors import LogNorm
    from matplotlib.figure import Figure

    tags = scores.commonest_tags(50)
    counts = [[scores.confusions[gold, given] for given in tags] for gold in tags]
    shares = [[100 * count / max(sum(row), 1) for count in row] for row in counts]
    figure = Figure(figsize=(11, 10), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(shares, cmap="Blues", norm=LogNorm(0.1, 100))
    axes.set_xticks(range(len(tags)), tags, rotation=90)
    axes.set_yticks(range(len(tags)), tags)
    title = f"Tags on gold words: {scores.tag_accuracy:.1f}% right"
    axes.set(xlabel="given tag", ylabel="gold tag, commonest first", title=title)
    figure.colorbar(image, label="% of the gold tag's words", shrink=0.6, format="%g")
    figure.savefig(path, dpi=100)
