"""Whether what a stream has heard is mostly Mandarin."""

NOTICE = "most of it does not sound like Mandarin, so the text is unreliable"
_FEWEST = 15  # syllables; fewer say too little


class LanguageTally:
    """The mean of a score over the syllables heard, which is below `least` for other languages."""

    def __init__(self, least: float) -> None:
        self._least, self._syllables, self._total = least, 0, 0.0

    def add(self, score: float, syllables: int) -> None:
        """Count so many syllables with this score."""
        self._syllables += syllables
        self._total += score * syllables

    @property
    def notices(self) -> tuple[str, ...]:
        """NOTICE, if it applies."""
        is_foreign = self._syllables >= _FEWEST and self._total < self._least * self._syllables
        return (NOTICE,) * is_foreign
