from asrhmm.recognize.postprocessing import PostProcessor
from asrhmm.recognize.results import Word


def written(model, *words, **options):
    heard = tuple(Word(text, n, n + 1, mark=mark) for n, (text, mark) in enumerate(words))
    return PostProcessor(model, verbatim=False, punctuates=False, **options).partial(heard)


def test_numerals_see_marks_but_never_span_them():
    words = written(
        None, ("五", "、"), ("六千", "，"), ("MySQL", " "), ("三百", ""), ("五十", "。")
    )
    assert [(w.text, w.mark, w.start, w.end) for w in words] == [
        ("五", "、", 0, 1),
        ("六千", "，", 1, 2),
        ("MySQL", " ", 2, 3),
        ("350", "。", 3, 5),
    ]


def test_traditional_characters_keep_the_words(hybrid):
    heard = ("美国", ""), ("历史", "，"), ("MySQL", " "), ("头发", "。")
    words = written(hybrid.model, *heard, traditional=True)
    assert [word.text for word in words] == ["美國", "歷史", "MySQL", "頭髮"]
