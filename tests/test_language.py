import random

import numpy as np
import pytest

from gistner import RecipeError, sentence_spans
from gistner_plugins.language.matching import Matcher
from gistner_plugins.language.word_lists import read_dictionary, read_vectors
from gistner_plugins.language.word_vectors import WordVectors
from gistner_plugins.language.words import content_words, split_words
from support import awkward_text


@pytest.mark.parametrize(
    "divided",
    [
        "下雨了。|你去吗？|快走！！|好",
        "他说：“下雨了。快走！”|大家都走了。",
        "“快走！”他喊道。|他高喊“加油！”冲过终点。",
        "“你好！”|“再见！”",
        "他说：“好。”，然后走了。",
        "《你好！李焕英》上映（票房很高。口碑也好）了。|「走吧。」|天黑了。",
        "他说：“" + "很" * 120 + "长。|第二句。”|结束。",
        "缺了“后引号。|照样分句。",
        "增长3.5%，网址是a.cn/b?c=1。|真的?|是的!|好",
        "小标题|\r\n第一段|\n\n\u3000第二段。",
        "Dr. Quill met Mr. J. K. Tobin at 5 p.m. on Jan. 3.| They left.",
        "The U.S. Senate met, e.g. Friday (Fig. 2).| It was in the U.S.| The end came.",
        "Acme Inc. Chairman Tobin quit Acme Inc.| He said no.| We agreed.",
        'She said "Go."| "Why?" he asked.| “Stop. Now,” I said.| Really?| Yes!',
        "E. coli grew for 24 h.| Cells died in ALS vs. MS.| Both had MS.| Few lived.",
        "FIG. 2 and FIGS. 3A-3C show U.S. Pat. No. 1,234 and Ser. No. 09/8.| Get the app.| Users like it.",
        "112. The alloy of claim 1, with 5 wt. % tin.",
        "1. Rats slept.| 2. Mice woke.",
        "A line that was\nwrapped by hand.|\n\nnext paragraph|\nHeading",
    ],
)
def test_sentences(divided):
    text = divided.replace("|", "")
    assert [text[start:end] for start, end in sentence_spans(text)] == [s.strip() for s in divided.split("|")]


def test_sentences_are_in_order_and_lose_no_letter():
    rng = random.Random(0)
    for _ in range(500):
        text = "".join(awkward_text(rng, 4) + rng.choice([*"。.!“”（）", ". ", "Mr. "]) for _ in range(8))
        spans = list(sentence_spans(text))
        edges = [edge for span in spans for edge in span]
        assert edges == sorted(edges)
        assert all(text[start:end] == text[start:end].strip() != "" for start, end in spans)
        kept = "".join(text[start:end] for start, end in spans)
        assert [*filter(str.isalnum, kept)] == [*filter(str.isalnum, text)]


def test_words_of_both_languages():
    text = "他的学生在北京，ＷＴＯ and the WHO met us at a café in 2024"
    assert [word.key for word in split_words(text) if word.is_noun] == [
        "学生",
        "北京",
        "wto",
        "who",
        "met",
        "café",
    ]
    assert content_words(text) == ["学生", "北京", "wto", "who", "met", "café", "2024"]


def test_the_matcher_keeps_to_whole_words_and_to_capitals():
    matcher = Matcher(["云州", "云州大学", "大学城", "East Haven", "east", "US"])
    text = "云州大学城 EAST HAVEN, Easter, us, US"
    assert [(*span, word) for span, word in matcher.find_longest(text)] == [
        (0, 4, "云州大学"),
        (6, 16, "East Haven"),
        (30, 32, "US"),
    ]
    assert {word for _, word in matcher.find_all(text)} == {
        "云州",
        "云州大学",
        "大学城",
        "East Haven",
        "east",
        "US",
    }
    assert list(Matcher([]).find_all(text)) == []


def test_dictionaries_as_people_write_them(tmp_path):
    path = tmp_path / "words.txt"
    path.write_bytes(
        "\ufeff云州 50 ns\r\n\r\n大学 9\r\n白沙\r\nEast Haven\r\nApollo 11\t3\n云州\n2024".encode()
    )
    assert read_dictionary(str(path)) == ["云州", "大学", "白沙", "East Haven", "Apollo 11", "2024"]


@pytest.mark.parametrize("header", ["", "\ufeff3 2\r\n"])
def test_word2vec_text(tmp_path, header):
    path = tmp_path / "vectors.txt"
    path.write_bytes(f"{header}云 1 0 \r\n州\t0.5 2\r\n\r\nTobin -1 1e-1\n".encode())
    words, table = read_vectors(str(path))
    assert words == ["云", "州", "Tobin"]
    np.testing.assert_allclose(table, [[1, 0], [0.5, 2], [-1, 0.1]])
    vectors = WordVectors(table, words)
    assert [vectors.rows(word) for word in ("TOBIN", "云州县", "Calder")] == [[2], [0, 1], []]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"2 2\na 1 2\nb 1\n", r"vectors\.txt:3: expected a word and 2 numbers"),
        (b"a 1 2\nb x 2\n", r"vectors\.txt:2: expected"),
        (b"a nan 2\n", r"vectors\.txt:1: expected"),
        (b"1 2\na \xff\xfe\x80\x3f", "not UTF-8 text"),
        (b"", "none of its vectors"),
        (None, "No such file"),
    ],
)
def test_bad_vectors_are_explained(tmp_path, content, message):
    if content is not None:
        (tmp_path / "vectors.txt").write_bytes(content)
    with pytest.raises(RecipeError, match=message):
        read_vectors(str(tmp_path / "vectors.txt"))
