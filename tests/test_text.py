import random
import sys

import pytest

from gistner import fold_case, position_offsets, position_texts
from support import awkward_text


@pytest.mark.parametrize(
    ("text", "positions"),
    [
        ("北京2008年", ["北", "京", "2008", "年"]),
        ("NBA球星 Luka Dončić", ["NBA", "球", "星", "Luka", "Dončić"]),
        ("[3H]-naloxone's", ["[", "3H", "]", "-", "naloxone", "'", "s"]),
        ("Rene\u0301e 𠮷ＡＢ", ["Rene\u0301e", "𠮷", "ＡＢ"]),
        (" \t\u200b\ufeff", []),
    ],
)
def test_positions(text, positions):
    assert [text[start:end] for start, end in position_offsets(text)] == positions


def test_offsets_and_texts_name_the_same_positions():
    rng = random.Random(0)
    for _ in range(500):
        text = awkward_text(rng, 20)
        assert [text[a:b] for a, b in position_offsets(text)] == [
            word.lstrip() for word in position_texts(text)
        ]


def test_folding_case_keeps_every_offset():
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    assert len(fold_case(everything)) == len(everything)
