import random

import numpy as np
import pytest
from seqeval import scheme as seqeval_schemes
from seqeval.metrics import classification_report

from gistner import Document, Entity, Result, Scheme, Score, score_entities
from gistner_plugins.evaluation.analysis import analyse, error_kinds
from gistner_plugins.evaluation.bootstrap import paired_interval
from support import cli, records, write_records


@pytest.mark.parametrize(("name", "reference"), [("BIO", "IOB2"), ("BIOES", "IOBES"), ("BILOU", "BILOU")])
def test_scores_are_those_of_seqevals_strict_mode_also_on_illegal_paths(name, reference):
    rng, scheme = random.Random(0), Scheme(name, ["LOC", "PER"])
    tags = range(len(scheme.tags))
    gold = [scheme.encode(scheme.decode(rng.choices(tags, k=12)), 12) for _ in range(400)]
    predicted = [[rng.choice(tags) if rng.random() < 0.25 else tag for tag in path] for path in gold]
    entities = (
        [[Entity(s, e, "", label) for s, e, label in scheme.decode(p)] for p in side]
        for side in (gold, predicted)
    )
    scores = score_entities(zip(*entities, strict=True))
    spelt = ([[scheme.tags[tag] for tag in path] for path in side] for side in (gold, predicted))
    report = classification_report(
        *spelt, mode="strict", scheme=getattr(seqeval_schemes, reference), output_dict=True
    )
    for label, score in {**scores.by_label, "micro avg": scores.micro}.items():
        assert 0.3 < score.f1 < 0.9
        assert (score.precision, score.recall, score.f1, score.gold) == pytest.approx(
            tuple(report[label].values())
        )


@pytest.mark.parametrize(
    ("predicted", "expected"),
    [
        ([(2, 4, "A"), (6, 8, "B")], []),
        ([(2, 4, "B"), (6, 8, "B")], ["type"]),
        ([(2, 5, "B"), (6, 8, "B")], ["cross_boundary"]),
        ([(2, 3, "A"), (3, 4, "A"), (6, 8, "B")], ["cross_boundary"]),
        ([(2, 8, "A")], ["cross_boundary", "cross_boundary"]),
        ([(4, 6, "A"), (6, 8, "B")], ["false_alarm", "missed"]),
    ],
)
def test_error_kinds(predicted, expected):
    gold = [Entity(2, 4, "", "A"), Entity(6, 8, "", "B")]
    assert sorted(error_kinds(gold, [Entity(s, e, "", label) for s, e, label in predicted])) == expected


def test_scores_split_by_seen_and_by_recurring():
    title = "Tobin, Calder, Ilse, 云州"
    tobin, calder, ilse, place = (
        Entity(title.index(name), title.index(name) + len(name), name, "X") for name in title.split(", ")
    )
    document = Document(title, "TOBIN met Calderon in 云州市.", entities=[tobin, calder, place])
    analysis = analyse(
        [Result(document, [Entity(0, 5, "Tobin", "X", score=0.5), calder, ilse])], {"calder", "云州"}
    )
    assert analysis.groups == {
        "seen": Score(correct=1, predicted=1, gold=2),
        "unseen": Score(1, 2, 1),
        "recurring": Score(1, 1, 2),
        "not_recurring": Score(1, 2, 1),
    }
    assert analysis.errors == {"type": 0, "cross_boundary": 0, "missed": 1, "false_alarm": 1}


def test_evaluate_takes_seen_names_from_the_titles_of_the_training_file(tmp_path):
    gold = {
        "title": "总理访问法国",
        "body": "总理离开法国。",
        "entities": [{"start": 4, "end": 6, "label": "ORG"}],
    }
    test = write_records(tmp_path / "test.jsonl", [gold])
    (scores,) = records(cli("evaluate", test, "--train", test, "--json").stdout)
    counts = {group: score["gold"] for group, score in scores["by_group"].items()}
    assert counts == {"seen": 1, "unseen": 0, "recurring": 1, "not_recurring": 0}
    assert scores["errors"] == {"type": 1, "cross_boundary": 0, "missed": 0, "false_alarm": 0}
    assert "Add --train FILE" in cli("evaluate", test).stdout


def test_the_interval_is_paired_and_as_wide_as_theory_says():
    rng = np.random.default_rng(0)
    right = rng.random(2000) < 0.5
    better = right | (np.arange(2000) % 5 == 0)
    baseline, counts = (np.stack([side, *np.ones((2, 2000))], axis=-1)[None] for side in (right, better))
    # With one gold and one predicted entity a document, F1 is the mean of `right`.
    gains = better.astype(float) - right
    margin = 1.96 * gains.std() / np.sqrt(2000)
    assert paired_interval(counts, baseline) == pytest.approx(
        gains.mean() + np.array([-1, 1]) * margin, abs=1e-3
    )
    halved = paired_interval(np.concatenate([counts, baseline]), baseline)
    assert halved == pytest.approx(np.divide(paired_interval(counts, baseline), 2))
