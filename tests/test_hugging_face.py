"""Token-classification checkpoints as models. They are tiny, random and built here."""

import json
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers

import corpus
import gistner
from gistner import Allowed, Document, GistnerError, ModelError
from gistner_plugins.commands.train import train
from gistner_plugins.decoders.viterbi import Viterbi
from gistner_plugins.hugging_face import conversion
from gistner_plugins.hugging_face.names import is_hub_name
from gistner_plugins.hugging_face.tags import arranged_head, read_tags
from gistner_plugins.taggers.lenient import LenientTagger
from gistner_plugins.training import saving
from support import assert_same_entities, awkward_documents, cli, context, records, spans, write_records

TAGS = ["I-PER", "B-LOC", "O", "B-PER", "I-LOC"]
TITLES = ["Mara Quill visits East Haven", "Rain falls on Norwick", "A talk with Ilse Varga today"]
NAME, COMMIT = "someone/tiny-ner", "0123456789" * 4


def save_classifier(family, folder):
    corpus.save_checkpoint(family, folder)
    model = transformers.AutoModelForTokenClassification.from_pretrained(
        folder, id2label=dict(enumerate(TAGS)), num_hidden_layers=1
    )
    model.classifier.weight.data *= 30  # so that the tags are as decided as a trained model's
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return save_classifier("Bert", tmp_path_factory.mktemp("checkpoint") / "tiny-ner")


@pytest.fixture(scope="module")
def fetched(bert, tmp_path_factory):
    """The model, by its name on the hub, and the environment in which it has been fetched and converted."""
    root = tmp_path_factory.mktemp("caches")
    repository = root / "hub" / "models--someone--tiny-ner"
    shutil.copytree(bert, repository / "snapshots" / COMMIT)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(COMMIT)
    env = {"HF_HUB_CACHE": str(root / "hub"), "HF_HUB_OFFLINE": "1", "GISTNER_CACHE": str(root / "gistner")}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GISTNER_CACHE", env["GISTNER_CACHE"])
        patch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", env["HF_HUB_CACHE"])
        patch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
        return gistner.load(NAME, runtime="onnx", threads=1), env


@pytest.fixture
def exports(tmp_path, monkeypatch):
    """An empty cache, and an exporter that notes its calls and fails, since a real export takes seconds."""
    calls = []

    def refuse(*arguments, **_):
        calls.append(arguments)
        raise RuntimeError("not exportable")

    monkeypatch.setenv("GISTNER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(conversion, "export_graphs", refuse)
    return calls


@pytest.fixture
def checkpoint(bert, tmp_path, exports):
    return shutil.copytree(bert, tmp_path / "mine")


def without_torch(*arguments, env):
    program = "import sys, gistner.cli; sys.modules.update(torch=None, transformers=None); gistner.cli.main()"
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True, timeout=120)


def test_a_hub_name_finds_the_entities_of_the_transformers_pipeline(fetched, bert):
    model, _ = fetched
    pipeline = transformers.pipeline("token-classification", str(bert), aggregation_strategy="first")
    expected = [[(e["start"], e["end"], e["entity_group"]) for e in found] for found in pipeline(TITLES)]
    assert [[(e.start, e.end, e.label) for e in r.entities] for r in model.tag_many(TITLES)] == expected
    assert all(expected)
    assert (model.name, model.manifest.recipe.encoder.checkpoint) == ("tiny-ner", f"{NAME}@{COMMIT}")


def test_later_loads_need_neither_torch_nor_the_network(fetched):
    model, env = fetched
    (record,) = records(without_torch("tag", "--model", NAME, "--title", TITLES[0], env=env).stdout)
    assert [e["text"] for e in record["entities"]] == [e.text for e in model.tag(TITLES[0]).entities]


def test_offsets_are_exact_whatever_the_batch_and_runtime(fetched):
    model, _ = fetched
    documents = awkward_documents(40)
    results = list(model.tag_many(documents))
    assert not any(result.error for result in results)
    assert all(r.title[start:end] == text for r in results for start, end, text, _ in spans(r))
    in_torch = gistner.load(model.pipeline.encoder.context.folder, runtime="torch", threads=1)
    assert_same_entities(results, (in_torch.tag(d["title"]) for d in documents))


