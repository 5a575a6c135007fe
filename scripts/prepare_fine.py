"""Prepare the zh-fine data: the converted corpora, and pairs in which the body decides a work's type.

python scripts/prepare_fine.py DATA OUTPUT

The pairs recombine training text. A made-up name takes the place of a work in a title that does not show its
type, and the title gets four bodies, one of each type.
"""

import json
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import rjieba
from convert_corpora import OTHERS, WORKS, YOUKU_UNMARKED, Entity, Sentence, convert, record, write

TITLES = 2000
NEAR = 20
SLOT = "\ue000"  # stands for the work, with its title marks

# What a work is called just before its name.
NOUNS = {
    "movie": "电影|影片|[新大]片|(?:动作|喜剧|科幻|恐怖|爱情|惊悚|贺岁|战争|动画|故事|文艺|武侠)片",
    "book": "(?:长篇|短篇|武侠|科幻|奇幻|网络)?小说|新书|图书|畅销书|[名专原]著|著作|[诗文]集|自传|传记|绘本",
    "game": "(?:网络|单机|手机|网页|射击|策略|动作|冒险)?游戏|[手网页端]游",
    "tv": "电视剧|连续剧|剧集|(?:[网美日韩英泰港台新]|国产|古装|偶像|经侦|成长|题材|情景喜)剧"
    "|综艺|真人秀|电视节目",
}
_FURTHER = {
    "movie": "上映|公映|首映|票房|影院|院线|银幕|[该本此]片|片中|影展|奥斯卡|金像奖|金马奖|开画|影评",
    "book": "出版|作者|作家|读者|[该本此一]书(?![法记面信])|书中|书店|撰写|所著|阅读|写道"
    "|文学|散文|译本|杂志|编[写撰著]",
    "game": "玩家|资料片|开发商|[公内封]测|发售|关卡|玩法|主机|电竞|服务器|试玩"
    "|(?i:xbox|ps[23p]|wii|rpg|fps)",
    "tv": r"[该本此部追]剧(?![场组情本])|剧中|卫视|[热开首]播|播出|收视|荧屏|大结局|第?\d+集|第.季",
}
CUES = {label: re.compile(f"{NOUNS[label]}|{_FURTHER[label]}") for label in WORKS}
# Films share these with television, so they count only for a work that is labelled a movie.
SCREEN = re.compile("导演|执导|主演")
# Too weak to show a type, but enough to make a text lean towards one.
HINTS = re.compile(
    r"[片剧演映影播拍书写读著玩版集期季刊曲歌唱]|节目|观众|视频|[高超标]清|字幕|中字|[国粤]语|预告|花絮|动[画漫]|漫画"
    r"|开发|研发|引擎|平台|[比联大]赛|战队|选手|地图|解说|[款服]|登陆|操作|报道|记者|规定|[印颁下]发|[A-Za-z]{2}"
    r"|海报|画面|客户端|下载|载具|收费|[＄$]|网文|职业|模式|角色|武器|任务|系统|监制|表于|一本|恶搞|上传|杂志"
    r"|补丁|战网|暴雪|测|大作|动作|枪战|代言|制作人|用户|销量|虚拟|奖|提名|配角|[港美]元|跌幅|原型|组建|运营"
)
ANAPHORS = {
    "movie": "[该本此]片|这部(?:电影|影片)|^影片",
    "book": "[该本此]书(?![法记面信])|这本书|这部小说|^小说",
    "game": "[该本]游戏|[这该]款游戏|^游戏(?=[将的中还采以])",
    "tv": "[该本此]剧|这部剧|^节目",
}
OPENINGS = {
    "movie": "影片|票房|片中|上映|首映",
    "book": "小说|书中|全书|出版|读者",
    "game": "玩家可|游戏[中将的]|关卡|玩法",
    "tv": "剧中|剧集|电视剧|追剧|收视|新剧",
}
# CLUENER's books include newspapers, laws and reports, whose sentences would not suit an invented work.
OFFICIAL = re.compile(
    r"关于|.{13}|[报刊法例]$|通知|意见|规[定划范则程]|方案|报告|指[南引]|章|协议|计划|措施|公[告约]|证$"
)
MARKED = re.compile("《[^《》]+》")


def neutral(text: str) -> bool:
    return not HINTS.search(text) and not any(cue.search(text) for cue in CUES.values())


def tidy(text: str) -> str:
    """Make a sentence of a corpus line, which may begin or end in the middle of a name."""
    text = re.sub("^[^《]*》|《[^》]*$|（[^）]*$", "", text)
    text = re.sub(f"(?<=[。！？])[^{SLOT}]{{,6}}$", "", text).strip("，、：；。,—“”（ ")
    return text if text.endswith(("！", "？")) else text + "。"


def slotted(sentence: Sentence, work: Entity) -> str:
    name = re.escape(sentence.name(work))
    return re.sub(f"《{name}》|{name}", SLOT, sentence.text)


