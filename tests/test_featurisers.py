import json

import numpy as np
import pytest
from tokenizers import Tokenizer

import corpus
import gistner
from gistner import Context
from gistner_plugins.encoders.conv_lexicon import Lexicon, read_lexicon
from gistner_plugins.encoders.conv_vocabulary import Vocabulary
from gistner_plugins.encoders.transformer import TransformerEncoder, TransformerOptions
from support import passage, tensors


@pytest.fixture(scope="module", params=["Bert", "DistilBert", "Roberta", "XLMRoberta", "Longformer"])
def encoder(request, tmp_path_factory):
    checkpoint = corpus.save_checkpoint(request.param, tmp_path_factory.mktemp("checkpoint"))
    options = TransformerOptions(checkpoint=str(checkpoint), layers=1)
    encoder = TransformerEncoder(options, Context(None, None, tmp_path_factory.mktemp("assets")))
    encoder.fit([])
    return encoder


def test_each_position_reads_its_own_first_subword_however_long_the_title(encoder):
    words = ["Tobin", " visits", " Norwick", " 云", "州"]
    short = encoder.featurise([passage("".join(words))])
    expected = short["input_ids"].ravel()[short["positions"][0]].tolist()
    for repeats in range(1, 40):
        inputs = encoder.featurise([passage("云"), passage("".join(words) * repeats, "云州" * 90, "Tobin")])
        assert inputs["input_ids"].shape[1] <= 64
        assert inputs["input_ids"].ravel()[inputs["positions"][1]].tolist() == expected * repeats
        assert len(set(inputs["positions"][1])) == 5 * repeats


def test_the_module_gives_a_state_a_position(encoder):
    module = encoder.module(pretrained=True)
    inputs = encoder.featurise([passage("云州" * 100, "白沙"), passage("Tobin")])
    encoded = module(tensors(inputs))
    assert (encoded.states.shape, encoded.final.shape) == ((2, 200, 32), (2, 32))
    assert module.model.config.num_hidden_layers == 1


def test_reading_only_the_title_in_the_last_layer_changes_no_state(encoder):
    module = encoder.module(pretrained=True).eval()
    inputs = tensors(encoder.featurise([passage("Tobin visits 云州", "白沙" * 9, "Calder"), passage("云州")]))
    typed = {"token_type_ids": inputs["token_type_ids"]} if module.model.config.model_type == "bert" else {}
    whole = module.model(inputs["input_ids"], attention_mask=inputs["attention_mask"], **typed)
    expected = whole.last_hidden_state.flatten(0, 1)[inputs["positions"]].detach()
    states = module(inputs).states.detach()
    np.testing.assert_allclose(states[0], expected[0], atol=1e-5)
    np.testing.assert_allclose(states[1, :2], expected[1, :2], atol=1e-5)


def test_text_never_becomes_a_control_token(encoder):
    layout = json.loads((encoder.context.assets / "layout.json").read_text())
    tokenizer = Tokenizer.from_file(str(encoder.context.assets / "tokenizer.json"))
    control = set(tokenizer.get_added_tokens_decoder()) - {layout["unknown"]}
    ids = encoder.featurise([passage("[SEP] </s> [MASK]", "<mask>[CLS]")])["input_ids"][0]
    assert [i for i in ids if i in control] == layout["before"] + layout["between"] + layout["after"]


def test_conv_aligns_pairs_and_words_within_each_document(tiny_folder):
    encoder = gistner.load(tiny_folder("conv-crf")).pipeline.encoder
    # Rows: 0 is the edge, 1-4 and 5-6 the titles, then the first document's gist, all of which is aligned.
    aligned = encoder.featurise([passage("去云州 Tobin", "云州云州", "州 TOBIN"), passage("云州")])["aligned"]
    ahead, behind = ([sorted(set(row) - {0}) for row in aligned[1:, side].tolist()] for side in (0, 1))
    assert ahead == [[], [7, 9], [11], [12], [], []]
    assert behind == [[], [], [8, 10], [12], [], []]


def test_conv_reads_widths_and_character_variants_alike(tiny_folder):
    encoder = gistner.load(tiny_folder("conv-crf")).pipeline.encoder
    one, other = (
        encoder.featurise([passage(text)]) for text in ("訪問青禾縣，Ｔｏｂｉｎ１２", "访问青禾县,Tobin12")
    )
    assert all(np.array_equal(one[name], other[name]) for name in one)


def test_the_lexicon_marks_the_longest_word_at_each_token_within_its_title(tmp_path):
    (tmp_path / "words.txt").write_text("云州 50 ns\n云州大学 3 nt\n\n大学 900 n\n", encoding="utf-8")
    vocabulary = Vocabulary([], {"學": "学"}, np.zeros(0, dtype=np.int64))
    lexicon = Lexicon(read_lexicon(str(tmp_path / "words.txt"), vocabulary))

    def features(*titles):
        identity = np.array([vocabulary.identity(character) for character in "".join(titles)])
        return lexicon.features(identity, np.repeat(range(len(titles)), [len(title) for title in titles]))

    found = features("去云州大學")
    assert (found > 0).astype(int).tolist() == [[0, 0, 0], [1, 0, 0], [0, 1, 1], [1, 0, 1], [0, 1, 0]]
    assert found[1, 0] != features("云州")[0, 0]
    assert not features("云", "州").any()
    (tmp_path / "words.txt").write_text("云州 50 ns\n大学\n", encoding="utf-8")
    with pytest.raises(gistner.RecipeError, match=r"words\.txt:2: expected a word"):
        read_lexicon(str(tmp_path / "words.txt"), vocabulary)
