"""How words with several pronunciations are read, by Peking University tag. Model-written.

An entry is a word, its pinyin when no tag matches, then pinyin:tags for the exceptions. The
tag "name" is for a character inside a name that no dictionary has.
"""

_ENTRIES = """
地 di4 de5:u
得 de2 de5:u
长 chang2 zhang3:v,Vg,Ng,n,vn,k
还 hai2 huan2:v,Vg,vn
为 wei2 wei4:p
行 xing2 hang2:q,n,Ng
重 zhong4 chong2:d,Dg,q
只 zhi3 zhi1:q
种 zhong3 zhong4:v,Vg
数 shu4 shu3:v
教 jiao1 jiao4:Ng,n,j,Vg
都 dou1 du1:Ng,n,j,nr
着 zhe5 zhuo2:v,Vg
了 le5 liao3:v
干 gan4 gan1:a,ad,Ag,d,b,nr
调 diao4 tiao2:Vg
曾 ceng2 zeng1:nr
单 dan1 shan4:nr
解 jie3 xie4:nr
仇 chou2 qiu2:nr
朴 pu3 piao2:nr
区 qu1 ou1:nr
查 cha2 zha1:nr
任 ren4 ren2:nr
纪 ji4 ji3:nr
盖 gai4
乐 le4 yue4:Ng,n
缪 miao4
翟 zhai2
燕 yan4 yan1:j,ns,Tg
宁 ning2 ning4:d,c
朝 chao2
处 chu4 chu3:v,Vg
传 chuan2 zhuan4:Ng,n
弹 tan2 dan4:Ng,n
倒 dao3 dao4:d
发 fa1 fa4:Ng,n
缝 feng4 feng2:v
更 geng4 geng1:Ng,q,Vg
冠 guan4 guan1:Ng
间 jian1 jian4:Vg
将 jiang1 jiang4:Ng,n
角 jiao3
卷 juan4 juan3:v,Vg
空 kong1
累 lei4
量 liang4 liang2:v
率 lv4 shuai4:v,Vg
难 nan2 nan4:Ng,n
铺 pu1 pu4:Ng,n
曲 qu3 qu1:nr,a,Ag
散 san4 san3:a,Ag,Ng
少 shao3
舍 she3 she4:Ng,n,name
盛 sheng4 cheng2:v
似 si4
相 xiang1 xiang4:Ng,n
兴 xing1 xing4:Ng
应 ying1 ying4:p,Vg
载 zai4 zai3:q
脏 zang1 zang4:Ng,n
中 zhong1 zhong4:v
钻 zuan1 zuan4:n,Ng
藏 cang2 zang4:j,nz,Ng,ns
背 bei4 bei1:v
差 cha4 cha1:n,Ng
担 dan1 dan4:q,n,Ng
奔 ben1
泊 bo2
乘 cheng2
称 cheng1
挨 ai2 ai1:p
薄 bao2 bo2:nr,Ag
扇 shan4 shan1:v
漂 piao1
扎 zha1
系 xi4
血 xue4
假 jia3 jia4:n,Ng
觉 jue2 jiao4:n,Ng,q
结 jie2
尽 jin4
晕 yun1
咽 yan4 yan1:n,Ng
磨 mo2 mo4:n
钉 ding4 ding1:n,Ng
畜 chu4
佛 fo2
蒙 meng2 meng3:j
降 jiang4
哦 o4
喂 wei4
吗 ma5
啦 la5
嘛 ma5
哪 na3 na5:y
子 zi3
阆 lang4
晟 sheng4
艮 gen4
帖 tie3 tie4:q
蛤 ge2
剌 la4
幢 zhuang4
镐 hao4 gao3:n
媛 yuan2
杓 shao2
隗 wei3
俟 si4
藉 jie4
肖 xiao1
塞 sai4 sai1:v
陂 bei1
隽 jun4
掺 chan1
裨 pi2
纥 he2
阙 que4
拽 zhuai4
葛 ge2 ge3:nr,name
杠 gang4
仆 pu2
蠡 li3
琢 zhuo2
覃 qin2
炔 que1
湮 yan1
茜 qian4 xi1:name
迤 yi3
刹 sha1 cha4:Ng,n,name
什 shi2
卜 bu3
娜 na4
挣 zheng4
尉 wei4
沈 shen3
大意 da4_yi4 da4_yi5:a,ad,an
地道 di4_dao4 di4_dao5:a,ad
地方 di4_fang1
东西 dong1_xi5 dong1_xi1:f,s,b
多少 duo1_shao5
好事 hao3_shi4
得了 de2_le5
精神 jing1_shen2 jing1_shen5:a
转动 zhuan4_dong4
"""


def _parse() -> dict[str, str]:
    pronunciations = {}
    for word, usual, *exceptions in map(str.split, _ENTRIES.strip().splitlines()):
        pronunciations[word] = usual.replace("_", " ")
        for pronunciation, tags in (exception.split(":") for exception in exceptions):
            pronunciations |= {
                f"{word}/{tag}": pronunciation.replace("_", " ") for tag in tags.split(",")
            }
    return pronunciations


BY_TAG = _parse()  # keyed by word/tag, and by the word alone
