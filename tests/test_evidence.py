import pytest

from gistner import Evidence
from gistner.evidence import evidence_for


@pytest.mark.parametrize(
    ("name", "shown", "not_shown"),
    [
        ("Iran", ["IRAN's envoy", "访问iran。", "Iran™"], ["Iranian oil", "in Tirana"]),
        ("ＩＢＭ", ["ibm said", "ＩＢＭ公司"], ["ＩＢＭＸ"]),
        ("José", ["Jose\u0301 came"], ["Joséphine"]),
        ("WHO", ["the ＷＨＯ said"], ["those who came"]),
        ("Barack Obama", ["barack\n Obama spoke"], ["Obama spoke"]),
        ("Barack Obama", ["Obama spoke", "Barack did"], ["Obamacare"]),
        ("Bank of Norwick 2", ["in Norwick"], ["2 of them"]),
        ("兴化市", ["在兴化市"], ["兴化今年"]),
        ("兴化市", ["兴化今年"], ["全市高兴"]),
        ("云州市人民政府", ["云州今年", "市人民政府说"], ["各国政府", "城市人口"]),
        ("比尔·克林顿", ["克林顿说"], ["比较·"]),
        ("ＴＣＬ集团", ["tcl 集团"], ["TCL说"]),
        ("京", ["在京"], ["在沪"]),
        ("Norwick", [], ["nothing here"]),
    ],
)
def test_the_pieces_that_hold_the_name_or_else_a_real_part(name, shown, not_shown):
    gist = [Evidence(100 * i, 100 * i + len(text), text) for i, text in enumerate([*not_shown, *shown])]
    assert evidence_for(name, gist) == tuple(gist[len(not_shown) :])


def test_a_model_shows_a_part_of_the_name_at_its_offsets(zh_news):
    body = "天气转晴，道路畅通，游客很多。记者昨天从兴化获悉，招聘已经开始。"
    (entity,) = zh_news.tag("总理视察兴化市", body).entities
    (piece,) = entity.evidence
    assert (entity.text, piece.text) == ("兴化市", body[piece.start : piece.end])
    assert "从兴化获悉" in piece.text


def test_a_body_entity_has_the_same_kind_of_evidence(zh_news):
    body = "总理视察兴化市。记者昨天从兴化获悉，招聘已经开始。"
    entity = zh_news.tag(body=body, whole=True).entities[0]
    (piece,) = entity.evidence
    assert (entity.text, piece.text) == ("兴化市", body[piece.start : piece.end])
    assert "从兴化获悉" in piece.text
