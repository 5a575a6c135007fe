from functools import cache

import pytest

import corpus
import gistner
import stateful_plugin
from gistner_plugins.training.trainer import train

TINY_CONV = [
    "encoder.width=32",
    "encoder.bigram_width=4",
    "training.epochs=12",
    "training.learning_rate=1e-2",
]
TINY_BERT = ["encoder.freeze_embeddings=false", "training.epochs=20", "training.encoder_learning_rate=3e-3"]

# name: (recipe, checkpoint family, overrides)
TINY_MODELS = {
    "conv-crf": ("conv-windows", None, TINY_CONV),
    "conv-stateful": (
        "conv-windows",
        None,
        [*TINY_CONV, "keywords.name=characters", "tagger.name=stepping", "decoder.name=greedy", "scheme=BIO"],
    ),
    "conv-seq2seq": (
        "conv-windows",
        None,
        [
            *TINY_CONV,
            "tagger.name=seq2seq",
            "decoder.name=restricted-beam",
            "tagger.dropout=0.1",
            "tagger.width=24",
            "tagger.threshold=0",
        ],
    ),
    "bert-softmax": ("bert-windows-zh", "Bert", TINY_BERT),
    "roberta-crf": ("bert-windows-en", "Roberta", [*TINY_BERT, "tagger.name=crf", "encoder.layers=1"]),
}

_LSTM = ["encoder.character_width=16", "encoder.hidden_width=16", "encoder.dropout=0.1", "tagger.dropout=0.1"]
_LSTM += ["training.epochs=5", "training.learning_rate=2e-2"]
_BERT = ["training.epochs=12", "training.batch_size=16", "training.encoder_learning_rate=3e-3"]
_BERT += ["training.learning_rate=5e-3"]
_TITLE_ONLY = ("bilstm-crf", "softlexicon", "bert-crf", "wwm-crf", "bert-crf-ds", "wwm-crf-ds")
TSNER_MODELS = {
    "bilstm-crf": ("bilstm-crf", None, _LSTM),
    "softlexicon": ("softlexicon", None, [*_LSTM, "encoder.word_width=8"]),
    **{name: (name, "Bert", [*_BERT, "encoder.layers=1", "training.epochs=6"]) for name in _TITLE_ONLY[2:]},
    "longformer": ("longformer", "Bert", [*_BERT, "encoder.window=8", "encoder.max_length=96"]),
    "direct-fusion": ("direct-fusion", "Bert", _BERT),
    "gist-sbert": ("gist-sbert", "Bert", [*_BERT, "selector.checkpoint={checkpoint}"]),
    **{
        f"gist-{name}": (f"gist-{name}", "Bert", _BERT)
        for name in ("first", "wmd", "bertscore", "noun", "noun-textrank", "noun-yake")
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
        if family:
            checkpoint = corpus.save_checkpoint(family, root / "checkpoint")
            overrides = [
                o.format(checkpoint=checkpoint) for o in (*overrides, "encoder.checkpoint={checkpoint}")
            ]
        chosen = gistner.read_recipe(recipe, [*overrides, "training.drop_body=0.1"], registry)
        train(chosen, corpus.documents(300, seed=1), corpus.documents(60, seed=2), root / "trained", registry)
        # Every test thus runs on a folder that has moved, and without the checkpoint that it came from.
        if family:
            (root / "checkpoint").rename(root / "gone")
        return (root / "trained").rename(root / name)

    return folder


@pytest.fixture(scope="session")
def zh_news():
    return gistner.load("zh-news")