def cues_near(text: str, label: str) -> list[str]:
    """The cues for this type around the slot; none if they may belong to another work or type."""
    before, _, after = MARKED.sub("《》", text).partition(SLOT)
    if named := [other for other in WORKS if re.search(f"(?:{NOUNS[other]})[ ：]?$", before)]:
        return CUES[label].findall(before)[-1:] if named == [label] else []
    if any(CUES[other].search(f"{before} {after}") for other in WORKS if other != label):
        return []
    near = f"{before[-NEAR:].rpartition('》')[2]} {re.split('.{,4}《', after[:NEAR])[0]}"
    cues = CUES[label].findall(near) + (SCREEN.findall(near) if label == "movie" else [])
    return [re.sub(r"\d+", "", cue) for cue in cues]


def news_works(body: str) -> Iterator[Sentence]:
    """An article's sentences, with the works whose type its cues agree on."""
    texts = re.findall(r"[^。！？\s][^。！？\n]*[。！？]?", body)
    kinds: dict[str, set[str]] = defaultdict(set)
    for text in texts:
        for name in MARKED.findall(text):
            kinds[name] |= {label for label in WORKS if cues_near(text.replace(name, SLOT), label)}
    for text in texts:
        works = [match for match in MARKED.finditer(text) if len(kinds[match[0]]) == 1]
        yield Sentence(text, [Entity(*match.span(), *kinds[match[0]]) for match in works])


