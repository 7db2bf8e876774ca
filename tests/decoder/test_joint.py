"""The joint search, with a scripted decoder and ideal acoustic costs."""

import numpy as np
import pytest

from asrhmm import storage
from asrhmm.decoder.joint.search import JointSearch
from asrhmm.recognize.tuning import Tuning

PIECES = [
    *(bytes([byte]) for byte in range(256)),
    *(text.encode() for text in [*"我们明天见他她说好用涨了年。", "20", "27", "My", "SQL", " is"]),
]


class Scripted:
    """Believes firmly in one text, a piece at a time, and in nothing after it has left that."""

    pieces, end_token, longest = PIECES, len(PIECES), 80

    def __init__(self, script):
        pieces = (p if isinstance(p, bytes) else p.encode() for p in script)
        self._script = (*map(PIECES.index, pieces), self.end_token)

    def prompt(self, context):
        return []

    def mandarin(self, tree):
        return 1.0

    def tree(self, encoded):
        return self

    def start(self, prompt):
        return (), self._following(())

    def extend(self, nodes, tokens):
        nodes = [(*node, token) for node, token in zip(nodes, tokens, strict=True)]
        return nodes, np.array([self._following(node) for node in nodes])

    def _following(self, node):
        row = np.full(self.end_token + 1, -5, np.float32)
        if node == self._script[: len(node)]:
            row[self._script[len(node)]] = -0.01
        return row


@pytest.fixture(scope="module")
def search(hybrid, ideal_costs):
    weights = Tuning.load(storage.BUNDLED / "large/tuning").search.joint
    return lambda script, pinyin: JointSearch(Scripted(script), hybrid.model.text, weights)(
        None, ideal_costs(pinyin, 25), ()
    )


@pytest.mark.parametrize(
    ("script", "pinyin", "expected"),
    [
        ("她说好", "ta1 shuo1 hao3", "她说好"),  # the decoder settles homophones
        ("他说好", "ta1 shuo1 hao3", "他说好"),
        ("明天见" * 8, "ming2 tian1 jian4", "明天见"),  # it cannot loop
        ("他说", "ta1 shuo1 wo3 men5 ming2 tian1 jian4", "他说我们明天见"),  # or skip a clause
        ("我们明天见", "", ""),  # or write on silence
        ("他说,好。", "ta1 shuo1 hao3", "他说,好。"),
        ([*(bytes([b]) for b in "昊".encode()), "天"], "hao4 tian1", "昊天"),
        (["20", "27", "年"], "er4 ling2 er4 qi1 nian2", "二零二七年"),
        (["20", "27"], "liang3 qian1 ling2 er4 shi2 qi1", "两千零二十七"),
        ([*"涨了3.5%"], "zhang3 le5 bai3 fen1 zhi1 san1 dian3 wu3", "涨了百分之三点五%"),
        ([*"我们用", "My", "SQL"], "wo3 men5 yong4 mai3 sei1 kou4", "我们用MySQL"),
    ],
)
def test_the_decoder_proposes_and_the_sounds_decide(search, script, pinyin, expected):
    assert "".join(unit.text for unit in search(script, pinyin).units) == expected


def test_each_character_has_its_frames(search):
    units = search([*"说,", "20"], "shuo1 er4 shi2").units
    spans = [(unit.text, unit.start, unit.end) for unit in units if unit.end > unit.start]
    assert spans == [("说", 2, 6), ("二", 12, 16), ("十", 22, 26)]


def test_a_text_too_long_for_the_decoder_is_given_up(search):
    assert search("明天见", "ming2 tian1 jian4 " * 30) is None
