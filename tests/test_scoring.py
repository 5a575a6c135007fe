import pytest

from gistner import Entity, Score, score_entities


def test_only_an_exact_match_in_the_same_document_counts():
    gold = [Entity(0, 2, "", "LOC"), Entity(3, 6, "", "PER"), Entity(7, 9, "", "PER")]
    predicted = [Entity(0, 2, "", "LOC"), Entity(3, 5, "", "PER"), Entity(7, 9, "", "ORG")]
    elsewhere = [Entity(3, 6, "", "PER"), Entity(0, 2, "", "LOC", field="body")]
    scores = score_entities([(gold, predicted), ([Entity(0, 2, "", "LOC")], elsewhere)])
    assert scores.by_label == {"LOC": Score(1, 2, 2), "ORG": Score(0, 1, 0), "PER": Score(0, 2, 2)}
    assert (scores.micro.precision, scores.micro.recall, scores.micro.f1) == pytest.approx(
        (1 / 5, 1 / 4, 2 / 9)
    )


def test_nothing_scores_zero():
    micro = score_entities([([], [])]).micro
    assert (micro.precision, micro.recall, micro.f1) == (0, 0, 0)