class Pairs:
    def __init__(self) -> None:
        self.random = random.Random(0)
        self.names: set[str] = set()
        self.titles: dict[str, tuple[Sentence, Sequence[str]]] = {}
        self.fillers: list[str] = []
        self.mentions: list[str] = []  # sentences with a work of no visible type
        self.credits: list[str] = []  # the same, but with a director or a star
        self.nouns: dict[str, Counter[str]] = {label: Counter() for label in WORKS}
        self.sequels: dict[str, list[str]] = defaultdict(
            list
        )  # sentences that open with a cue and name no work
        self.evidence: dict[str, dict[str, list[str]]] = {label: defaultdict(list) for label in WORKS}

    def collect(self, sentence: Sentence, unmarked: Sequence[str], prose: bool = True) -> None:
        works = [entity for entity in sentence.entities if entity.label in WORKS]
        for label in WORKS:
            self.nouns[label].update(re.findall(NOUNS[label], sentence.text))
        if prose and not works and "《" not in sentence.text and 12 <= len(sentence.text) <= 70:
            self._collect_workless(tidy(sentence.text))
        for work in works:
            name = sentence.name(work)
            if len(name) < 2 or OFFICIAL.search(name) or re.search("[《》]", name):
                continue
            self.names.add(name)
            text = tidy(slotted(sentence, work))
            if SLOT not in text or re.search(f"《[^》]*{SLOT}", text) or not 7 <= len(text) <= 100:
                continue
            marked = MARKED.fullmatch(sentence.text, work.start, work.end)
            if marked:
                self._collect_title(sentence, work, unmarked)
            elif work.label == "book":  # mostly web sites and newspapers
                continue
            # CLUENER labels television as movie.
            for label in ("movie", "tv") if work.label == "movie" else (work.label,):
                for cue in cues_near(text, label):
                    # Video titles are many but unlike a body's prose, so they share one group.
                    self.evidence[label][cue if prose else ""].append(text)
            if marked and prose and work.label != "book" and "《" not in text and len(text) >= 12:
                text = re.sub(f"(?:{NOUNS[work.label]}){SLOT}", SLOT, text)
                if neutral(text):
                    self.mentions.append(text)
                elif work.label == "movie" and neutral(
                    re.sub(f"{SCREEN.pattern}|饰演|出演|演员|拍摄|观众|奖|提名", "", text)
                ):
                    self.credits.append(text)

    def collect_headline(self, title: str) -> None:
        """Few headlines name a work, so a quoted phrase stands in for one."""
        if quoted := re.search("“[一-鿿]{3,8}”", title):
            text = f"{title[: quoted.start()]}《{quoted[0][1:-1]}》{title[quoted.end() :]}".strip()
            work = Entity(*quoted.span(), "book")
            self._collect_title(Sentence(text, [work]), work, OTHERS)

    def _collect_workless(self, text: str) -> None:
        if neutral(text):
            self.fillers.append(text)
        shown = [label for label in WORKS if CUES[label].search(text)]
        if len(shown) != 1 or re.search("疫|演出|演唱会|报告", text):  # these use the cues for no work
            return
        (label,) = shown
        if opening := re.search(f"(?:^|(?<=，)).{{,4}}(?:{ANAPHORS[label]}|{OPENINGS[label]}).{{8,}}", text):
            self.sequels[label].append(opening[0])
        if anaphor := re.search(ANAPHORS[label], text):
            text = text.replace(anaphor[0], SLOT, 1)
            for cue in cues_near(text, label):
                self.evidence[label][cue].append(text)

    def _collect_title(self, sentence: Sentence, work: Entity, unmarked: Sequence[str]) -> None:
        text = sentence.text
        start = work.start - len(re.split("[，。；！？]", text[: work.start])[-1].lstrip("、”）— "))
        end = work.end + len(re.split("[，。；！？]", text[work.end :])[0].rstrip("、：“（— "))
        rest = text[start : work.start] + text[work.end : end]
        inside = [e for e in sentence.entities if e.end > start and e.start < end]
        if (
            neutral(rest)
            and len(rest) <= 24
            and len(re.findall("[一-鿿]", rest)) >= 3
            and not re.search(r"[《》（）()_]|\d{5}", rest)
            and all(e == work or (e.label in OTHERS and start <= e.start < e.end <= end) for e in inside)
        ):
            title = Sentence(
                text[start:end], [Entity(e.start - start, e.end - start, e.label) for e in inside]
            )
            self.titles[rest] = title, [label for label in unmarked if label in OTHERS]

    def body(self, label: str, name: str, other_name: str) -> str:
        choose, chance = self.random.choice, self.random.random
        parts = [self._shown(label, name)]
        if chance() < 0.3:
            parts.append(choose(self.mentions).replace(SLOT, f"《{name}》"))
        if chance() < 0.25:
            parts.append(self._shown(label, name))
        parts += self.random.sample(self.fillers, self.random.randint(0, 3))
        self.random.shuffle(parts)
        if chance() < 0.2:
            distractor = self._shown(choose([other for other in WORKS if other != label]), other_name)
            filler = choose(self.fillers)
            parts = [distractor, filler, *parts] if chance() < 0.5 else [*parts, filler, distractor]
        return "".join(parts)

    def _shown(self, label: str, name: str) -> str:
        """Text that shows the type near the name."""
        choose, way = self.random.choice, self.random.random()
        # The first two ways put all types in the same sentences, so that a corpus's style tells nothing.
        if way < 0.25:
            nouns = self.nouns[label]
            noun = self.random.choices(list(nouns), [count**0.5 for count in nouns.values()])[0]
            screen = label in ("movie", "tv") and self.random.random() < 0.4
            text = choose(self.credits if screen else self.mentions).replace(SLOT, noun + SLOT, 1)
        elif way < 0.45:
            text = choose([text for text in self.mentions if SLOT in text[-10:]]) + choose(
                self.sequels[label]
            )
        else:
            groups = list(self.evidence[label].values())
            # The root lifts rare cues without letting a lone sentence become common.
            text = choose(self.random.choices(groups, [len(group) ** 0.5 for group in groups])[0])
        return text.replace(SLOT, f"《{name}》" if self.random.random() < 0.93 else name)

    def _made_up_names(self) -> Iterator[str]:
        words = sorted({word for name in self.names for word in rjieba.cut(name)})
        words = [word for word in words if re.fullmatch("[一-鿿]{1,2}", word) and neutral(word)]
        while True:
            joint = self.random.choices(["", "的", "之", "与", "："], [80, 9, 5, 3, 3])[0]
            name = joint.join(self.random.sample(words, 2))
            name = self.random.choices([name, name + self.random.choice(words), name + "2"], [70, 25, 5])[0]
            if name not in self.names and neutral(name):
                yield name

    def records(self) -> Iterator[dict[str, Any]]:
        names = self._made_up_names()
        titles = list(self.titles.values())
        self.random.shuffle(titles)
        for number in range(TITLES):
            (text, entities), unmarked = titles[number % len(titles)]
            (work,) = (entity for entity in entities if entity.label in WORKS)
            name = next(names)
            from_news = len(unmarked) == len(OTHERS)  # only the marks make a work of a quoted phrase
            written = f"《{name}》" if from_news or self.random.random() < 0.75 else name
            shift = len(written) - (work.end - work.start)
            text = text[: work.start] + written + text[work.end :]
            others = [e for e in entities if e.end <= work.start]
            others += [
                Entity(e.start + shift, e.end + shift, e.label) for e in entities if e.start >= work.end
            ]
            for label in WORKS:
                title = Sentence(text, [*others, Entity(work.start, work.end + shift, label)])
                yield record(title, unmarked, self.body(label, name, next(names)))


def main(data: Path, output: Path) -> None:
    cluener, youku = convert(data, output)
    pairs = Pairs()
    for sentence in cluener:
        pairs.collect(sentence, ())
    for sentence in youku:
        pairs.collect(sentence, YOUKU_UNMARKED, prose=False)
    for article in map(json.loads, (data / "chinanews/articles.jsonl").read_bytes().splitlines()):
        pairs.collect_headline(article["title"].strip())
        for sentence in news_works(f"{article['title']}\n{article['body']}"):
            pairs.collect(sentence, OTHERS)
    write(output / "pairs-train.jsonl", pairs.records())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
