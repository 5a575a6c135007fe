import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from rich.console import Console

import corpus
import gistner
from conftest import TINY_CONV
from gistner import Chunk, Document, Entity, InputError, Scheme
from gistner_plugins.network import Encoded
from gistner_plugins.taggers.lattice_modules import SoftmaxModule
from gistner_plugins.training.augmentation import Augmenter
from gistner_plugins.training.examples import Example, soft_targets, tag_matrix
from gistner_plugins.training.fitting import Fitting, Sources
from gistner_plugins.training.language import for_language_of
from gistner_plugins.training.settings import Settings
from gistner_plugins.training.teaching import Teacher, as_teacher, lessons, taught_examples, with_known_names
from gistner_plugins.training.trainer import settled
from support import passage, tensors

SCHEME = Scheme("BIO", ["LOC", "ORG"])


def fitting(folder, sources, *overrides):
    recipe = gistner.read_recipe("conv-windows", [*TINY_CONV, "tagger.name=softmax", *overrides])
    recipe, settings = settled(recipe, sources)
    return Fitting(recipe, settings, sources, folder, gistner.default_registry(), Console(quiet=True))


def loss(example, probabilities):
    module = SoftmaxModule(5, 5, 0.0)
    module.emit = torch.nn.Identity()
    tags = tag_matrix([example], SCHEME)
    inputs = tensors(soft_targets([example], tags, SCHEME))
    states = torch.tensor([probabilities]).log()
    return module.loss(Encoded(states), inputs, torch.as_tensor(tags), torch.ones(tags.shape) > 0).item()


ODDS = [[0.1, 0.6, 0.1, 0.1, 0.1], [0.4, 0.1, 0.1, 0.3, 0.1]]


def test_an_unmarked_label_is_not_wrong_where_nothing_is_marked():
    example = Example(passage("京城"), [Chunk(0, 1, "LOC")])
    assert loss(example, ODDS) == pytest.approx(-np.log([0.6, 0.4]).mean())
    assert loss(example._replace(unmarked=("ORG",)), ODDS) == pytest.approx(-np.log([0.6, 0.8]).mean())


def test_a_teachers_doubts_are_the_target_except_where_a_tag_is_certain():
    odds = np.array([[0, 0, 0, 0, 0], [51, 0, 0, 204, 0]], dtype=np.uint8)
    expected = -(np.log(0.6) + 0.2 * np.log(0.4) + 0.8 * np.log(0.3)) / 2
    assert loss(Example(passage("京城"), [Chunk(0, 1, "LOC")], odds=odds), ODDS) == pytest.approx(expected)


def test_a_titles_name_is_marked_in_its_body_unless_it_lies_in_a_longer_one():
    odds = np.ones((11, 5), dtype=np.uint8)
    taught = Example(passage("云州大学在云州，云州好"), [Chunk(0, 4, "ORG"), Chunk(8, 9, "ORG")], odds=odds)
    marked = with_known_names(taught, [Entity(3, 5, "云州", "LOC")])
    assert marked.chunks == [Chunk(0, 4, "ORG"), Chunk(5, 7, "LOC"), Chunk(8, 10, "LOC")]
    assert np.flatnonzero(marked.odds.sum(1) == 0).tolist() == [5, 6, 8, 9]
    assert odds.all()


def test_a_swapped_name_is_certain_and_the_other_doubts_stay_in_place():
    odds = np.arange(1, 21, dtype=np.uint8).reshape(4, 5)
    taught = Example(passage("去云州了"), [Chunk(1, 3, "LOC")], odds=odds)
    augmenter = Augmenter([Example(passage("落霞岛"), [Chunk(0, 3, "LOC")])], Settings(swap_entities=1))
    varied = augmenter.vary(taught, random.Random(0))
    assert varied.passage.text == "去落霞岛了"
    assert varied.odds[:, 0].tolist() == [1, 0, 0, 0, 16]


def test_lessons_never_read_a_bodys_labels():
    hidden = Entity(0, 2, "白沙", "LOC", field="body")
    labelled = Document("云州", "白沙下雨。云州天晴。", entities=[Entity(0, 2, "云州", "LOC"), hidden])
    found = list(lessons([labelled, Document("顾青来了")], Settings(), None))
    assert [(title.title, bool(title.entities), [e.text for e in known]) for title, known in found] == [
        ("白沙下雨", False, ["云州"]),
        ("云州天晴", False, ["云州"]),
        ("顾青来了", False, []),
    ]


