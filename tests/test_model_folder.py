import json
import shutil

import pytest

import gistner
from gistner import ModelError
from support import ROOT, cli, records, spans

FIXTURES = ROOT / "tests/fixtures"
FORMAT_1 = FIXTURES / "format-1"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FORMAT_1 / "conv-crf", tmp_path / "model")


def edit_manifest(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


@pytest.mark.parametrize("runtime", ["onnx", "torch"])
@pytest.mark.parametrize("name", ["format-1/conv-crf", "format-1/bert-softmax", "format-2/conv-crf-bio"])
def test_folders_of_every_format_open_and_tag_as_when_they_were_saved(name, runtime):
    saved = records((FIXTURES / f"{name}.jsonl").read_text(encoding="utf-8"))
    for result, record in zip(
        gistner.load(FIXTURES / name, runtime=runtime).tag_many(saved), saved, strict=True
    ):
        assert spans(result) == spans(result.document)
        assert [e.score for e in result.entities] == pytest.approx(
            [e["score"] for e in record["entities"]], abs=1e-4
        )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: edit_manifest(f, format_version=3, novelty=1), "format version 3.*Upgrade gistner"),
        (lambda f: edit_manifest(f, labels=["LOC"]), "manifest.json is damaged"),
        (lambda f: edit_manifest(f, recipe=None), "manifest.json is damaged"),
        (
            lambda f: (f / "manifest.json").write_text('{\n"format_version": '),
            "manifest.json is damaged.*line 2",
        ),
        (lambda f: (f / "manifest.json").write_text("[]"), "manifest.json is damaged"),
        (lambda f: (f / "manifest.json").unlink(), "manifest.json is missing"),
        (lambda f: (f / "graphs/main.onnx").unlink(), "main.onnx is missing. Copy the whole"),
        (lambda f: (f / "graphs/main.onnx").write_bytes(b"\0"), "main.onnx is damaged.*Copy the whole"),
    ],
)
def test_damage_is_named(folder, damage, message):
    damage(folder)
    with pytest.raises(ModelError, match=message):
        gistner.load(folder)
    assert cli("tag", "--title", "云州", "--model", folder).returncode == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"calibration": {"slope": -1}}, "slope"),
        ({"files": {"../model/README.md": ""}}, "outside the folder"),
    ],
)
def test_a_manifest_with_impossible_values_is_refused(folder, changes, message):
    edit_manifest(folder, **changes)
    with pytest.raises(ModelError, match=f"(?s)manifest.json is damaged.*{message}"):
        gistner.load(folder)


def test_a_missing_plugin_is_named_by_its_package(tiny_folder):
    with pytest.raises(
        ModelError, match=r"needs the keyword extractor 'characters'\. Install stateful-plugin"
    ):
        gistner.load(tiny_folder("conv-stateful"))


def test_an_unknown_model_lists_the_ready_made_ones():
    with pytest.raises(ModelError, match="neither a folder nor one of: en-news, en-patent, zh-fine, zh-news"):
        gistner.load("zh-nwes")


def test_the_fingerprint_follows_the_stages_and_not_the_place_or_card(folder):
    (folder / "README.md").write_text("My notes")
    original = gistner.load(FORMAT_1 / "conv-crf").fingerprint
    assert gistner.load(folder).tag("云州").fingerprint == original
    assert gistner.load(folder, selector="none").fingerprint != original
