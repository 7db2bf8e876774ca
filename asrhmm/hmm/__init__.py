"""Hidden Markov model maths, free of speech and text.

`HMM` is the textbook model. `trellis` has its algorithms for any emission scores, and `lattice`
has them for the higher-order models of `ngram`.
"""

from asrhmm.hmm.discrete import HMM, Counts

__all__ = ["HMM", "Counts"]