def test_a_teachers_labels_are_made_once(tiny_folder, tmp_path):
    model = gistner.load(tiny_folder("conv-crf"))

    def taught(run):
        pending = lessons([Document("顾青访问云州"), Document("\u200b")], Settings(), None)
        return list(taught_examples(Teacher(model.pipeline, run), model.pipeline, pending, tmp_path))

    first, again = taught(model.run), taught(None)
    assert first[0].chunks == again[0].chunks == [Chunk(0, 2, "PER"), Chunk(4, 6, "LOC")]
    assert again[0].odds.argmax(1).tolist() == model.pipeline.scheme.encode(first[0].chunks, 6)


@pytest.mark.parametrize("name", ["conv-crf", "bert-softmax"])
def test_a_teacher_gives_the_same_labels_in_bf16(name, tiny_folder, tmp_path):
    model = gistner.load(tiny_folder(name))

    def taught(bf16):
        pending = lessons([Document("顾青访问云州")], Settings(), None)
        return next(taught_examples(as_teacher(model, bf16), model.pipeline, pending, tmp_path / str(bf16)))

    exact, quick = taught(False), taught(True)
    assert quick.chunks == exact.chunks != []
    np.testing.assert_allclose(quick.odds.astype(int), exact.odds, atol=10)


def test_self_training_learns_from_every_clause_and_resumes_exactly(tmp_path):
    people = corpus.NAMES["zh"]["PER"]
    documents = [
        Document(
            f"记者专访{name}的故事",
            f"大家感谢{name}的帮助。天气很好。",
            entities=[Entity(4, 4 + len(name), name, "PER")],
        )
        for name in people * 10
    ]
    dev = [Document(f"大家感谢{n}的帮助", entities=[Entity(4, 4 + len(n), n, "PER")]) for n in people]
    settings = ["training.self_training=2", "training.batch_size=8", "training.checkpoint_seconds=0"]
    first = fitting(tmp_path, Sources(documents, dev), *settings, "training.epochs=6").run()
    assert first.history.dev_f1[-1] == 1
    taught = np.load(tmp_path / "taught/0.npz")["tags"]
    assert len(taught) == sum(len(document.body) - 2 for document in documents)
    assert first.settings.batch_size == 24
    resumed = fitting(tmp_path, Sources(documents, dev), *settings, "training.epochs=6").run()
    torch.testing.assert_close(resumed.network.state_dict(), first.network.state_dict(), atol=0, rtol=0)


def test_loaders_do_not_change_the_weights(tmp_path):
    sources = Sources(corpus.documents(60, seed=1), corpus.documents(9, seed=2))
    settings = ["training.epochs=1", "encoder.pool_gist=true"]
    alone, helped = (
        fitting(tmp_path / str(count), sources, *settings, f"training.loaders={count}").run()
        for count in (0, 1)
    )
    torch.testing.assert_close(alone.network.state_dict(), helped.network.state_dict(), atol=0, rtol=0)


@pytest.mark.parametrize(
    ("unmarked", "tagger", "message"),
    [("LOC", "softmax", "must be a list"), (["LOC"], "crf", "needs the softmax tagger")],
)
def test_unmarked_labels_that_cannot_be_used_are_refused_with_their_place(
    tmp_path, unmarked, tagger, message
):
    documents = corpus.documents(9, seed=1)
    documents[4] = replace(documents[4], metadata={"unmarked": unmarked}, place="train.jsonl:5")
    with pytest.raises(InputError, match=f"train.jsonl:5: .*{message}"):
        fitting(tmp_path, Sources(documents, documents), f"tagger.name={tagger}")


@pytest.mark.parametrize(
    ("title", "checkpoint", "languages"),
    [
        ("苹果iPhone 12在云州发布", "bert-base-chinese", ("zh",)),
        ("Rain Falls on the Town of Norwick", "bert-base-cased", ("en",)),
        (
            "Starker Regen fällt seit Tagen über der kleinen Stadt in Bayern",
            "bert-base-multilingual-cased",
            (),
        ),
        ("東京で大雨がふっている", "bert-base-multilingual-cased", ()),
    ],
)
def test_the_default_recipes_checkpoint_follows_the_language(title, checkpoint, languages):
    recipe = for_language_of(gistner.read_recipe("gistner"), [Document(title)])
    assert (recipe.encoder.checkpoint, recipe.languages) == (f"google-bert/{checkpoint}", languages)
