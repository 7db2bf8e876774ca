"""The character HMM and what it does: segmentation, tags, entities, pinyin and numerals."""
