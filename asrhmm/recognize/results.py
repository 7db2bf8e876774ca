"""What recognition returns. Times are seconds from the start of the stream."""

from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Word:
    """A word, without punctuation; `mark` is the punctuation that follows it."""

    text: str
    start: float
    end: float
    confidence: float = 1.0
    mark: str = ""
    tag: str | None = None  # part of speech, with tags=True
    entity: str | None = None  # PER, LOC or ORG, with tags=True


@dataclass(frozen=True)
class Numeral(Word):
    """A word that was put into figures."""

    spoken: str = ""


@dataclass(frozen=True)
class Alternative:
    """One of an utterance's n best hypotheses; `confidence` is its share of the probability."""

    text: str
    confidence: float
    words: tuple[Word, ...] = ()


@dataclass(frozen=True)
class Result:
    """One utterance. A partial result is replaced by the next result; a final one stands."""

    words: tuple[Word, ...]
    is_final: bool
    start: float
    end: float
    alternatives: tuple[Alternative, ...] = ()  # best first, with alternatives=N
    slots: dict[str, str] = field(default_factory=dict)  # a grammar's tags
    speaker: str | None = None  # a voice's name or "1", "2" and so on, with speakers=

    @property
    def text(self) -> str:
        """The words with their punctuation."""
        return "".join(word.text + word.mark for word in self.words)

    @property
    def confidence(self) -> float:
        """The mean of the words' confidences."""
        return sum(word.confidence for word in self.words) / max(len(self.words), 1)


def result(words: tuple[Word, ...], *, is_final: bool = True) -> Result:
    """The result that spans `words`."""
    start, end = (words[0].start, words[-1].end) if words else (0.0, 0.0)
    return Result(words, is_final, start, end)


@dataclass(frozen=True)
class Transcript:
    """A whole recording: its final results, in order.

    `warning` says how the recording is damaged, if it is: some speech may then be missing.
    `notices` are remarks that are no fault, such as that the file has other sound tracks.
    """

    segments: tuple[Result, ...]
    duration: float
    warning: str | None = None
    notices: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """The segments' texts, joined."""
        return "".join(segment.text for segment in self.segments)

    @property
    def words(self) -> tuple[Word, ...]:
        """The words of all segments."""
        return tuple(word for segment in self.segments for word in segment.words)

    def with_remarks(self, warning: str | None, notices: tuple[str, ...]) -> "Transcript":
        """A copy with the `warning` and the `notices` of the file that was read."""
        return replace(self, warning=warning or self.warning, notices=notices + self.notices)
