import math
import random
import re
from pathlib import Path

import pytest

from asrhmm.errors import InputError
from asrhmm.grammar import acceptor
from asrhmm.grammar.grammar import read_grammar
from asrhmm.grammar.slots import FIRST_MARKER, interpret
from asrhmm.text.normalize.spoken import spell_number

pytest.importorskip("pynini")


def best_path(grammar, spoken):
    """The cost and labels of the cheapest path that says `spoken`, or None."""
    fst, paths = grammar.fst, []

    def walk(state, rest, cost, labels):
        if not rest and float(fst.final(state)) < math.inf:
            paths.append((cost + float(fst.final(state)), labels))
        for arc in fst.arcs(state):
            assert arc.ilabel
            silent = arc.ilabel >= FIRST_MARKER
            if silent or rest[:1] == chr(arc.ilabel):
                remaining = rest if silent else rest[1:]
                walk(arc.nextstate, remaining, cost + float(arc.weight), [*labels, arc.ilabel])

    walk(fst.start(), spoken, 0.0, [])
    return min(paths, key=lambda path: (path[0], -len(path[1])), default=None)


def match(grammar, spoken, **options):
    return interpret(best_path(grammar, spoken)[1], grammar.markers, **options)


def check(grammar, accepted, rejected):
    assert [s for s in accepted.split() if not best_path(grammar, s)] == []
    assert [s for s in rejected.split() if best_path(grammar, s)] == []


@pytest.fixture
def jsgf(tmp_path):
    def read(rules, name="main"):
        path = tmp_path / f"{name.replace('.', '/')}.jsgf"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#JSGF V1.0 UTF-8 zh; grammar {name};\n{rules}", "utf-8")
        return read_grammar(path)

    return read


@pytest.mark.parametrize(
    ("rules", "accepted", "rejected"),
    [
        ("public <a> = 开 灯 | 关 门;", "开灯 关门", "开门 开 开灯关门"),
        ("public <a> = [请] (开 | 关) 灯;", "请开灯 关灯", "请灯 请请开灯"),
        ("public <a> = 好+ 吧* | 不;", "好 好好吧吧 不", "吧 好不 不吧 好吧好"),
        ("public <a> = <b> 和 <b>; <b> = 猫 | 狗;", "猫和狗 狗和狗", "猫 猫和狗和猫"),
        ("public <a> = 猫 [和 <a>]; public <b> = 狗;", "猫 猫和猫和猫 狗", "猫和 猫和狗"),
        ("public <a> = 左 <b>; <b> = 右 [<a>];", "左右 左右左右", "左右左"),
        ("public <a> = 上 <NULL> 楼 | 下 <VOID>;", "上楼", "下 上"),
        ("public <a> = ([好])* 的;", "的 好好的", "好"),
        ('/* | */ public <a> = "开 灯!" // 关\n | /** x */ 開門;', "开灯 开门", "关"),
        ("public ＜a＞＝（开｜关）灯，好吗？；", "开灯好吗", "开"),
        ("public <a> = /3/ 是 | /0/ 否;", "是", "否"),
        ("public <a> = 选 (a | B);", "选A 选B", "选C"),
        ("public <a> = 2 个 | 26度 | 50%;", "两个 二个 二十六度 百分之五十", "二十五度 五十"),
        ("public <a> = 110 | 2500;", "幺幺零 一一零 一百一十 两千五 二千五百", "一零"),
        ("public <a> = 7:30 | 3.5;", "七点半 七点三十 七点三十分 三点五", "七三零 三五"),
    ],
)
def test_rules(jsgf, rules, accepted, rejected):
    check(jsgf(rules), accepted, rejected)


def test_weights_are_relative_to_the_heaviest(jsgf):
    grammar = jsgf("public <a> = (/10/ 是 | /2.5f/ 否) (/1/ 的 | /0.5/ <NULL>);")
    costs = [best_path(grammar, spoken)[0] for spoken in ("是的", "否的", "否")]
    assert costs == pytest.approx([0, math.log(4), math.log(8)])


def test_words_and_slots(jsgf):
    grammar = jsgf(
        "public <a> = [请] {polite} 调 {action = set} (卧室 {room} | 客厅 {room})+"
        " (26 {n} 度 | 三 十 {n=30} | 五 {n}) {all};"
    )
    found = match(grammar, "调卧室客厅二十六度")
    assert found.words == [("调", 1), ("卧室", 2), ("客厅", 2), ("26", 3), ("度", 1)]
    assert found.slots == {"action": "set", "room": "卧室,客厅", "n": "26", "all": "26度"}
    assert match(grammar, "调卧室二十六度", verbatim=True).slots["n"] == "二十六"
    assert match(grammar, "请调卧室五").slots.items() >= {"polite": "请", "n": "5"}.items()
    beginning = best_path(grammar, "调卧室五")[1][:8]
    assert interpret(beginning, grammar.markers).words == [("调", 1), ("卧", 1)]


