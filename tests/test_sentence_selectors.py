import math
import subprocess
import sys

import numpy as np
import pytest

import corpus
import gistner
from gistner import Document
from gistner_plugins.selectors import neural
from gistner_plugins.selectors.in_order import FirstSelector, SentenceOptions
from gistner_plugins.selectors.noun import NounOptions, NounSelector
from gistner_plugins.selectors.wmd import WmdOptions, WmdSelector
from support import cli, context, fitted, records

LONG_BODY = (
    "明天天气转晴。Skies clear at last. 记者专访顾青。白沙今天下雨。Rain falls on Calder. 据说长宁市区很大。"
)


def chosen(selector, title, sentences):
    body = " ".join(sentences)
    return [sentences.index(body[start:end]) for start, end in selector.select(Document(title, body))]


def test_first_takes_five():
    sentences = [f"第{n}句。" for n in range(8)]
    assert chosen(FirstSelector(SentenceOptions(), context()), "标题", sentences) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("title", "sentences", "expected"),
    [
        # 北京 is used up by 1 and 2, and 学生 by 2 and 5; 访问 is a verb.
        (
            "学生访问北京",
            [
                "他们访问了。",
                "北京很大。",
                "学生在北京。",
                "北京下雨。",
                "天晴了。",
                "学生来了。",
                "学生走了。",
            ],
            [1, 2, 5],
        ),
        ("学生访问北京", [f"第{n}天下雨。" for n in range(7)], [0, 1, 2, 3, 4]),
        (
            "Rats and the aspirin",
            ["And the end came.", "Brats cry.", "We gave ASPIRIN.", "Rats slept."],
            [2, 3],
        ),
        (
            "Cats, dogs, rats",
            ["Cats eat.", "Cats nap.", "Dogs eat.", "Dogs nap.", "Rats eat.", "Rats nap."],
            [0, 1, 2, 3, 4],
        ),
    ],
)
def test_noun_overlap(title, sentences, expected):
    assert chosen(NounSelector(NounOptions(), context()), title, sentences) == expected


def test_wmd_moves_mass_where_nearest_neighbours_would_not(tmp_path):
    (tmp_path / "vectors.txt").write_text("east 2 0\nnorth 0 1\nwest -1 0\n")
    options = WmdOptions(vectors=str(tmp_path / "vectors.txt"), sentences=2)
    selector = fitted(WmdSelector, options, tmp_path / "assets")
    sentences = ["West.", "East east east north.", "Nothing known.", "The north and the east.", "North west."]
    # Unit vectors a quarter turn apart are √2 away, and opposite ones 2. In the last sentence, north stays
    # and east goes west, for 1; moving each a quarter turn would cost √2.
    distances = [1 + math.sqrt(2) / 2, math.sqrt(2) / 4, math.inf, 0, 1]
    assert selector.similarities("East, north", sentences) == pytest.approx(np.negative(distances), abs=1e-6)
    assert chosen(selector, "East, north", sentences) == [1, 3]
    assert chosen(selector, "Unheard of", sentences) == [0, 1]


def test_bertscore_is_the_f1_of_greedy_matches():
    title = neural.Reading(np.array([[1.0, 0], [0, 3]]), np.array([True, True]))
    sentence = neural.Reading(
        np.array([[-1.0, 0], [2, 0], [3, 4], [4, 3]]), np.array([False, True, True, True])
    )
    recall, precision = (1 + 0.8) / 2, (1 + 0.8 + 0.8) / 3
    score = neural.BertScoreSelector(neural.BertScoreOptions(), context()).compare(title, sentence)
    assert score == pytest.approx(2 * precision * recall / (precision + recall))


def test_sbert_is_the_cosine_of_mean_states_whether_saved_or_swapped_in(tmp_path):
    import torch
    import transformers

    checkpoint = corpus.save_checkpoint("Bert", tmp_path / "checkpoint")
    model, tokenizer = (
        kind.from_pretrained(checkpoint) for kind in (transformers.AutoModel, transformers.AutoTokenizer)
    )
    texts = ["林若川访问云州", "云州今天下雨。", "Rain falls on East Haven today.", "白沙", "云州今天下雨。"]
    with torch.no_grad():
        title, *others = (model(**tokenizer(t, return_tensors="pt")).last_hidden_state.mean(1) for t in texts)
    expected = [torch.cosine_similarity(title, other).item() for other in others]
    options = neural.SbertOptions(checkpoint=str(checkpoint))
    saved, swapped = (
        fitted(neural.SbertSelector, options, tmp_path / "assets"),
        neural.SbertSelector(options, context()),
    )
    swapped.swap_in()
    for selector in (saved, swapped):
        assert selector.similarities(texts[0], texts[1:]) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", ["none", "windows", "body", "first", "wmd", "bertscore"])
def test_a_selector_swaps_into_a_gist_model_whose_checkpoint_is_gone(tiny_folder, name):
    folder = tiny_folder("gist-noun-textrank")
    before = sorted(folder.rglob("*"))
    model = gistner.load(folder, selector=name)
    gist = model.pipeline.prepare(Document("长宁的故事", LONG_BODY)).gist
    assert len(gist) == {"none": 0, "windows": 1, "body": 6}.get(name, 5)
    assert [entity.text for entity in model.tag("林若川访问云州", LONG_BODY).entities] == ["林若川", "云州"]
    assert sorted(folder.rglob("*")) == before


@pytest.mark.parametrize("name", ["wmd", "bertscore"])
def test_a_swapped_selector_reads_with_the_models_trained_weights(tiny_folder, name):
    for folder in map(tiny_folder, ("gist-first", "longformer")):
        one, other = (gistner.load(folder, selector=name).pipeline.stages["selector"] for _ in range(2))
        asked = ("云州下雨", ["白沙今天下雨", "记者专访顾青", "云州下雨"])
        assert one.similarities(*asked) == other.similarities(*asked)  # new weights would be random
        assert np.argmax(one.similarities(*asked)) == 2


def test_swapping_from_the_command_line(tiny_folder):
    arguments = ("tag", "--title", "长宁的故事", "--body", LONG_BODY, "--model", tiny_folder("gist-first"))
    evidence = [
        [piece["text"] for piece in records(cli(*arguments, *swap).stdout)[0]["entities"][0]["evidence"]]
        for swap in ((), ("--selector", "body"))
    ]
    assert evidence == [[], ["据说长宁市区很大。"]]


def test_trained_models_tag_without_the_training_libraries(tiny_folder, tmp_path):
    for library in ("torch", "transformers", "jieba", "textrank4zh"):
        (tmp_path / f"{library}.py").write_text("raise ModuleNotFoundError")
    names = ("softlexicon", "longformer", "direct-fusion", "gist-wmd", "gist-sbert", "gist-noun-textrank")
    script = (
        "import sys, gistner\n"
        "for model in map(gistner.load, sys.argv[1:]):\n"
        f"    print(len(model.tag('林若川访问云州', {LONG_BODY!r}).entities))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script, *map(tiny_folder, names)], text=True, cwd=tmp_path
    )
    assert printed.split() == ["2"] * len(names)
