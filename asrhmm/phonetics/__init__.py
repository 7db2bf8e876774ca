"""How words are said: phones, pinyin, the pronunciation lexicon, and English loans."""