def test_imports(jsgf):
    rooms = "public <room> = 卧室 | <secret>; <secret> = 密室;"
    jsgf(rooms, "home.rooms")
    jsgf("public <room> = 教室; public <tool> = 笔;", "school")
    main = "import <home.rooms.room>; import <school.*>;\n public <a> = "
    rule = main + "去 <rooms.room> | 拿 <tool> | <numbers.digit> 号;"
    before = jsgf(rule)
    check(before, "去卧室 去密室 拿笔 五号", "去教室 卧室")
    with pytest.raises(InputError, match="line 3: <room> is imported twice"):
        jsgf(main + "<room>;")
    with pytest.raises(InputError, match="no public rule <secret>"):
        jsgf("import <home.rooms.secret>;")

    assert jsgf(rule).fingerprint == before.fingerprint
    jsgf(rooms.replace("卧室", "书房"), "home.rooms")
    assert jsgf(rule).fingerprint != before.fingerprint


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("public <a> = 开\n<b> = 关;", "line 3: unexpected '='; is a ';' missing"),
        ("\npublic <a> = (开 | 关;", "line 3: unexpected ';'; is a ')' missing"),
        ("public <a> = 开 | ;", "line 2: unexpected ';'"),
        ("public <a> = 开", "line 2: unexpected end of file"),
        ("public <a> = 开 {tag;", "line 2: unexpected or unclosed '{'"),
        ("public <a> = 【请】开;", "line 2: write [ ]"),
        ("public <a> = 开丨关;", "not 丨"),
        ("public <a> = 开 # 注释\n | 关;", "line 2: write [ ], < >, | or //, not #"),
        ("public <a> = 开;\n<unused> = <b>;", "line 3: <b> is not defined"),
        ("public <a> = 开;\n<a> = 关;", "line 3: <a> is already defined"),
        ("public <a> = /2/ 开 | 关;", "line 2: weigh every"),
        ("public <a> = /-1/ 开;", "line 2: the weight /-1/"),
        ("import <missing.*>;", "line 2: no missing.jsgf"),
        ("public <a> = 开 |\n<a> 关;", "line 3: <a> refers to itself"),
        ("public <a> = 左 <b> 右; <b> = [<a>];", "line 2: <a> refers to itself"),
        ("public <a> =\n([开] {t})*;", "line 3: {t} can repeat"),
        ("public <a> = 开 | さくら;", "line 2: no Mandarin reading for 'さ'"),
        ("<a> = 开;", "no rule is marked public"),
        ("public <a> = 开 <a>;", "allows nothing"),
    ],
    ids=range(19),
)
def test_errors(jsgf, rules, message):
    with pytest.raises(InputError, match=re.escape(message)):
        _ = jsgf(rules).fst


@pytest.mark.parametrize(
    "rules",
    [
        "public <0> = <1> <1>; <40> = 好;"
        + "".join(f"<{i}> = <{i + 1}> <{i + 1}>;" for i in range(1, 40)),
        "public <a> = " + "[好] " * 500 + ";",
    ],
    ids=["doubling", "optional"],
)
def test_explosions_are_refused(jsgf, rules, monkeypatch):
    monkeypatch.setattr(acceptor, "MOST_STEPS", 20000)
    with pytest.raises(InputError, match="too large"):
        _ = jsgf(rules).fst


def test_phrase_lists(tmp_path):
    path = tmp_path / "LIST.TXT"
    path.write_bytes(
        "sep=,\r\n# 注释\r\n// 注释\r\n打开 WiFi。\r\n\r\n打开\r\n拨打110\r\n".encode("gbk")
    )
    grammar = read_grammar(path)
    check(grammar, "打开WIFI 打开 拨打幺幺零", "注释 打 SEP")
    assert match(grammar, "打开WIFI").words == [("打开", 2), ("WiFi", 4)]
    check(read_grammar(["[开] 关+", "DIGITS"]), "开关 DIGITS", "关 一")
    with pytest.raises(InputError, match="allows nothing"):
        _ = read_grammar([]).fst
    with pytest.raises(InputError, match="nor one of datetime, digits, media"):
        read_grammar("no-such-grammar")


@pytest.mark.parametrize("line", ["1. 打开灯", "打开(客厅|卧室)的灯", "打开灯\ton"])
def test_a_line_that_is_more_than_a_phrase_is_refused(tmp_path, line):
    (tmp_path / "list.txt").write_text(f"3.5度\n{line}\n", "utf-8")
    with pytest.raises(InputError, match=r"line 2: .*one phrase a line"):
        read_grammar(tmp_path / "list.txt")


def test_a_header_may_lack_its_semicolon_and_words_keep_their_signs(tmp_path):
    (tmp_path / "a.jsgf").write_text("#JSGF V1.0\npublic <a> = 好，26℃；", "utf-8")
    assert match(read_grammar(tmp_path / "a.jsgf"), "好二十六摄氏度").words == [("好，26℃", 7)]


