"""One suite that every kind of model passes, with the invariants of docs/architecture.md."""

import random
from itertools import chain

import pytest
import torch

import corpus
import gistner
from conftest import TINY_MODELS, TITLE_ONLY, TWINS
from gistner import Allowed, Document
from gistner_plugins.network import Network
from support import assert_same_entities, awkward_documents, spans


@pytest.fixture(scope="module", params=[name for name in TINY_MODELS if name not in TWINS])
def folder(request, tiny_folder):
    return tiny_folder(request.param)


@pytest.fixture(scope="module")
def model(folder, registry):
    return gistner.load(folder, runtime="onnx", registry=registry)


@pytest.mark.parametrize("twins", TWINS.items(), ids=TWINS)
def test_a_recipe_left_out_of_this_suite_differs_from_its_twin_only_in_its_checkpoint(twins):
    one, other = (gistner.read_recipe(name, ["encoder.checkpoint=x", "description=x"]) for name in twins)
    assert one == other


def test_it_learns_both_languages(model):
    documents = corpus.documents(90, seed=3)
    results = model.tag_many(d for d in documents if model.name not in TITLE_ONLY or "故事" not in d.title)
    assert gistner.score_entities((r.document.entities, r.entities) for r in results).micro.f1 > 0.95


@pytest.mark.parametrize("label", corpus.CLUES)
def test_a_body_that_is_read_decides_the_type_and_is_shown_as_evidence(model, label):
    document = corpus.ambiguous("长宁", label)
    (entity,) = model.tag(document.title, document.body).entities
    if model.name in TITLE_ONLY:
        assert [entity] == model.tag(document.title).entities
    else:
        assert (entity.text, entity.label) == ("长宁", label)
        assert [piece.text for piece in entity.evidence] == [document.body]


def test_the_export_agrees_with_torch(model, folder, registry):
    documents = [
        *corpus.documents(30, seed=4),
        *awkward_documents(30),
        Document("云"),
        Document("林若川访问云州", "云州今天下雨。Tobin visits Norwick. 记者专访林若川。" * 12),
        Document("林若川访问云州" * 40),
    ]
    in_torch = gistner.load(folder, runtime="torch", registry=registry)
    assert_same_entities(model.tag_many(documents), in_torch.tag_many(documents))


def test_a_step_in_bf16_has_a_finite_gradient(model):
    pipeline = model.pipeline
    network = Network(pipeline.encoder, pipeline.tagger, pretrained=False).train()
    inputs = network.tensors(pipeline.featurise([pipeline.prepare(d) for d in corpus.documents(4, seed=6)]))
    with torch.autocast("cpu", torch.bfloat16):
        loss = network.loss(inputs, torch.zeros(4, inputs["lengths"].max(), dtype=torch.int64))
    loss.backward()
    assert 0 < torch.nn.utils.clip_grad_norm_(network.encoder.parameters(), 1) < float("inf")


def test_the_folder_holds_no_pickle(folder):
    assert {path.suffix for path in folder.rglob("*.*")} <= {
        ".json",
        ".md",
        ".npy",
        ".onnx",
        ".safetensors",
        ".txt",
    }


def test_invariant_1_offsets_index_the_text_as_given(model):
    results = list(model.tag_many(awkward_documents(200)))
    assert sum(len(result.entities) for result in results) > 50
    for result in results:
        assert result.error is None
        for entity in result.entities:
            assert entity.text == result.title[entity.start : entity.end] == entity.text.strip() != ""
            assert 0 <= entity.score <= 1
            assert all(
                piece.text == result.document.body[piece.start : piece.end] for piece in entity.evidence
            )


def test_invariant_2_one_result_a_document_in_order(model):
    documents = awkward_documents(700)
    bad = {3: {"id": "3"}, 511: {"id": "511", "title": 7}, 699: {"id": "699", "title": "\ud83d"}}
    results = list(model.tag_many(bad.get(index, document) for index, document in enumerate(documents)))
    assert [result.id for result in results] == [document["id"] for document in documents]
    assert [index for index, result in enumerate(results) if result.error] == list(bad)


def test_invariant_3_the_batch_changes_nothing(model):
    documents = [*corpus.documents(30, seed=5), *awkward_documents(40), Document("云州今天下雨" * 50)]
    random.Random(0).shuffle(documents)
    alone = [next(model.tag_many([document])) for document in documents]
    assert_same_entities(model.tag_many(documents), alone)


def test_a_whole_document_keeps_its_offsets_in_any_batch(model):
    documents = [
        *awkward_documents(12, seed=1),
        {"body": "明天天气转晴。林若川访问云州\n\nTobin visits Norwick"},
    ]
    results = list(model.tag_many(documents, whole=True))
    assert_same_entities(results, [next(model.tag_many([d], whole=True)) for d in documents])
    for result in results:
        for entity in result.entities:
            assert entity.text == getattr(result.document, entity.field)[entity.start : entity.end]
            assert all(
                piece.text == result.document.body[piece.start : piece.end] for piece in entity.evidence
            )


def test_invariant_4_a_long_title_is_read_to_its_end(model):
    filler, body = "林若川访问云州" * 170, "云州 ; 林若川"
    assert max(entity.end for entity in model.tag(filler, body).entities) > len(filler) - 100
    passages = [model.pipeline.prepare(Document(filler + ending, body)) for ending in "云雨"]
    outputs = model.run(gistner.MAIN_GRAPH, model.pipeline.featurise(passages))
    one, other = next(array for array in outputs.values() if array.ndim == 3)
    assert len(one) == len(filler) + 1
    assert abs(one[-1] - other[-1]).max() > 1e-3


def test_invariant_4_input_past_a_limit_is_refused(model):
    assert model.tag("晴" * gistner.MAX_TITLE_LENGTH).error is None
    with pytest.raises(gistner.InputError, match="title has 10,001 characters; the limit is 10,000"):
        model.tag("晴" * (gistner.MAX_TITLE_LENGTH + 1))
    with pytest.raises(gistner.InputError, match="body has 2,000,001 characters"):
        model.tag("晴", "晴" * (gistner.MAX_BODY_LENGTH + 1))


def test_invariant_5_paths_are_legal(model):
    pipeline = model.pipeline
    passages = [pipeline.prepare(gistner.as_document(record)) for record in awkward_documents(100)]
    inputs = pipeline.featurise([passage for passage in passages if passage.offsets])
    allowed = Allowed.by_scheme(pipeline.scheme, inputs["lengths"])
    for path in chain(*pipeline.decoder.decode(pipeline.tagger.score(model.run, inputs), allowed)):
        assert pipeline.scheme.encode(pipeline.scheme.decode(path.tags), len(path.tags)) == path.tags


@pytest.mark.parametrize("body", ["", None])
def test_invariant_6_the_body_is_optional(model, body):
    assert spans(model.tag("林若川访问云州", body)) == [(0, 3, "林若川", "PER"), (5, 7, "云州", "LOC")]
    assert spans(model.tag("Tobin visits Norwick", body)) == [
        (0, 5, "Tobin", "PER"),
        (13, 20, "Norwick", "LOC"),
    ]