def test_a_long_title_is_windowed_and_control_tokens_in_it_are_text(fetched):
    pipeline = fetched[0].pipeline
    title = "Rain falls on Norwick [SEP] " * 40
    inputs = pipeline.featurise([pipeline.prepare(Document(title))])
    ids, tokenizer = inputs["input_ids"], pipeline.encoder.tokenizer
    assert len(ids) > 1
    assert (ids == tokenizer.token_to_id("[SEP]")).sum() == len(ids)
    read = ids.flatten()[inputs["positions"][0]].reshape(40, -1)
    assert (read == read[0]).all()
    assert tokenizer.id_to_token(read[0, 0]) == "rain"


@pytest.mark.parametrize("family", ["Roberta", "XLMRoberta", "DistilBert", "DebertaV2"])
def test_each_family_sees_its_own_subwords_and_gives_its_own_probabilities(family, tmp_path, exports):
    folder = save_classifier(family, tmp_path / family)
    title = "Tobin's talk,  (Norwick) 今天下雨"
    encoded = transformers.AutoTokenizer.from_pretrained(folder)(title, return_tensors="pt")
    logits = transformers.AutoModelForTokenClassification.from_pretrained(folder)(**encoded).logits

    model = gistner.load(folder)
    passage = model.pipeline.prepare(Document(title))
    inputs = model.pipeline.featurise([passage])
    assert inputs["input_ids"].tolist() == encoded["input_ids"].tolist()
    firsts = [encoded.char_to_token(start) for start, _ in passage.offsets]
    columns = [TAGS.index(tag) for tag in model.pipeline.scheme.tags]
    expected = logits.softmax(-1)[0, firsts][:, columns].detach()
    np.testing.assert_allclose(np.exp(model.run("main", inputs)["emissions"][0]), expected, atol=1e-4)


def read_as_entities(names, sequence, tied=None):
    """What becomes of a checkpoint with these tag names that is sure of this sequence."""
    names = names.split()
    scheme, rows = read_tags(names)
    weight, bias = arranged_head((20 * np.eye(len(names)), np.zeros(len(names))), scheme, rows)
    logits = torch.tensor(weight.T[[names.index(tag) for tag in sequence.split()]] + bias)
    inputs = {"lengths": np.array([len(logits)])} | ({"tied": np.array([tied])} if tied else {})
    outputs = {"emissions": logits.log_softmax(-1)[None].numpy()}
    scores = LenientTagger(None, context(scheme)).score(lambda *_: outputs, inputs)
    ((path,),) = Viterbi(None, context(scheme)).decode(scores, Allowed.by_scheme(scheme, scores.lengths))
    assert np.exp(path.score) > 0.99
    return scheme.decode(path.tags)


TWO_THEN_ONE = [(0, 2, "X"), (2, 3, "X"), (4, 5, "Y")]