@pytest.mark.parametrize("name", ["media", "orders.jsgf", "list.txt", Path("orders")])
def test_a_grammar_in_a_list_of_phrases_is_refused(name):
    with pytest.raises(InputError, match=f"line 2: '{name}' names a grammar"):
        read_grammar(["你好", name])


@pytest.mark.parametrize("phrase", ["打开|关闭", "public <a> = 开;"])
def test_a_rule_in_a_list_of_phrases_is_refused(phrase):
    with pytest.raises(InputError, match="one phrase a line"):
        read_grammar([phrase])


@pytest.mark.parametrize(
    ("declared", "saved", "word"),
    [
        ("Big5", "big5", "開燈"),
        ("GBK", "gbk", "谢谢"),  # also valid UTF-8
        ("GB2312", "gbk", "朱镕基"),  # not in GB2312
        ("GBK", "utf-8", "开灯"),  # also valid GBK
        ("GBK", "utf-16", "开灯"),
        ("UTF-8", "gbk", "开灯"),
        ("UTF-16", "gbk", "开灯"),
        ("ISO8859-1", "gbk", "开灯"),
        ("zh-CN", "gbk", "开灯"),
    ],
)
def test_a_headers_encoding_counts_unless_the_file_is_in_another(tmp_path, declared, saved, word):
    path = tmp_path / "a.jsgf"
    path.write_text(f"#JSGF V1.0 {declared};\npublic <a> = 好 {{{word}}};", saved)
    assert match(read_grammar(path), "好").slots == {word: "好"}


def test_imports_and_brackets_nest_to_any_depth(tmp_path, jsgf):
    for n in range(1200):
        rules = f"import <g{n + 1}.*>; public <r{n}> = <r{n + 1}>;"
        (tmp_path / f"g{n}.jsgf").write_text(rules)
    (tmp_path / "g1200.jsgf").write_text("public <r1200> = 开;", "utf-8")
    check(read_grammar(tmp_path / "g0.jsgf"), "开", "关")
    check(jsgf("public <a> = " + "(" * 2000 + "开" + ")" * 2000 + ";"), "开", "关")


def test_files_may_import_each_other(tmp_path, jsgf):
    (tmp_path / "other.jsgf").write_text("import <main.a>; public <b> = 右 [<a>];", "utf-8")
    check(jsgf("import <other.b>; public <a> = 左 <b>;"), "左右 左右左右", "左右左")


BUNDLED = {
    "digits": (
        "幺三八零零两:digits=138002 零:digits=0",
        "十 一百 三点五",
    ),
    "numbers": (
        "三百五十八:number=358 两万零五十:number=20050 十:number=10 一百五:number=150 "
        "负三点五:number=-3.5 负五:number=-5 负二十:number=-20 百分之十二:number=12% "
        "一亿零三:number=100000003 三点五万:number=3.5万 十一:number=11 一万:number=1万",
        "十十 百 三四 一百百 点五",
    ),
    "datetime": (
        "二零二七年一月二日:year=2027&month=1&day=2 明天下午三点半:days_ahead=1&period=afternoon"
        "&hour=3&minute=30 下个星期天:week=1&weekday=7 八点零五:hour=8&minute=5 "
        "十二月三十一号二十三点五十九分:month=12&day=31&hour=23&minute=59 "
        "今晚十点:days_ahead=0&period=evening&hour=10",
        "十三月 三十二号 二十五点 八点六十 星期八",
    ),
    "smart-home": (
        "打开客厅的灯:action=on&room=客厅&device=灯 "
        "把卧室的空调关掉:action=off&room=卧室&device=空调 "
        "把温度调到二十六度:action=set&property=temperature&value=26 "
        "拉上窗帘:action=close&device=窗帘 "
        "台灯调到百分之五十:action=set&device=台灯&property=brightness&value=50 "
        "开灯:action=on&device=灯 灯暗一点:action=decrease&device=灯&property=brightness "
        "厨房的灯关了吗:action=query&room=厨房&device=灯 进入睡眠模式:action=on&scene=睡眠",
        "打开 拉上空调 温度调到九十度 今天天气怎么样 亮 暗",
    ),
    "media": (
        "换一首歌:action=next 暂停播放:action=pause 声音大一点:action=louder "
        "上一首:action=previous "
        "音量调到三十:action=volume&value=30 快进两分钟:action=forward&value=2&unit=minutes",
        "打开客厅的灯 声音 快进分钟",
    ),
}


@pytest.mark.parametrize("name", BUNDLED)
def test_bundled(name):
    grammar, (accepted, rejected) = read_grammar(name), BUNDLED[name]
    for spoken, slots in (case.split(":") for case in accepted.split()):
        assert match(grammar, spoken).slots == dict(s.split("=") for s in slots.split("&")), spoken
    check(grammar, "", rejected)


def test_any_number_comes_back_in_figures():
    grammar, dice = read_grammar("numbers"), random.Random(0)
    for _ in range(200):
        figures = dice.choices("0001234567891", k=dice.randint(0, 11))
        number = str(int("".join(figures) + dice.choice("123456789")))
        assert match(grammar, spell_number(number)).slots == {"number": number}
