"""The names of the tagging methods, apart from their code so that --help loads no numba."""

from enum import StrEnum


class Method(StrEnum):
    """How tags and entities are scored. Functions also take the plain strings."""

    HMM = "hmm"  # the generative levels alone
    CRF = "crf"  # those, plus discriminative weights
