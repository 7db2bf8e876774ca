"""N-gram language models: smoothing, pruning, the stored automaton, and ARPA files."""
