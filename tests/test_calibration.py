import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import corpus
import gistner
from gistner import Calibration, Component, InputError, ModelError
from gistner.cli import build_app
from gistner_plugins.commands.calibrate import calibrate
from gistner_plugins.evaluation.reliability import Reliability
from gistner_plugins.training.calibration import fit_calibration
from support import ROOT, assert_same_entities, records, spans, write_records

MODEL = ROOT / "tests/fixtures/format-1/conv-crf"
DOCUMENTS = corpus.documents(120, seed=7)


def error_of(outcomes):
    reliability = Reliability()
    reliability.add(outcomes)
    return reliability.error


def scores_of(model):
    return [entity.score for result in model.tag_many(DOCUMENTS) for entity in result.entities]


def command(*arguments):
    registry = gistner.Registry()
    if "calibrate" not in registry.names("command"):
        registry.add("command", Component("calibrate", calibrate))
    return CliRunner().invoke(build_app(registry), list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def strict_labels(tmp_path):
    """Its annotator accepts the entities of only every second document."""
    documents = [replace(d, entities=d.entities if i % 2 else []) for i, d in enumerate(DOCUMENTS)]
    return write_records(tmp_path / "strict.jsonl", map(corpus.as_record, documents))


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(MODEL, tmp_path / "models/model")


def test_the_error_weighs_each_bin_by_its_entities():
    outcomes = [(1.0, True), (0.9, False), (0.95, True), (0.25, True)]
    assert error_of(outcomes) == pytest.approx(3 / 4 * (0.95 - 2 / 3) + 1 / 4 * 0.75)
    assert error_of([]) is None


def test_the_fit_recovers_the_map_behind_overconfident_scores():
    rng = np.random.default_rng(0)
    odds = rng.uniform(-3, 20, 5000)
    right = rng.random(5000) < 1 / (1 + np.exp(1 - 0.25 * odds))
    outcomes = list(zip(1 / (1 + np.exp(-odds)), right, strict=True))
    fitted = fit_calibration(outcomes[:2500])
    assert (fitted.slope, fitted.intercept) == pytest.approx((0.25, -1), rel=0.15)
    assert error_of(outcomes[2500:]) > 0.15
    assert error_of((fitted(raw), is_right) for raw, is_right in outcomes[2500:]) < 0.03


@pytest.mark.parametrize("raw", [0.9, 0.9999999, 1.0])
@pytest.mark.parametrize(("right", "low", "high"), [(5, 0.8, 0.95), (3, 0.5, 0.75), (0, 0.1, 0.5)])
def test_five_entities_prove_no_certainty_and_keep_the_ranking(raw, right, low, high):
    fitted = fit_calibration([(raw, index < right) for index in range(5)])
    assert low < fitted(raw) < high
    assert 0 <= fitted(0) < fitted(0.5) < fitted(0.9999999) < fitted(0.999999999) <= fitted(1) <= 1


def test_without_entities_the_fit_is_the_identity():
    assert fit_calibration([]) == Calibration()
    assert [Calibration()(raw) for raw in (0, 0.123456, 1)] == [0, 0.123456, 1]


def test_training_saves_the_map_fitted_on_dev(tiny_folder, registry):
    model = gistner.load(tiny_folder("conv-crf"), registry=registry)
    results = model.tag_many(corpus.documents(60, seed=2))
    scores = [entity.score for result in results for entity in result.entities]
    assert model.manifest.calibration != Calibration()
    assert np.mean(scores) == pytest.approx(model.manifest.training["exported_dev_f1"], abs=0.04)


def test_a_calibrated_copy_changes_the_scores_alone(strict_labels, tmp_path):
    copy = tmp_path / "new/copy"
    assert command("calibrate", strict_labels, "-m", MODEL, "-o", copy).exit_code == 0
    before, after = gistner.load(MODEL), gistner.load(copy)
    assert list(map(spans, before.tag_many(DOCUMENTS))) == list(map(spans, after.tag_many(DOCUMENTS)))
    assert (before.manifest.format_version, after.manifest.format_version) == (1, 2)
    assert before.fingerprint != after.fingerprint
    assert after.n_best(DOCUMENTS[0].title)[0][1] == after.tag(DOCUMENTS[0].title).entities != []
    assert_same_entities(after.tag_many(DOCUMENTS), gistner.load(copy, runtime="torch").tag_many(DOCUMENTS))

    reports = (
        json.loads(command("evaluate", strict_labels, "-m", m, "--json").stdout) for m in (MODEL, copy)
    )
    raw, calibrated = (report["expected_calibration_error"] for report in reports)
    assert calibrated < 0.1 < 0.4 < raw
    assert f"calibration error  {raw:.3f}" in command("evaluate", strict_labels, "-m", MODEL).stdout


def test_calibrating_in_place_twice_is_as_doing_it_once(strict_labels, folder):
    calibrate([strict_labels], str(folder), folder)
    once = scores_of(gistner.load(folder)), (folder / "README.md").read_bytes()
    calibrate([strict_labels], str(folder), folder)
    assert (scores_of(gistner.load(folder)), (folder / "README.md").read_bytes()) == once
    assert np.mean(once[0]) == pytest.approx(0.5, abs=0.1)
    assert list(folder.parent.iterdir()) == [folder]


def test_an_interrupted_calibration_leaves_the_model_as_it_was(strict_labels, folder, monkeypatch):
    rename = Path.rename

    def interrupted(path, target):
        if target == folder and path.name == "model":
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        calibrate([strict_labels], str(folder), folder)
    assert gistner.load(folder).fingerprint == gistner.load(MODEL).fingerprint


def test_calibrate_refuses_what_would_mislead_or_destroy(strict_labels, folder, tmp_path):
    with pytest.raises(InputError, match=r"labels are LOC, PER, and the documents have Place\. Rename"):
        calibrate([strict_labels], str(folder), folder, labels="LOC=Place")
    unseen = {"title": "明天天气转晴", "entities": [{"start": 0, "end": 2, "label": "LOC"}]}
    with pytest.raises(InputError, match="finds no entity"):
        calibrate([write_records(tmp_path / "unseen.jsonl", [unseen])], str(folder), folder)
    with pytest.raises(ModelError, match="not part of a model"):
        calibrate([strict_labels], str(folder), tmp_path)
    assert gistner.load(folder).manifest.calibration == Calibration()


def test_min_score_keeps_the_entities_that_reach_it(strict_labels):
    model = gistner.load(MODEL)
    scores = scores_of(model)
    middle = sorted(scores)[len(scores) // 2]
    kept = [score for score in scores if score >= middle]
    assert (
        [e.score for r in model.tag_many(DOCUMENTS, min_score=middle) for e in r.entities] == kept != scores
    )
    assert model.tag(body="记者专访林若川", whole=True).entities
    assert not model.tag(body="记者专访林若川", whole=True, min_score=1).entities

    arguments = strict_labels, "-m", MODEL, "--min-score", middle
    assert [e["score"] for r in records(command("tag", *arguments).stdout) for e in r["entities"]] == kept
    assert json.loads(command("evaluate", *arguments, "--json").stdout)["micro"]["predicted"] == len(kept)


@pytest.mark.parametrize("value", [-0.1, 80, float("nan"), "high"])
def test_a_min_score_that_is_no_probability_is_refused_at_once(zh_news, value):
    with pytest.raises(InputError, match="probability from 0 to 1"):
        zh_news.tag_many([], min_score=value)


def test_the_command_checks_min_score_before_it_loads_a_model():
    with pytest.raises(InputError, match=r"from 0 to 1.* not nan"):
        command("tag", "--title", "云州", "--model", "absent", "--min-score", "nan")
