"""Ways to say a text, against ideal costs for what was said."""

import pytest

from asrhmm.alignment.network import ScriptHmm
from asrhmm.alignment.script import read_aloud


def path_through(hybrid, costs, text):
    words = read_aloud(hybrid.model, text).words
    network = ScriptHmm(hybrid.model.acoustic.topology, 1.0, words)
    path = network.best_path(costs)
    arcs = dict.fromkeys(path.arcs[path.arcs >= 0].tolist())
    return [network.arcs[arc].syllable.text for arc in arcs], path.costs.sum()


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("200元", "两百元"),
        ("200元", "二百元"),
        ("200元", "两百块钱"),
        ("5元/斤", "五块一斤"),
        ("3日", "三号"),
        ("3²", "三的平方"),
        ("2π", "二派"),
        ("第Ⅲ章", "第三章"),
        ("3:30", "三点半"),
        ("3:30", "三点三十分"),
        ("2:15", "两点一刻"),
        ("8:00", "八点"),
        ("3:1", "三比一"),
        ("802", "八零二"),
        ("802", "八百零二"),
        ("110", "幺幺零"),
        ("90后", "九零后"),
        ("25,000", "两万五"),
        ("1+2=3", "一加二等于三"),
        ("5 - 3 = 2", "五减三等于二"),
        ("60km/h", "六十公里每小时"),
        ("60 km/h", "每小时六十千米"),
        ("10-20%", "百分之十到二十"),
        ("100%", "百分百"),
        ("-5℃", "零下五度"),
        ("3.5元", "三块五"),
        ("$20", "二十美元"),
        ("1.75米", "一米七五"),
        ("3/4", "四分之三"),
        ("010-12345678", "零幺零幺二三四五六七八"),
        ("192.168.1.1", "幺九二点幺六八点幺点幺"),
        ("互联网+", "互联网加"),
        ("互联网+", "互联网"),
    ],
)
def test_figures_and_signs_may_be_said_in_any_usual_way(hybrid, ideal_costs, written, spoken):
    costs = ideal_costs(" ".join(hybrid.model.analyzer.pinyin(spoken, "numbers")), 10)
    assert path_through(hybrid, costs, written) == (list(spoken), 0)


def test_another_number_does_not_fit(hybrid, ideal_costs):
    assert path_through(hybrid, ideal_costs("ba1 ling2 san1", 10), "802")[1] >= 20


def test_english_is_said_as_words_and_capitals_as_letters(hybrid, ideal_costs):
    said, cost = path_through(
        hybrid, ideal_costs("gu3 de5 mao1 ning2 ei1 ai4", 10), "Good morning AI"
    )
    assert ([text for text in said if text], cost) == (["Good", "morning", "AI"], 0)
