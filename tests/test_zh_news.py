"""The ready-made model, on the kinds of text that real headlines hold."""

import pytest

import gistner
from support import spans


@pytest.mark.parametrize(
    ("title", "body", "names"),
    [
        ("🎉👩\u200d🔬 李文博抵达西安", "李文博今天上午抵达西安。", ["李文博", "西安"]),
        ("𩸽鱼料理走红天津", "这道菜在天津市很受欢迎。", ["天津"]),
        ("ＸＹ…㍿新店在杭州开业", "新店位于浙江省杭州市。", ["杭州"]),
        ("\t 旧款 3.5 寸\u3000告别  深圳  ", "产品在深圳市停产。", ["深圳"]),
        ("\ufffd歌手ミク首次来到上海", "歌手昨晚来到上海。", ["上海"]),
        ("[CLS]总统访问巴西[SEP]", "[PAD]总统昨天抵达巴西。", ["巴西"]),
        ("<img src=x>球队前往意大利", "<p>意大利</p>", ["意大利"]),
        ("=SUM(A1) 部长访问埃及", "", ["埃及"]),
        ("總理訪問德國", "總理昨日抵達德國首都。", ["德國"]),
        ("总理访问印度", "总理访问印度", ["印度"]),
        ("会议继续进行。" * 300 + "总理访问墨西哥", None, ["墨西哥"]),
        ("总理访问西班牙", "了" * 200_000 + "西班牙", ["西班牙"]),
        ("啊" * 80 + "上海", "啊" * 200_000, ["上海"]),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_awkward_text(zh_news, title, body, names):
    found = {span[:3] for span in spans(zh_news.tag(title, body))}
    assert found >= {(title.index(name), title.index(name) + len(name), name) for name in names}


@pytest.mark.parametrize("title", ["", " \u200b\n"])
def test_a_blank_title_has_no_entities(title):
    assert gistner.load().tag(title, "只有正文。").entities == []


@pytest.mark.parametrize(
    "title", ["Mayor opens new bridge in Leeds", "Мэр открыл мост", "市長が新しい橋を開いた"]
)
def test_the_default_model_refuses_other_languages_unless_it_is_named(zh_news, title):
    with pytest.raises(gistner.InputError, match="does not look Chinese"):
        gistner.load().tag(title)
    assert zh_news.tag(title).error is None


@pytest.mark.parametrize(
    ("title", "body"), [("iPhone 15 Pro Max 发布", ""), ("NBA", "球队今天抵达上海。"), ("2020", "")]
)
def test_the_default_model_takes_mixed_text(title, body):
    assert gistner.load().tag(title, body).error is None
