"""One suite that every kind of model passes, with the invariants of docs/architecture.md."""

import random

import pytest

import corpus
import gistner
from conftest import TINY_MODELS, TITLE_ONLY
from gistner import Allowed, Document
from support import assert_same_entities, awkward_documents, spans


@pytest.fixture(scope="module", params=TINY_MODELS)
def folder(request, tiny_folder):
    return tiny_folder(request.param)


@pytest.fixture(scope="module")
def model(folder, registry):
    return gistner.load(folder, runtime="onnx", registry=registry)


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


def test_invariant_4_a_long_title_is_read_to_its_end(model):
    filler = "明天天气转晴" * 200
    first, second = (
        model.tag(filler + ending, "云州 ; 林若川") for ending in ("林若川访问云州", "明天天气转晴。")
    )
    assert spans(first) != spans(second)
    assert max(entity.end for entity in first.entities) > len(filler)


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
    for (path,) in pipeline.decoder.decode(pipeline.tagger.score(model.run, inputs), allowed):
        assert pipeline.scheme.encode(pipeline.scheme.decode(path.tags), len(path.tags)) == path.tags


@pytest.mark.parametrize("body", ["", None])
def test_invariant_6_the_body_is_optional(model, body):
    assert spans(model.tag("林若川访问云州", body)) == [(0, 3, "林若川", "PER"), (5, 7, "云州", "LOC")]
    assert spans(model.tag("Tobin visits Norwick", body)) == [
        (0, 5, "Tobin", "PER"),
        (13, 20, "Norwick", "LOC"),
    ]
