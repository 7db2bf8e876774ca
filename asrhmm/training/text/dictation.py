"""What people say to a recogniser and seldom write: digit strings, times, letters and requests.

The patterns are model-written. In one, {name} is a random filler and (a|b) a random choice.
"""

import random
import re
import string
from collections.abc import Callable

from asrhmm.text.normalize.spoken import spell_digits, spell_number

# A pattern's weight, then the pattern.
_PATTERNS = """
20 {digits}
8 (我的|他的|你的|)(电话|手机号|电话号码|手机号码|号码)是{phone}
4 (请拨打|拨打|打电话给|呼叫|){phone}
5 (验证码|密码|订单号|卡号|尾号|房间号|编号|工号|学号|邮编|快递单号|分机号)(是|){digits}
5 (一共|总共|大约|还有|只要|){number}(块|块钱|元|个|人|米|公里|克|页|次|)
2 {number}(加|减|乘以|除以){number}等于(多少|几)？
2 {small}点{digit}(度|米|公斤|万|)
5 (现在是|我们约在|会议改到|){day}{time}
3 (帮我|给我|请|)(定|设|设置)一个{day}{time}的(闹钟|提醒)
2 {day}{time}(叫我起床|提醒我开会|提醒我吃药|见|出发|开会)
3 (今天是|生日是|){year}年{month}月{date}(日|号)
3 (我选|选|答案是|选项|按|方案|维生素){letter}
2 {letter}(区|座|组|班|栋|号口|出口|级|型)
4 {letters}
2 (航班号是|车牌号是|型号是|){letters}{digits}
3 (请|帮我|麻烦你|)(打开|关闭|关掉|关上){device}
2 (请|帮我|)把{device}(打开|关掉|关了|关上)(吧|)
2 把(音量|声音|亮度|温度)调(大|小|高|低)(一点|一些|)
1 把(音量|亮度)调到百分之{small}
2 (帮我|给我|)(换|放|播放|来|再来)一首(歌|音乐|别的歌|轻音乐|老歌)(吧|)
1 (播放|切换到|)(下一首|上一首|下一集|上一集)
1 (暂停|继续|停止|开始)(播放|录音|导航|)
2 {day}(的天气怎么样|天气怎么样|会下雨吗|多少度|冷不冷|有什么安排)？
2 (导航到|带我去|我想去|我要去)(最近的|附近的|){place}
1 (请问|)(去|到){place}怎么走？
2 (喂，|)(您好|你好|大家好|早上好|晚上好)
2 (您好|你好)，(请问有什么可以帮您|请问您贵姓|请问您是哪位|能听到我说话吗|请问您找谁)？
1 (好的，|)(谢谢您|谢谢你|麻烦您了|请您稍等|请再说一遍|再见)
"""
_CHOICES = {
    "day": "今天|明天|后天|今天|明天|周一|周二|周三|周四|周五|周六|周日|下周一|星期天",
    "device": "灯|空调|电视|窗帘|风扇|客厅的灯|卧室的灯|厨房的灯|台灯|加湿器|热水器|蓝牙|窗户",
    "place": "机场|火车站|地铁站|医院|超市|加油站|停车场|银行|公司|学校|药店",
}


def dictation_sentences(count: int) -> list[str]:
    """`count` sentences, the same on every call."""
    generator = random.Random(0)
    choose, between = generator.choice, generator.randint

    def digits(prefix: str, length: int) -> str:
        spelled = spell_digits(prefix + "".join(generator.choices(string.digits, k=length)))
        return spelled.replace("一", choose("一幺"))

    def time() -> str:
        hour, minute = between(1, 12), between(1, 59)
        minutes = "零" * (minute < 10) + spell_number(str(minute)) + choose(["分", "分", ""])
        return (
            choose(["", "早上", "上午", "下午", "晚上"])
            + ("两" if hour == 2 else spell_number(str(hour)))
            + choose(["点", "点半", "点整", "点一刻", "点" + minutes, "点" + minutes])
        )

    fillers: dict[str, Callable[[], str]] = {
        "digit": lambda: spell_digits(choose(string.digits)),
        "digits": lambda: digits("", between(3, 10)),
        "phone": lambda: digits("1" + choose("3578"), 9),
        "number": lambda: spell_number(str(int(10 ** generator.uniform(0.5, 5)))),
        "small": lambda: spell_number(str(between(1, 99))),
        "year": lambda: spell_digits(str(between(1950, 2040))),
        "month": lambda: spell_number(str(between(1, 12))),
        "date": lambda: spell_number(str(between(1, 31))),
        "time": time,
        "letter": lambda: choose("ABCD" * 6 + string.ascii_uppercase),
        "letters": lambda: "".join(generator.choices(string.ascii_uppercase, k=between(1, 4))),
    }

    def fill(match: re.Match[str]) -> str:
        if match[1] in fillers:
            return fillers[match[1]]()
        return choose(_CHOICES.get(match[1], match[2]).split("|"))

    weights, patterns = zip(*map(str.split, _PATTERNS.strip().splitlines()), strict=True)
    chosen = generator.choices(patterns, list(map(int, weights)), k=count)
    return [re.sub(r"\{(\w+)\}|\((.*?)\)", fill, pattern) for pattern in chosen]
