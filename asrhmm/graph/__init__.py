"""H, C, L and G, and their stored form. The only package that imports pynini."""
