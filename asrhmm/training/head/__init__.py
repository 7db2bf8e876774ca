"""Training the head on a frozen Whisper: encode once, cache, and learn from the cache."""
