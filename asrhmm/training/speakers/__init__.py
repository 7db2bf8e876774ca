"""Building the speaker model from two published networks and a corpus of voices."""
