"""The ready-made model of fine types."""

import pytest

import gistner
from support import spans


@pytest.mark.parametrize(
    ("body", "label"),
    [
        ("电影《雾港来信》今天上映，首日票房过亿。", "movie"),
        ("长篇小说《雾港来信》今天出版，作者来到书店签售。", "book"),
        ("《雾港来信》今天发售，玩家可以挑战三十个关卡。", "game"),
        ("电视剧《雾港来信》今晚在卫视开播，共四十集。", "tv"),
    ],
)
def test_the_body_decides_the_type_of_a_work(body, label):
    result = gistner.load("zh-fine").tag("《雾港来信》今天与大家见面", body)
    assert spans(result) == [(0, 6, "《雾港来信》", label)]
    assert [piece.text for piece in result.entities[0].evidence] == [body]
