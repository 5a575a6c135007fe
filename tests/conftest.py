import gc
from functools import cache

import pytest
import torch

import corpus
import gistner
import stateful_plugin
from gistner_plugins.training.trainer import train

# A full collection walks all of torch and transformers, and by default every export sets off a few.
gc.set_threshold(100_000)

TINY_CONV = [
    "encoder.width=32",
    "encoder.bigram_width=4",
    "training.epochs=12",
    "training.learning_rate=1e-2",
]
TINY_BERT = ["encoder.freeze_embeddings=false", "training.epochs=20", "training.encoder_learning_rate=3e-3"]

# An export takes seconds a layer, and networks this small are slower in bf16. So only conv-crf, bert-softmax
# and longformer keep their depth, and only conv-crf and roberta-crf leave the precision to the machine.
_FP32 = "training.precision=fp32"
SHALLOW_CONV = [*TINY_CONV, _FP32, "encoder.shared_dilations=[2]", "encoder.title_dilations=[1]"]

# name: (recipe, checkpoint family, overrides)
TINY_MODELS = {
    "conv-crf": ("conv-windows", None, TINY_CONV),
    "conv-stateful": (
        "conv-windows",
        None,
        [
            *SHALLOW_CONV,
            "keywords.name=characters",
            "tagger.name=stepping",
            "decoder.name=greedy",
            "scheme=BIO",
        ],
    ),
    "conv-seq2seq": (
        "conv-windows",
        None,
        [
            *SHALLOW_CONV,
            "tagger.name=seq2seq",
            "decoder.name=restricted-beam",
            "tagger.dropout=0.1",
            "tagger.width=24",
            "tagger.threshold=0",
        ],
    ),
    "bert-softmax": ("bert-windows-zh", "Bert", [*TINY_BERT, _FP32]),
    "roberta-crf": ("bert-windows-en", "Roberta", [*TINY_BERT, "tagger.name=crf", "encoder.layers=1"]),
}

_LSTM = ["encoder.character_width=16", "encoder.hidden_width=16", "encoder.dropout=0.1", "tagger.dropout=0.1"]
_LSTM += ["training.epochs=5", "training.learning_rate=2e-2", _FP32]
_BERT = ["training.epochs=8", "training.batch_size=16", "training.encoder_learning_rate=3e-3"]
_BERT += ["training.learning_rate=5e-3", "encoder.layers=1", _FP32]
_TITLE_ONLY = ("bilstm-crf", "softlexicon", "bert-crf", "wwm-crf", "bert-crf-ds", "wwm-crf-ds")
TSNER_MODELS = {
    "bilstm-crf": ("bilstm-crf", None, _LSTM),
    "softlexicon": (
        "softlexicon",
        None,
        [*_LSTM, "encoder.word_width=8", "encoder.lexicon={sources}/words.txt"],
    ),
    **{name: (name, "Bert", [*_BERT, "training.epochs=6"]) for name in _TITLE_ONLY[2:]},
    "longformer": (
        "longformer",
        "Bert",
        [*_BERT, "encoder.layers=2", "encoder.window=8", "encoder.max_length=96"],
    ),
    "direct-fusion": ("direct-fusion", "Bert", _BERT),
    "gist-sbert": ("gist-sbert", "Bert", [*_BERT, "selector.checkpoint={checkpoint}", "selector.layers=1"]),
    "gist-bertscore": ("gist-bertscore", "Bert", [*_BERT, "selector.layers=1"]),
    **{
        f"gist-{name}": (f"gist-{name}", "Bert", _BERT)
        for name in ("first", "wmd", "noun", "noun-textrank", "noun-yake")
    },
}

_WORDS = ["encoder.word_width=16", "encoder.dropout=0.1", "tagger.dropout=0.1", "training.whole=false"]
_WORDS += ["training.epochs=8", "training.learning_rate=2e-2", "encoder.word_dropout=0.02"]
_WORD_LSTM = [*_WORDS, "encoder.hidden_width=16", "encoder.character_width=8"]
SC_NER_MODELS = {
    "sc-ner": ("sc-ner", "Bert", [*_WORD_LSTM, "tagger.width=24", "tagger.recall_loss=0"]),
    **{name: (name, "Bert", _WORD_LSTM) for name in ("bilstm-cnn-crf", "bilstm-lstm-crf")},
    **{name: (name, "Bert", _WORDS) for name in ("feature-crf", "feature-crf-hand")},
}
TITLE_ONLY = (*_TITLE_ONLY, *SC_NER_MODELS)
TINY_MODELS |= TSNER_MODELS | SC_NER_MODELS
# Given one checkpoint, each of these trains the same model as its twin.
TWINS = {"wwm-crf": "bert-crf", "wwm-crf-ds": "bert-crf-ds"}


def pytest_runtest_setup():
    """Tiny networks gain nothing from a second thread, and loading on the torch runtime turns it on."""
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def registry():
    registry = gistner.Registry()
    registry.register(stateful_plugin, "stateful-plugin")
    return registry


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory, registry):
    """Trains each of TINY_MODELS once, when it is first asked for."""

    @cache
    def folder(name):
        root = tmp_path_factory.mktemp(name)
        recipe, family, overrides = TINY_MODELS[name]
        sources = root / "sources"
        sources.mkdir()
        (sources / "words.txt").write_text("\n".join(corpus.WORDS), encoding="utf-8")
        if family:
            corpus.save_checkpoint(family, sources / "checkpoint")
            overrides = [*overrides, "encoder.checkpoint={checkpoint}"]
        overrides = [o.format(sources=sources, checkpoint=sources / "checkpoint") for o in overrides]
        chosen = gistner.read_recipe(recipe, [*overrides, "training.drop_body=0.1"], registry)
        train(chosen, corpus.documents(300, seed=1), corpus.documents(60, seed=2), root / "trained", registry)
        # Every test thus runs on a folder that has moved, and without the files that it came from.
        sources.rename(root / "gone")
        return (root / "trained").rename(root / name)

    return folder


@pytest.fixture(scope="session")
def zh_news():
    return gistner.load("zh-news")