@pytest.mark.parametrize(
    ("names", "sequence", "expected"),
    [
        ("I-Y B-X O I-X B-Y", "B-X I-X B-X O B-Y", TWO_THEN_ONE),
        ("O B-X I-X B-Y I-Y", "I-X I-X B-X O I-Y", TWO_THEN_ONE),  # IOB1
        ("O I-X E-X I-Y", "I-X E-X I-X O I-Y", TWO_THEN_ONE),  # IOE1
        ("O I-X E-X I-Y E-Y", "I-X E-X E-X O E-Y", TWO_THEN_ONE),  # IOE2
        ("O B-X I-X E-X S-X S-Y", "B-X E-X S-X O S-Y", TWO_THEN_ONE),
        ("O B-X M-X E-X S-X", "B-X M-X E-X S-X", [(0, 3, "X"), (3, 4, "X")]),
        ("O B-X I-X L-X U-X U-Y", "B-X L-X U-X O U-Y", TWO_THEN_ONE),
        ("[PAD] o b_X i_X b_Y", "b_X i_X b_X o b_Y", TWO_THEN_ONE),
        ("O X-B X-I Y-B", "X-B X-I X-B O Y-B", TWO_THEN_ONE),
        ("O I-X I-Y", "I-X I-X I-Y", [(0, 2, "X"), (2, 3, "Y")]),
        ("O B-art-film I-art-film", "O B-art-film I-art-film", [(1, 3, "art-film")]),
        ("O E-MAIL NAME art-film", "E-MAIL E-MAIL O art-film", [(0, 2, "E-MAIL"), (3, 4, "art-film")]),
        ("B I O", "B I O", [(0, 2, "ENTITY")]),
        ("NOUN VERB", "NOUN NOUN VERB", [(0, 2, "NOUN"), (2, 3, "VERB")]),
    ],
)
def test_every_tag_scheme(names, sequence, expected):
    assert read_as_entities(names, sequence) == expected


@pytest.mark.parametrize(("names", "tag"), [("O B-X I-X", "B-X"), ("O B-X E-X S-X", "S-X")])
def test_positions_that_share_a_subword_are_one_entity(names, tag):
    found = read_as_entities(names, f"{tag} {tag} {tag}", tied=[False, True, False])
    assert found == [(0, 2, "X"), (2, 3, "X")]


def test_a_word_with_vowel_signs_is_read_whole(fetched):
    pipeline = fetched[0].pipeline
    inputs = pipeline.featurise([pipeline.prepare(Document("भारत Norwick"))])
    assert inputs["tied"].tolist() == [[False, True, True, False]]


@pytest.mark.parametrize("names", [["O"], ["O", "B-X", "b-X"]])
def test_tags_that_cannot_be_read_are_refused(names):
    with pytest.raises(ModelError, match="Correct id2label"):
        read_tags(names)


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_folder_is_converted_once_even_by_rivals_and_again_when_it_changes(checkpoint, exports, capsys):
    with ThreadPoolExecutor(3) as pool:
        models = list(pool.map(gistner.load, [checkpoint] * 3))
    assert len(exports) == len({model.fingerprint for model in models}) == 1
    assert (models[0].runtime, models[0].manifest.extras) == ("torch", ["train"])
    assert "will need torch" in capsys.readouterr().err
    edit_config(checkpoint, id2label={row: tag.replace("LOC", "GPE") for row, tag in enumerate(TAGS)})
    assert gistner.load(checkpoint).labels == ("GPE", "PER")


def test_training_continues_from_a_checkpoint_with_a_new_label(checkpoint, tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "export_graphs", conversion.export_graphs)
    rain = [{"start": 0, "end": 4, "label": "WEATHER"}, {"start": 14, "end": 21, "label": "LOC"}]
    talk = [{"start": 12, "end": 22, "label": "PER"}]
    labelled = [{"title": TITLES[1], "entities": rain}, {"title": TITLES[2], "entities": talk}]
    file = [write_records(tmp_path / "train.jsonl", labelled * 40)]
    rates = ["training.learning_rate=1e-2", "training.encoder_learning_rate=1e-2", "training.precision=fp32"]
    train(file, file, tmp_path / "more", start=str(checkpoint), overrides=rates)
    model = gistner.load(tmp_path / "more")
    assert model.labels == ("LOC", "PER", "WEATHER")
    assert spans(model.tag(TITLES[1])) == [(0, 4, "Rain", "WEATHER"), (14, 21, "Norwick", "LOC")]


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_tensors_in_a_pickle_are_read_and_code_in_one_is_not_run(checkpoint, fetched, tmp_path):
    weights = transformers.AutoModelForTokenClassification.from_pretrained(checkpoint).state_dict()
    torch.save(weights, checkpoint / "pytorch_model.bin")
    (checkpoint / "model.safetensors").unlink()
    assert_same_entities(gistner.load(checkpoint).tag_many(TITLES), fetched[0].tag_many(TITLES))
    torch.save({"weights": Trap(tmp_path / "ran")}, checkpoint / "pytorch_model.bin")
    with pytest.raises(GistnerError, match="which gistner does not run"):
        gistner.load(checkpoint)
    assert not (tmp_path / "ran").exists()


