"""Hidden Markov model maths, free of speech and text."""
