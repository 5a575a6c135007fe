"""The parts of SC-NER: its LSTMs, its classifier and its gate."""

from collections import Counter

import numpy as np
import pytest
import torch

import corpus
import gistner
from gistner import RecipeError
from gistner_plugins.encoders.recurrent import BothWays
from gistner_plugins.encoders.word_level import FeatureOptions, hand_features
from gistner_plugins.encoders.word_modules import FeatureModule
from gistner_plugins.network import Encoded
from gistner_plugins.taggers.seq2seq import Seq2SeqOptions
from gistner_plugins.taggers.seq2seq_module import Seq2SeqModule
from gistner_plugins.training.gate import highest_threshold
from support import assert_same_entities, spans

LENGTHS = torch.tensor([5, 1, 3])


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_padding_changes_neither_states_nor_the_last_cell():
    lstms, embedded = BothWays(4, 6), torch.randn(3, 5, 4)
    ahead, back, cell = lstms(embedded, LENGTHS)
    for row, length in enumerate(LENGTHS):
        forwards, (_, forward_cell) = lstms[0](embedded[row, :length])
        backwards, (_, backward_cell) = lstms[1](embedded[row, :length].flip(0))
        torch.testing.assert_close((ahead[row, :length], back[row, :length]), (forwards, backwards.flip(0)))
        torch.testing.assert_close(cell[row], torch.cat([forward_cell[0], backward_cell[0]]))


def tagged(**options):
    module = Seq2SeqModule(Seq2SeqOptions(width=6, **options), 8, 5).eval()
    encoded = Encoded(*(torch.randn(*shape, requires_grad=True) for shape in ((3, 5, 8), (3, 8), (3, 8))))
    return module, encoded, module(encoded, {"lengths": LENGTHS})


def test_stepping_gives_the_scores_that_training_sees():
    module, _, outputs = tagged()
    tags = torch.randint(5, (3, 5))
    expected = module.decoder.along(tags, outputs["tokens"], outputs["cell"])
    state = {"hidden": torch.zeros(3, 6), "cell": outputs["cell"]}
    for position in range(5):
        previous = tags[:, position - 1] + 1 if position else torch.zeros(3, dtype=torch.int64)
        state = module.decoder(state | {"token": outputs["tokens"][:, position], "previous": previous})
        torch.testing.assert_close(state["scores"], expected[:, position])


@pytest.mark.parametrize("joined", [True, False])
def test_the_decoder_starts_from_the_cell_and_from_the_classifier_of_the_last_state(joined):
    module, encoded, outputs = tagged(start_from_classifier=joined)

    def reaches(output):
        gradients = torch.autograd.grad(output.sum(), list(encoded), allow_unused=True, retain_graph=True)
        return [gradient is not None for gradient in gradients]

    assert reaches(outputs["probability"]) == [False, True, False]
    scores = module.decoder.along(torch.zeros(3, 5, dtype=torch.int64), outputs["tokens"], outputs["cell"])
    assert reaches(scores) == [True, joined, True]


def test_the_feature_encoder_is_linear():
    module = FeatureModule(FeatureOptions(), {"words": 4, "vector": 3}).eval()
    inputs = {"word_ids": torch.arange(4), "lengths": LENGTHS}
    inputs |= dict.fromkeys(("word_rows", "pairs"), torch.randint(4, (3, 5)))
    one, other = torch.randn(2, 4, 3)
    states = [module(inputs | {"word_vectors": v}).states for v in (one, other, (one + other) / 2)]
    torch.testing.assert_close(states[0] + states[1], 2 * states[2])


def test_hand_made_features():
    assert hand_features("NiFeCo800") == [
        *("shape XxXxXx99", "start ni", "start nif"),
        *("end 0", "end 00", "end 800", "end o800"),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_the_threshold_skips_as_much_as_the_recall_allows(seed):
    rng = np.random.default_rng(seed)
    probabilities, correct = rng.integers(1, 30, 40) / 100, rng.integers(0, 3, 40)
    affordable = rng.uniform(0, 6)
    skipped = probabilities < highest_threshold(probabilities, correct, affordable)
    assert (
        correct[skipped].sum() <= affordable < correct[probabilities <= probabilities[~skipped].min()].sum()
    )


def test_the_threshold_never_overrules_a_classifier_that_says_yes():
    assert highest_threshold(np.array([0.98, 0.99]), [0, 5], 1) == 0.5


def counting(model):
    """Counts the rows that each graph is run on."""
    rows, run = Counter(), model.run

    def counted(graph, inputs):
        rows[graph] += len(inputs["hidden" if graph == "step" else "lengths"])
        return run(graph, inputs)

    model.run = counted
    return rows


def test_sentences_that_the_classifier_rules_out_skip_the_decoder(tiny_folder):
    gated, open_ = (gistner.load(tiny_folder("sc-ner"), overrides=o) for o in ([], ["tagger.threshold=0"]))
    assert 0 < gated.manifest.recipe.tagger.threshold <= 0.5
    assert gated.fingerprint != open_.fingerprint
    rows = [counting(model) for model in (gated, open_)]
    assert gated.tag("明天天气转晴").entities == open_.tag("明天天气转晴").entities == []
    assert rows[0]["step"] == 0 < rows[1]["step"]
    documents = corpus.documents(60, seed=2)
    assert_same_entities(gated.tag_many(documents), open_.tag_many(documents))
    assert 0 < rows[0]["step"] < rows[1]["step"]


@pytest.mark.parametrize("name", ["sc-ner", "feature-crf", "conv-stateful", "bert-softmax"])
@pytest.mark.parametrize("decoder", ["beam", "restricted-beam"])
def test_the_beams_give_n_best_lists_on_every_kind_of_tagger(tiny_folder, registry, name, decoder):
    model = gistner.load(tiny_folder(name), decoder=decoder, overrides=["decoder.width=3"], registry=registry)
    result = model.tag("林若川访问云州")
    assert spans(result) == [(0, 3, "林若川", "PER"), (5, 7, "云州", "LOC")]
    scores, readings = zip(*model.n_best("林若川访问云州"), strict=True)
    assert scores[0] > scores[1] > scores[-1] and len(scores) == 3
    assert readings[0] == result.entities != readings[1]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("tagger.width=8", r"tagger.width cannot be set .* offers: decoder.mask, .*tagger.threshold"),
        ("decoder.width=0", "decoder.width = 0"),
        ("decoder.width", "has no value"),
    ],
)
def test_only_what_the_weights_allow_can_be_set_on_a_trained_model(tiny_folder, override, message):
    with pytest.raises(RecipeError, match=message):
        gistner.load(tiny_folder("sc-ner"), overrides=[override])