def with_own_code(folder):
    (folder / "own.py").write_text("raise SystemExit('it ran')")
    edit_config(folder, model_type="own", auto_map={"AutoConfig": "own.Config"})


def without_head(folder):
    transformers.AutoModel.from_pretrained(folder).save_pretrained(folder)
    edit_config(folder, architectures=None)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda f: edit_config(f, architectures=["BertForMaskedLM"]),
            "BertForMaskedLM, not a token classifier",
        ),
        (without_head, "not a trained token classifier"),
        (lambda f: edit_config(f, id2label={0: "O", 1: "X"}), "no classifier.bias that fits"),
        (with_own_code, "custom code"),
        (lambda f: (f / "tokenizer.json").unlink(), "has no tokenizer"),
        (lambda f: (f / "model.safetensors").write_text("cut short"), "Cannot open the checkpoint"),
        (lambda f: (f / "config.json").write_text("{"), "not a checkpoint's configuration"),
    ],
)
def test_an_unusable_checkpoint_is_explained_and_leaves_nothing(checkpoint, tmp_path, spoil, message):
    spoil(checkpoint)
    with pytest.raises(GistnerError, match=message):
        gistner.load(checkpoint)
    assert {path.name for path in tmp_path.glob("cache/*/*")} <= {".lock"}


def test_a_missing_extra_is_named(checkpoint):
    done = without_torch("tag", "--model", checkpoint, "--title", "Norwick", env={})
    assert done.stderr.startswith("error: This needs torch, which comes with gistner's [train] extra")


def test_a_mistyped_path_or_ready_made_name_is_not_a_hub_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    for name in ("en-nwes", "runs/bset", "./a/b", "../a", "/a/b", "~/a", "a/b/c", "a/b/", Path("a/b")):
        with pytest.raises(ModelError, match="neither a folder nor one of: en-news, "):
            gistner.load(name)
    assert is_hub_name("runs/best@main")


class EmptyHub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(404)
        self.send_header("X-Error-Code", "RepoNotFound")
        self.end_headers()


def test_an_unknown_name_and_an_absent_hub_are_told_apart(tmp_path):
    with HTTPServer(("127.0.0.1", 0), EmptyHub) as hub:
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "NO_PROXY": "127.0.0.1"}
        env |= {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "0", "GISTNER_CACHE": str(tmp_path)}
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        unknown = cli("tag", "--model", NAME, "--title", "Norwick", env=env)
        hub.shutdown()
    assert "the Hugging Face hub does not offer it" in unknown.stderr
    assert "Check the network" in cli("tag", "--model", "en-news", "--title", "Norwick", env=env).stderr


def test_the_en_news_recipe_reads_capitals_as_the_body_spells_them(tmp_path, exports):
    folder = save_classifier("Roberta", tmp_path / "cased")
    source = gistner.default_registry().get("model", "en-news").path
    recipe = source.read_text().replace(gistner.read_recipe(source).encoder.checkpoint, folder.as_posix())
    (tmp_path / "mine.toml").write_text(recipe)
    model = gistner.load(tmp_path / "mine.toml")
    title, body = TITLES[0], "Each year Mara Quill visits East Haven by boat."
    loud, printed = model.tag(title.upper(), body), model.tag(title, body)
    assert spans(loud) == [(start, end, text.upper(), label) for start, end, text, label in spans(printed)]
    assert loud.entities
    assert [e.score for e in loud.entities] == [e.score for e in printed.entities]
    assert all(entity.evidence for entity in loud.entities)


def test_a_recipe_that_needs_training_is_not_a_model():
    with pytest.raises(ModelError, match="needs training"):
        gistner.load(gistner.default_registry().get("recipe", "conv-windows").path)
