import json
from xml.etree import ElementTree

import pytest

import corpus
from conftest import SHALLOW_CONV
from gistner_plugins.evaluation import speed
from support import cli, cli_here, records, write_records


@pytest.fixture
def data(tmp_path):
    sizes = {"train": 200, "dev": 40, "test": 90}
    for seed, (name, size) in enumerate(sizes.items()):
        write_records(tmp_path / f"{name}.jsonl", map(corpus.as_record, corpus.documents(size, seed)))
    return [f"--{name}={tmp_path / name}.jsonl" for name in sizes]


def test_compare_reports_resumes_and_goes_on_past_a_recipe_that_fails(tmp_path, data, monkeypatch):
    monkeypatch.setattr(speed, "_TIMED_SECONDS", 0.1)
    mine, output = tmp_path / "_a|$b$.toml", tmp_path / "out"
    mine.write_text('[encoder]\nname = "conv"\n[tagger]\nname = "softmax"\n')
    command = ["compare", mine, "wwm-crf", "conv-windows", *data, "-o", output, "--seeds=1"]
    command += [
        *(f"--set=_a*,conv-*:{s}" for s in SHALLOW_CONV),
        f"--set=wwm-crf:encoder.checkpoint={tmp_path}/no",
    ]
    first = cli_here(*command)
    assert first.returncode == 1
    assert "Not measured: wwm-crf" in first.stderr
    again = cli_here(*command, "--seeds=conv-windows:2")
    assert (again.stderr.count("already trained"), again.stderr.count("epoch 1/")) == (2, 1)

    baseline, failed, windows = json.loads((output / "results.json").read_bytes())["rows"]
    assert "Cannot open the checkpoint" in failed["error"]
    assert (baseline["seeds"], baseline["interval"], windows["seeds"]) == ([13], None, [13, 14])
    assert 0 < windows["interval"][0] < windows["gain"] < windows["interval"][1]
    assert windows["gain"] == pytest.approx(sum(windows["f1_by_seed"]) / 2 - baseline["f1"])
    (scores,) = records(
        cli("evaluate", tmp_path / "test.jsonl", "-m", output / "_a|$b$/seed-13", "--json").stdout
    )
    assert [scores["micro"][key] for key in ("precision", "recall", "f1")] == [
        baseline[key] for key in ("precision", "recall", "f1")
    ]
    table = (output / "results.md").read_text("utf-8")
    assert "| \\_a\\|$b$ | 1 |" in table
    assert "| wwm-crf | 0 | not measured |" in table
    assert {"_a|$b$", "conv-windows"} <= set(ElementTree.parse(output / "results.svg").getroot().itertext())

    write_records(tmp_path / "test.jsonl", [corpus.as_record(corpus.ambiguous("长宁", "PER"))] * 2)
    assert "epoch 1/" not in cli_here(*command).stderr
    assert json.loads((output / "results.json").read_bytes())["rows"][0]["f1"] in (0, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--baseline=gist-noun"], "is not among the recipes: bilstm-crf, bert-crf"),
        (["--set=encoder.layers=2"], "bilstm-crf: unknown option encoder.layers"),
        (["--set=gist-*:encoder.layers=2"], "'gist-*' matches none of the recipes"),
        (["--set=bert-crf:training.epoch=2"], "bert-crf: training.epoch"),
        (["--seeds=1,2"], "takes a number of runs"),
        (["bert-crf"], "Two recipes are called 'bert-crf'"),
    ],
)
def test_mistakes_are_refused_before_any_training(tmp_path, data, arguments, message):
    done = cli("compare", "bilstm-crf", "bert-crf", *data, "-o", tmp_path / "out", *arguments)
    assert message in done.stderr
    assert not (tmp_path / "out").exists()
