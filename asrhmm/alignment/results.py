"""What alignment returns. Times are seconds from the start of the recording."""

from dataclasses import dataclass

from asrhmm.alignment.subtitles import Subtitles
from asrhmm.recognize.results import Result, Transcript, Word


@dataclass(frozen=True)
class AlignedWord(Word):
    """A word as written. `before + text + mark`, joined over all the words, is the whole text.

    `before` is a speaker's name or a note that opens the word's sentence and was not spoken.
    The confidence is 0 for a word that was not spoken, and otherwise its characters' mean.
    """

    before: str = ""


@dataclass(frozen=True)
class Character(Word):
    """A character as spoken, or a whole foreign word.

    `score` grades its pronunciation from 0 to 1, and is also its confidence. `pinyin` is what the
    text asks for and `heard` what was said, such as "mai3" and "mai4"; that is empty if nothing
    like it was said. A foreign word, and a character that was not spoken, have no score.

    >>> text = "今天天气恨好，我们一起去公园散步吧。"
    >>> wrong = asrhmm.align(asrhmm.Recognizer(), "audio_samples/weather.wav", text).characters[4]
    >>> wrong.text, wrong.pinyin, wrong.heard, wrong.flagged
    ('恨', 'hen4', 'hen3', True)
    """

    score: float | None = None
    pinyin: str = ""
    heard: str = ""
    flagged: bool = False  # whether the score is below the pass mark


@dataclass(frozen=True)
class Disagreement:
    """Between `start` and `end`, the text has `text` and the audio has `heard`.

    Both are in characters as spoken, and either may be empty.

    >>> alignment = asrhmm.align(asrhmm.Recognizer(), "audio_samples/hello.wav", "你好美丽的世界")
    >>> [(place.text, place.heard) for place in alignment.disagreements]
    [('美丽的', '')]
    """

    start: float
    end: float
    text: str
    heard: str


def written(words: tuple[Word, ...]) -> str:
    """The text that aligned `words` came from, exactly."""
    return "".join(getattr(word, "before", "") + word.text + word.mark for word in words)


@dataclass(frozen=True)
class AlignedSentence(Result):
    """A sentence or a line of the text, or a cue of subtitles."""

    @property
    def text(self) -> str:
        """Without the white space around it."""
        return written(self.words).strip()


@dataclass(frozen=True)
class AlignedTranscript(Transcript):
    """A transcript whose segments are `AlignedSentence`s of `AlignedWord`s."""

    @property
    def text(self) -> str:
        """The text that was aligned, exactly."""
        return written(self.words)


@dataclass(frozen=True)
class Alignment:
    """A text in time. Words that were not spoken share the time where they should have been.

    Args:
        transcript: The text as written, with a sentence or a cue a segment.
        characters: As spoken. Each has a `score`, its `pinyin`, what was `heard`, and whether it
            is `flagged`.
        phones: Only where the model's phones have a length, as classic's do.
        disagreements: Each has a `start`, an `end`, the `text` and what was `heard`.
        subtitles: If the text was subtitles, `str` of this gives them retimed.

    >>> alignment = asrhmm.align(asrhmm.Recognizer(), "audio_samples/hello.wav", "你好，世界！")
    >>> alignment.transcript.text, len(alignment.characters), alignment.disagreements
    ('你好，世界！', 4, ())
    """

    transcript: Transcript
    characters: tuple[Character, ...]
    phones: tuple[Word, ...]
    disagreements: tuple[Disagreement, ...]
    subtitles: Subtitles | None = None
