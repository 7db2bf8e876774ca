"""From words as spoken to words as written: punctuation, numerals, script and tags."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import accumulate, pairwise

from asrhmm.recognize.model import Model
from asrhmm.recognize.punctuation import Punctuator
from asrhmm.recognize.results import Alternative, Numeral, Result, Word
from asrhmm.text.numerals import write_numerals


class PostProcessor:
    """For one stream. The options are `Recognizer.stream`'s; a grammar turns `punctuates` off."""

    def __init__(
        self,
        model: Model,
        *,
        verbatim: bool,
        punctuates: bool = True,
        traditional: bool = False,
        tags: bool = False,
    ) -> None:
        self._model, self._verbatim = model, verbatim
        self._traditional, self._tags = traditional, tags
        self._punctuator = Punctuator(model) if punctuates and not verbatim else None

    def partial(self, words: tuple[Word, ...]) -> tuple[Word, ...]:
        """`words` with numerals and in the chosen script, but with no marks or tags yet."""
        return self._in_script(self._with_numerals(_spaced(words)))

    def final(self, heard: Result, *, is_pause: bool, is_last: bool) -> Result:
        """An utterance and its alternatives as written. The flags are as for `Punctuator`."""

        def written(words: tuple[Word, ...], punctuator: Punctuator | None) -> tuple[Word, ...]:
            if punctuator and words:
                words = punctuator.punctuate(words, is_pause=is_pause, is_last=is_last)
            else:
                words = tuple(replace(word, mark="") if word.mark else word for word in words)
            return self._in_script(self._tagged(self._with_numerals(_spaced(words))))

        alternatives = []
        for other in heard.alternatives:
            words = written(other.words, copy(self._punctuator))
            text = "".join(word.text + word.mark for word in words)
            alternatives.append(Alternative(text, other.confidence, words))
        words = written(heard.words, self._punctuator)
        return replace(heard, words=words, alternatives=tuple(alternatives))

    def _with_numerals(self, words: tuple[Word, ...]) -> tuple[Word, ...]:
        return words if self._verbatim else tuple(_numerals(words))

    def _tagged(self, words: tuple[Word, ...]) -> tuple[Word, ...]:
        if not self._tags:
            return words
        analyzer = self._model.analyzer
        tokens = [token for word in words for token in (word.text, word.mark) if token]
        entities = analyzer.entity_types(tokens) if analyzer.has_entities else [None] * len(tokens)
        labels = list(zip(analyzer.tag_words(tokens), entities, strict=True))
        positions = accumulate((1 + bool(word.mark) for word in words), initial=0)
        return tuple(
            replace(word, tag=labels[position][0], entity=labels[position][1])
            for word, position in zip(words, positions, strict=False)
        )

    def _in_script(self, words: tuple[Word, ...]) -> tuple[Word, ...]:
        """Converted as a whole, since 后 and 发 depend on their neighbours."""
        if not self._traditional:
            return words
        text = self._model.analyzer.traditional("".join(word.text + word.mark for word in words))
        starts = accumulate((len(word.text + word.mark) for word in words), initial=0)
        return tuple(
            replace(word, text=text[start : start + len(word.text)])
            for word, start in zip(words, starts, strict=False)
        )


def _spaced(words: tuple[Word, ...]) -> tuple[Word, ...]:
    """With a space for the mark between two English words. Single letters spell one word."""
    spaced = list(words)
    for index, (word, after) in enumerate(pairwise(words)):
        edge = word.text[-1:] + after.text[:1]
        if edge.isascii() and edge.isalpha() and len(word.text + after.text) > 2:
            spaced[index] = replace(word, mark=word.mark or " ")
    return tuple(spaced)


def _numerals(words: Sequence[Word]) -> Iterator[Word]:
    """The marks go along, since 五、六千 is not read as 五 and then 六千."""
    texts = [text for word in words for text in (word.text, word.mark) if text]
    written, start = iter(write_numerals(texts)), 0
    for text, count in written:
        first, *_ = parts = words[start : start + count]
        start += count
        if parts[-1].mark:
            next(written)
        if text == first.text and count == 1:
            yield first
        else:
            confidence = min(part.confidence for part in parts)
            spoken = "".join(part.text for part in parts)
            yield Numeral(
                text, first.start, parts[-1].end, confidence, parts[-1].mark, spoken=spoken
            )
