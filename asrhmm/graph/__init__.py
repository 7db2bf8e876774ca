"""Lexicon, language model and grammars to WFSTs. The only package that imports pynini."""
