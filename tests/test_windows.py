import itertools

import pytest

from gistner import Document, as_document
from gistner_plugins.selectors.windows import WindowOptions, WindowSelector
from support import awkward_documents, context


def select(title, body, **options):
    spans = WindowSelector(WindowOptions(**options), context()).select(Document(title, body))
    return [body[start:end] for start, end in spans]


def test_it_takes_context_around_a_recurring_piece():
    assert select("云州新鲜事", "一二三四五六云州市今年公开招聘") == ["二三四五六云州市今年公开"]


def test_a_window_ends_at_a_line_break():
    assert select("云州新鲜事", "甲乙\n丙云州市\r\n丁") == ["丙云州市"]


@pytest.mark.parametrize("copy", ["云州 新鲜事", "云州新鲜事"])
def test_a_copy_of_the_title_is_no_evidence(copy):
    assert select("云州 新鲜事", f"甲乙{copy}丙丁") == []


def test_english_matches_whole_words_in_any_case():
    body = "Unrelated rainbows. It was İlk day: heavy RAIN hit the coast today."
    assert select("Rain expected", body, context=2) == [": heavy RAIN hit the"]


def test_the_longest_piece_comes_first_and_every_piece_before_a_repeat():
    body = "\n".join(["甲云州甲", "乙林若川乙", "丙林若川丙"])
    assert select("林若川访问云州", body, context=1, budget=1) == ["乙林若川乙"]
    assert select("林若川访问云州", body, context=1, budget=6) == ["甲云州甲", "乙林若川乙"]


def test_occurrences_are_limited():
    assert len(select("云州新鲜事", "云州\n" * 9, occurrences=2)) == 2


def test_spans_are_ordered_apart_and_inside_the_body():
    selector = WindowSelector(WindowOptions(), context())
    for document in map(as_document, awkward_documents(500)):
        edges = [edge for span in selector.select(document) for edge in span]
        assert all(a < b for a, b in itertools.pairwise([-1, *edges, len(document.body) + 1]))


@pytest.mark.parametrize(
    ("title", "body"),
    [("呵" * 9_999 + "州", "呵" * 2_000_000), ("ab " * 3000, "ab" * 1_000_000), ("a b", "a" * 2_000_000)],
    ids=["characters", "inside-words", "one-word"],
)
def test_repetitive_text_at_the_limits_gives_a_small_gist(title, body):
    assert sum(map(len, select(title, body))) < 200
