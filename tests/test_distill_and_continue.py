import json
from dataclasses import replace

import pytest
import torch
from rich.console import Console

import corpus
import gistner
from conftest import SHALLOW_CONV
from gistner import Document, Entity, InputError, ModelError, RecipeError
from gistner_plugins.commands.distill import distill
from gistner_plugins.commands.train import train
from gistner_plugins.evaluation import speed
from gistner_plugins.training.continuing import start_from
from gistner_plugins.training.fitting import Fitting, Sources
from gistner_plugins.training.loop import Loop
from gistner_plugins.training.settings import Settings
from support import assert_same_entities, spans, write_records

STUDENT = [*SHALLOW_CONV, "tagger.name=softmax", "encoder.pool_gist=true"]


def test_a_student_learns_from_unlabelled_documents_alone(tiny_folder, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(speed, "_TIMED_SECONDS", 0.1)
    documents = [{"title": d.title, "body": d.body} for d in corpus.documents(300, seed=5)]
    file = write_records(tmp_path / "unlabelled.jsonl", documents)
    distill(
        [file],
        str(tiny_folder("conv-crf")),
        tmp_path / "student",
        recipe="conv-windows",
        overrides=STUDENT,
        as_json=True,
    )
    report = json.loads(capsys.readouterr().out)
    assert (report["scored_on"], report["teacher"]["f1"]) == ("teacher", 1)
    assert report["f1_kept"] == report["student"]["f1"] > 0.9
    speeds = [report[role]["documents_a_second"] for role in ("student", "teacher")]
    assert report["speed_gain"] == pytest.approx(speeds[0] / speeds[1])

    student = gistner.load(tmp_path / "student")
    assert student.runtime == "onnx"
    pair = [corpus.ambiguous("江山", label) for label in ("PER", "LOC")]
    assert [spans(result) for result in student.tag_many(pair)] == [
        [(0, 2, "江山", "PER")],
        [(0, 2, "江山", "LOC")],
    ]
    mixed = [*pair, Document("云州今天下雨")]
    assert_same_entities(student.tag_many(mixed), [student.tag(d.title, d.body) for d in mixed])


def test_a_student_never_replaces_its_teacher(tiny_folder, tmp_path):
    file = write_records(tmp_path / "unlabelled.jsonl", [{"title": "云州"}, {"title": "白沙"}])
    with pytest.raises(InputError, match="this is the teacher"):
        distill([file], str(tiny_folder("conv-crf")), tiny_folder("conv-crf"))


def with_a_new_label(count, seed):
    """Only the new label is marked."""
    rain = lambda d: [Entity(i, i + 2, "下雨", "EVENT")] if (i := d.title.find("下雨")) >= 0 else []  # noqa: E731
    return [replace(document, entities=rain(document)) for document in corpus.documents(count, seed)]


def test_continued_training_adds_a_label_and_keeps_the_old_ones(tiny_folder, tmp_path):
    files = [
        [write_records(tmp_path / f"{seed}.jsonl", map(corpus.as_record, with_a_new_label(100, seed)))]
        for seed in (1, 2)
    ]
    train(*files, tmp_path / "more", start=str(tiny_folder("conv-crf")), overrides=["training.epochs=6"])
    model = gistner.load(tmp_path / "more")
    assert model.labels == ("LOC", "PER", "EVENT")
    assert spans(model.tag("云州今天下雨")) == [(0, 2, "云州", "LOC"), (4, 6, "下雨", "EVENT")]
    with pytest.raises(RecipeError, match=r"only training.\* can be set"):
        train(*files, tmp_path / "wider", start=str(tmp_path / "more"), overrides=["encoder.width=8"])


@pytest.mark.parametrize("name", ["bert-softmax", "zh-news", "zh-fine"])
def test_training_starts_where_the_model_left_off(name, tiny_folder, tmp_path):
    model = gistner.load(name if name.startswith("zh-") else tiny_folder(name))
    documents = with_a_new_label(20, 1)
    sources = Sources(documents, documents, start=model)
    settings, console = Settings(), Console(quiet=True)
    fitting = Fitting(model.manifest.recipe, settings, sources, tmp_path, gistner.default_registry(), console)
    loop = Loop(fitting.pipeline, settings, tmp_path / "checkpoint", console, lambda n: start_from(n, model))
    inputs = model.pipeline.featurise(fitting.dev.passages)
    outputs = loop.network.eval().run("main", inputs)
    for output, before in model.run("main", inputs).items():
        after = torch.as_tensor(outputs[output][tuple(map(slice, before.shape))])  # new tags come last
        if model.manifest.recipe.tagger.name == "softmax":
            after = after.log_softmax(-1)  # the new tags took a share
        torch.testing.assert_close(after, torch.as_tensor(before), atol=1e-3, rtol=0)


def test_a_model_without_its_weights_cannot_be_continued(tmp_path):
    file = [write_records(tmp_path / "train.jsonl", map(corpus.as_record, with_a_new_label(20, 1)))]
    with pytest.raises(ModelError, match="saved without its torch weights"):
        train(file, file, tmp_path / "more", start="en-patent")
    assert not list(tmp_path.glob("more*"))
