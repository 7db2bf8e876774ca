"""The bundled model's analyzer, whose methods are `asrhmm.segment`, `asrhmm.tag` and the rest."""

from asrhmm.text.analyzer import TextAnalyzer

analyzer = TextAnalyzer()

add_word = analyzer.add_word
entities = analyzer.entities
from_pinyin = analyzer.from_pinyin
load_words = analyzer.load_words
log_likelihood = analyzer.log_likelihood
perplexity = analyzer.perplexity
pinyin = analyzer.pinyin
posteriors = analyzer.posteriors
remove_word = analyzer.remove_word
segment = analyzer.segment
segmentations = analyzer.segmentations
tag = analyzer.tag
tokenize = analyzer.tokenize
traditional = analyzer.traditional
