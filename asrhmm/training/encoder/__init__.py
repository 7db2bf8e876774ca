"""Training and export of the hybrid model's encoder. Needs the `train` extra."""
