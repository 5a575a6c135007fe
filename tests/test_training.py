import itertools
import random
import time

import pytest
import torch

import corpus
import gistner
from conftest import SHALLOW_CONV, TINY_CONV
from gistner import Chunk, Component, Document, Entity, Evidence, ModelError, Passage, position_offsets
from gistner_plugins.taggers.lattice import SoftmaxTagger, TaggerOptions
from gistner_plugins.taggers.lattice_modules import SoftmaxModule
from gistner_plugins.training.augmentation import Augmenter
from gistner_plugins.training.clauses import body_clauses, has_labelled_body
from gistner_plugins.training.examples import Example, check_labels, count_transitions, title_chunks
from gistner_plugins.training.settings import Settings
from gistner_plugins.training.trainer import train
from servers import started
from support import GISTNER, cli, cli_here, records, write_records


@pytest.fixture
def command(tmp_path):
    train_file = write_records(tmp_path / "train.jsonl", map(corpus.as_record, corpus.documents(200, seed=1)))
    dev_file = write_records(tmp_path / "dev.jsonl", map(corpus.as_record, corpus.documents(40, seed=2)))
    settings = [*TINY_CONV, "training.checkpoint_seconds=0", "training.averaging=0.8"]
    return [
        "train",
        "conv-windows",
        "--train",
        train_file,
        "--dev",
        dev_file,
        *(f"--set={s}" for s in settings),
    ]


def test_a_killed_run_resumes_to_the_same_model(tmp_path, command):
    whole, resumed = tmp_path / "whole", tmp_path / "resumed"
    env = {"OMP_NUM_THREADS": str(torch.get_num_threads())}  # so that sums round as in this process
    assert cli_here(*command, "-o", whole).returncode == 0
    with started(*GISTNER, *command, "-o", resumed, env=env) as process:
        next(line for line in process.stderr if line.startswith("epoch 2/"))
        time.sleep(0.05)
        process.kill()
    assert not resumed.exists()
    assert "holds an unfinished run" in cli_here(*command, "--set=training.seed=1", "-o", resumed).stderr
    with started(*GISTNER, *command, "-o", resumed, env=env) as process:
        assert next(process.stderr).startswith("Resuming after")
        next(line for line in process.stderr if line.startswith("epoch 12/"))
        process.kill()  # during the export
    assert "Resuming after 12 epochs" in cli(*command, "-o", resumed).stderr
    assert (resumed / "weights.safetensors").read_bytes() == (whole / "weights.safetensors").read_bytes()
    assert not (tmp_path / "resumed.training").exists()
    assert "already trained" in cli_here(*command, "-o", resumed).stderr

    record = gistner.read_manifest(resumed).training
    (scores,) = records(cli("evaluate", tmp_path / "dev.jsonl", "--model", resumed, "--json").stdout)
    assert scores["micro"]["f1"] == record["exported_dev_f1"] == max(record["dev_f1"])


def test_bad_labels_stop_training_before_it_starts(tmp_path, command):
    bad = [{"title": "云州"}, {"title": "云州", "entities": [{"start": 1, "end": 5, "label": "LOC"}]}]
    done = cli(*command, "--train", write_records(tmp_path / "bad.jsonl", bad), "-o", tmp_path / "model")
    assert done.returncode == 1
    assert "bad.jsonl:1: no labels" in done.stderr
    assert "bad.jsonl:2: the entity at 1..5 lies outside the title" in done.stderr
    assert not list(tmp_path.glob("model*"))


class UnexportableModule(SoftmaxModule):
    def forward(self, encoded, inputs):
        if torch.compiler.is_exporting():
            raise NotImplementedError("no export")
        return super().forward(encoded, inputs)


class UnexportableTagger(SoftmaxTagger):
    def module(self, width):
        return UnexportableModule(width, len(self.context.scheme.tags), 0.0)


def train_in_torch(output, *overrides):
    registry = gistner.Registry()
    registry.add("tagger", Component("unexportable", UnexportableTagger, TaggerOptions))
    recipe = gistner.read_recipe(
        "conv-windows", [*SHALLOW_CONV, "tagger.name=unexportable", *overrides], registry
    )
    train(recipe, corpus.documents(200, seed=1), corpus.documents(40, seed=2), output, registry)
    return gistner.load(output, registry=registry)


def test_a_module_that_does_not_export_runs_on_torch(tmp_path):
    model = train_in_torch(tmp_path / "model", "training.keep_torch_weights=false")
    assert (model.runtime, model.manifest.extras) == ("torch", ["train"])
    assert [entity.text for entity in model.tag("云州今天下雨").entities] == ["云州"]


def test_bf16_learns(tmp_path):
    model = train_in_torch(tmp_path / "model", "training.precision=bf16")
    assert max(model.manifest.training["dev_f1"]) > 0.9


