"""The words around numerals, for the grammar and for the tests of ambiguity. Model-written.

Each list is a string of words parted by spaces.
"""

NUMERALS = "零一二两三四五六七八九十百千万亿幺"  # characters

CURRENCIES = "元 块钱 美元 美金 欧元 日元 英镑 港元 港币 毛钱 分钱"
MEASURES = (
    "公里 米 厘米 毫米 公分 海里 英里 英寸 平方米 平方公里 平米 立方米 公顷 公斤 斤 克 毫克 吨 "
    "毫升 摄氏度 分钟 秒 秒钟 毫秒 小时 岁 周岁 个百分点 伏 赫兹 分贝"
)
# Even a single digit is written in figures before these, but not before a counter: 5公里, 五个.
UNITS = f"{CURRENCIES} {MEASURES}"
KILO_UNITS = "千米 千克 千瓦 千卡"
COUNTERS = "个 年 天 次 人 名 位 岁 度 块 倍 号 日 点 楼 层 年代 世纪"
# What a decimal may measure, besides UNITS. None of these follows a time of day.
DECIMAL_UNITS = (
    "万 亿 块 毛 倍 度 级 折 寸 升 亩 瓦 平方 立方 版 千米 千克 千瓦 千卡 个小时 个月 个点 "
    "个亿 个百分 天 年 周 摄氏 兆"
)
# Goods are priced by these more often than they are counted past twenty.
PRICED_BY = "斤 公斤 克 两 晚 夜 碗 杯 瓶 罐 盒 包 袋 桶 份 盘 串 双 平 客 扎 打"
CLASSIFIERS = (
    f"{PRICED_BY} 个 年 月 周 天 日 次 人 名 位 件 张 套 本 只 条 支 根 台 部 辆 间 节 课 堂 场 趟 "
    "箱 桌 棵 颗 粒 头 匹 把 对 副 幅 片 枚 束 朵 盆 篇 页 集 期 局 轮 圈 班 户 家 所 座 项 种 首 "
    "亩 米 吨 升 度 小时 分钟 公里 立方 学期 星期 礼拜 季度 疗程 针 单 股 票 车 顿 餐 宿"
)
PERIODS = "凌晨 清晨 早上 早晨 上午 中午 下午 傍晚 晚上 晚间 夜里 半夜 今晚 明晚 昨晚 今早 明早"
OPERATORS = "加 加上 减 减去 乘 乘以 乘上 除 除以"
PROVINCES = "京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼"  # on number plates

# Sayings and names that the rules would take for numbers.
PHRASES = (
    "七七八八 三三两两 三六九等 九九八十一 三七二十一 一五一十 一点一点 一点一滴 三点一线 "
    "两点一线 一块一块 一分一秒 一分钱 一元一次 一元二次 二元一次 半斤八两 十万八千里 十万火急 "
    "十万个为什么 不怕一万 一千零一夜 三十而立 四十不惑 五十步笑百步 三十六计 三百六十行 七十二变 "
    "十八般 十八罗汉 十二生肖 十二星座 二十四节气 二十四史 十三陵 十二指肠 十四行诗 双十一 双十二 "
    "十一假期 十一长假 十一黄金周 十一期间 十一国庆 九一八 一二九运动 二二八 一二三产业 大年三十 "
    "年三十 大一号 小一号 一斤 三下五除二 十八变 十八层地狱 十八弯 十八代 十八辈 十八摸 十八掌 "
    "十八铜人 十八相送 十八拍 七十二行 七十二般 二十四孝 二十四桥 二十八宿 二十八星宿 十二金钗 "
    "十二钗 十二时辰 十二道金牌 十二怒汉 十二万分 十二分的 一百零八将 一百单八将 十三香 十三太保 "
    "十三姨 十三幺 十三经 十三钗 十三行 十六国 十六州 四十大盗 四十二章经 三十六策 三十六着 "
    "五十知天命 五十而知天命 六十耳顺 六十而耳顺 七十古来稀 三百首 三千丈 三千尺 三千烦恼丝 "
    "弱水三千 佳丽三千 八千里路 无银三百两 八百里加急 八百里秦川 八百辈子 十万大山 十万雪花银 "
    "十万雄兵 百万雄师 一百个放心 一百二十个放心 一万个放心 三十晚上 三十夜 山本五十六 伊丹十三 "
    "十一郎 十三郎 一加手机 一块两块 十五个吊桶 三百六十五行 三六九 一四七 二五八 一二一 "
    "一二三木头人 三十而已 一推六二五 三分钟热度 三千大千世界 上下五千年 五百年前是一家 五十大板 "
    "六十四卦 十二地支 十天干 十二经 十二平均律 台上一分钟 说一千 道一万 活到九十九 三十年河东"
)
