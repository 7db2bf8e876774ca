"""How words are said."""