def test_the_best_epoch_on_dev_is_kept(tmp_path, monkeypatch):
    steps = itertools.count()

    def loss_that_unlearns(self, encoded, inputs, tags, mask):
        return SoftmaxModule.loss(self, encoded, inputs, tags * (next(steps) < 35), mask)

    monkeypatch.setattr(UnexportableModule, "loss", loss_that_unlearns)
    model = train_in_torch(tmp_path / "model")
    history = model.manifest.training["dev_f1"]
    assert history[-1] < max(history)
    results = model.tag_many(corpus.documents(40, seed=2))
    assert gistner.score_entities((r.document.entities, r.entities) for r in results).micro.f1 == max(history)


def test_patience_stops_a_run_whose_dev_score_has_stalled(tmp_path):
    history = train_in_torch(
        tmp_path / "model", "training.patience=2", "training.epochs=30"
    ).manifest.training["dev_f1"]
    assert len(history) == history.index(max(history)) + 3 < 30


def test_a_model_is_replaced_only_by_a_whole_one_and_other_files_never(tmp_path):
    output = tmp_path / "model"
    first = train_in_torch(output, "training.epochs=1").fingerprint
    with pytest.raises(gistner.GistnerError, match="diverged"):
        train_in_torch(output, "training.learning_rate=1e30")
    assert train_in_torch(output, "training.epochs=1").fingerprint == first
    assert train_in_torch(output, "training.epochs=2").fingerprint != first
    (output / "notes.txt").write_text("mine")
    with pytest.raises(ModelError, match=r"notes\.txt, which is not part of a model"):
        train_in_torch(output, "training.epochs=3")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_labels_that_tags_cannot_express_are_reported():
    entities = [Entity(0, 3, "Nor", "LOC"), Entity(8, 10, "云州", "LOC"), Entity(8, 12, "云州大学", "ORG")]
    warnings = []
    document = Document("Norwick 云州大学", entities=entities, place="a:3")
    check_labels(document, warnings.append, with_body=False)
    chunks = title_chunks(document)
    assert chunks == [Chunk(0, 1, "LOC"), Chunk(1, 5, "ORG")]
    assert warnings == [
        "a:3: 'Nor' at 0..3 of the title is part of a word, so training uses 'Norwick'",
        "a:3: '云州' at 8..10 of the title overlaps another entity, so training leaves it out",
    ]


def test_transition_counts_include_the_start_and_the_end():
    counts = count_transitions([[1, 2, 0], [0], []], gistner.Scheme("BIO", ["A"]))
    assert counts.tolist() == [[0, 0, 0, 2], [0, 0, 1, 0], [1, 0, 0, 0], [1, 1, 0, 0]]


@pytest.mark.parametrize("seed", range(10))
def test_body_clauses_keep_every_label_on_its_text(seed):
    body = "今天，林若川到了，又走了。云州很大\nSt. Calder is near. Yes"
    names = ["林若川", "云州", "St. Calder"]
    entities = [Entity(body.index(name), body.index(name) + len(name), name, "X", "body") for name in names]
    clauses = list(body_clauses(Document("标题", body, entities=entities), random.Random(seed)))
    assert [clause.title[e.start : e.end] for clause in clauses for e in clause.entities] == names
    assert not any(e.text in clause.body for clause in clauses for e in clause.entities)
    assert not has_labelled_body(Document("标题", body, entities=[]))


def test_a_swapped_name_changes_title_gist_and_labels_together():
    def example(title, *chunks):
        return Example(Passage(title, position_offsets(title), [Evidence(0, 3, "云州市")]), chunks)

    original = example("云州有顾青", Chunk(0, 2, "LOC"), Chunk(3, 5, "PER"))
    augmenter = Augmenter([original, example("落霞岛", Chunk(0, 3, "LOC"))], Settings(swap_entities=1))
    varied = [augmenter.vary(original, random.Random(seed)) for seed in range(20)]
    assert {(passage.text, passage.gist[0].text, *chunks) for passage, chunks, *_ in varied} == {
        ("云州有顾青", "云州市", (0, 2, "LOC"), (3, 5, "PER")),
        ("落霞岛有顾青", "落霞岛市", (0, 3, "LOC"), (4, 6, "PER")),
    }


def test_names_are_invented_or_shortened_only_where_the_gist_shows_them():
    def example(title, *gist):
        passage = Passage(title, position_offsets(title), [Evidence(0, len(text), text) for text in gist])
        return Example(passage, [Chunk(0, len(title), "LOC")])

    with_gist, without = example("云州", "在云州"), example("青禾县")
    settings = Settings(swap_entities=1, invent_names=1, optional_suffixes="县")
    augmenter = Augmenter([with_gist, without], settings)
    varied = [augmenter.vary(with_gist, random.Random(seed)).passage for seed in range(40)]
    assert {(passage.text, passage.gist[0].text) for passage in varied} == {
        ("云州", "在云州"),
        ("青州", "在青州"),
        ("青禾", "在青禾县"),
        ("云禾", "在云禾县"),
    }
    assert {augmenter.vary(without, random.Random(seed)).passage.text for seed in range(40)} == {
        "云州",
        "青禾县",
    }
