import jiwer
import numpy as np
import pytest

from asrhmm.evaluation.cer import ErrorCounts, count_errors, normalise, score


@pytest.mark.parametrize(
    "text, expected",
    [
        ("語音，識別！", "语音识别"),
        ("2027年1月2日涨了3.5%", "二零二七年一月二日涨了百分之三点五"),
        ("二〇二七年", "二零二七年"),
        ("选 ｂ《１２》", "选B十二"),
    ],
)
def test_normalisation(text, expected):
    assert normalise(text) == expected


def test_an_english_word_counts_once():
    assert count_errors("打开 Shadow Rocket 吧", "打开shadow火箭吧") == ErrorCounts(
        1, 0, 1, 5, 1, 1
    )


def test_raw_counts():
    assert count_errors("今天天气很好。", "今天气真好啊") == ErrorCounts(1, 1, 1, 6, 1, 1)


def test_counts_pool_as_jiwer_pools_them():
    random = np.random.default_rng(0)
    references, hypotheses = (
        ["".join(random.choice(list("天地人"), random.integers(1, 12))) for _ in range(50)]
        for _ in range(2)
    )
    assert score(references, hypotheses).cer == pytest.approx(
        100 * jiwer.cer(references, hypotheses)
    )
