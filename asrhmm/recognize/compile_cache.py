"""Users' word lists and grammars, compiled once however many streams ask for them.

Files are read each time and compared by content, so an edit takes effect at the next stream.
"""

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from asrhmm.grammar.grammar import GrammarSource, read_grammar
from asrhmm.recognize.grammar_graphs import GrammarGraph, cached_grammar_graph, grammar_graph
from asrhmm.recognize.hotwords import Hotwords, compile_hotwords
from asrhmm.recognize.model import Model
from asrhmm.text.user_words import Words, read_user_words

_KEPT = 8


class CompileCache:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._words = lru_cache(_KEPT)(self._compile_words)
        self._grammars = lru_cache(_KEPT)(self._compile_grammar)

    def words(self, words: Words | None) -> Hotwords:
        if words is None:
            return Hotwords()
        if isinstance(words, str | os.PathLike):
            return self._words(Path(words), _content(Path(words)))
        return self._words(tuple(words), None)

    def grammar(self, source: GrammarSource) -> GrammarGraph:
        if isinstance(source, str | os.PathLike):
            return self._grammars(os.fspath(source), read_grammar(source).fingerprint)
        return self._grammars(tuple(source) if isinstance(source, Iterable) else source, None)

    def _compile_words(self, words: Words, _content: bytes | None) -> Hotwords:
        return compile_hotwords(self._model, read_user_words(words))

    def _compile_grammar(self, source: GrammarSource, fingerprint: str | None) -> GrammarGraph:
        """Phrases given directly may be a server's clients', so they never reach the disk."""
        compiled = cached_grammar_graph if fingerprint else grammar_graph
        return compiled(self._model, read_grammar(source))


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None
