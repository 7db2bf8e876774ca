"""The names of the smoothing methods, apart from their code so that --help loads no numba."""

from enum import StrEnum


class Smoothing(StrEnum):
    """How probability is kept for n-grams that the text lacks."""

    ADD_ONE = "add-one"
    GOOD_TURING = "good-turing"  # Good-Turing discounts, interpolated with the order below
    BACK_OFF = "back-off"  # Katz: the same discounts, the order below for unseen n-grams only
    KNESER_NEY = "kneser-ney"  # interpolated and modified (Chen and Goodman)
