import numpy as np
import torch

from gistner import Document
from gistner_plugins.encoders.bilstm import BilstmEncoder, BilstmOptions
from gistner_plugins.encoders.softlexicon import SoftLexiconEncoder, SoftLexiconOptions
from support import fitted, passage, tensors


@torch.no_grad()
def test_a_word_is_read_forwards_at_its_end_and_backwards_at_its_start(tmp_path):
    encoder = fitted(BilstmEncoder, BilstmOptions(hidden_width=3), tmp_path / "a", [Document("Tobin 去云州")])
    module = encoder.module(pretrained=True).eval()
    states = module(tensors(encoder.featurise([passage(" 去\tＴｏｂｉｎ云"), passage("云州" * 9)]))).states[0]
    embedded = module.characters(torch.tensor(encoder.spell("去 Tobin云")))
    ahead, back = module.lstms[0](embedded)[0], module.lstms[1](embedded.flip(0))[0].flip(0)
    np.testing.assert_allclose(states[:3], torch.cat([ahead[[0, 6, 7]], back[[0, 2, 7]]], 1), atol=1e-6)


def test_character_vectors_start_the_embeddings_also_of_characters_not_in_training(tmp_path):
    (tmp_path / "chars.vec").write_text("3 2\n云 1 2\n海 -3 1\n云州 5 5\n", encoding="utf-8")
    options = BilstmOptions(character_width=2, character_vectors=str(tmp_path / "chars.vec"))
    encoder = fitted(BilstmEncoder, options, tmp_path / "assets", [Document("云州")])
    rows = encoder.module(pretrained=True).characters.weight[encoder.spell("云海")].detach()
    np.testing.assert_allclose(rows / rows[0, 0], [[1, 2], [-3, 1]], atol=1e-5)
    (tmp_path / "chars.vec").unlink()
    assert encoder.module(pretrained=False).characters.num_embeddings == 4


def test_softlexicon_keeps_a_copy_of_jiebas_dictionary_by_default(tmp_path):
    encoder = fitted(SoftLexiconEncoder, SoftLexiconOptions(), tmp_path / "a", [Document("记者，记者")])
    counts = encoder.read_asset("lexicon")
    assert len(counts) > 300_000
    assert (counts["记者"], counts["博物馆"]) == (2, 0)


@torch.no_grad()
def test_softlexicon_weighs_its_four_word_sets_by_frequency(tmp_path):
    words = ["中山", "中山西路", "山", "山西", "西路"]
    (tmp_path / "words.txt").write_text("\n".join(words), encoding="utf-8")
    (tmp_path / "words.vec").write_text(
        "".join(f"{w} {n}\n" for n, w in enumerate(words, 1)), encoding="utf-8"
    )
    options = SoftLexiconOptions(
        lexicon=str(tmp_path / "words.txt"), word_width=1, word_vectors=str(tmp_path / "words.vec")
    )
    # Words inside longer ones are not counted. With one added: 中山 2, 中山西路 2, 山 1, 山西 3, 西路 1.
    encoder = fitted(SoftLexiconEncoder, options, tmp_path / "a", [Document("中山西路", "山西，山西，中山")])
    module = encoder.module(pretrained=True).eval()
    module.words.weight /= module.words.weight[1].clone()  # the vectors are now 1 to 5
    for parameter in module.from_characters.parameters():
        parameter.zero_()
    sets = module.embed(tensors(encoder.featurise([passage("去中山西路")])))[0, :, -4:]
    expected = [  # begin, middle, end, single; each is 4 × Σ frequency × vector / Σ frequency over all four
        [0, 0, 0, 0],
        np.multiply([2 * 1 + 2 * 2, 0, 0, 0], 4 / 4),
        np.multiply([3 * 4, 2 * 2, 2 * 1, 1 * 3], 4 / 8),
        np.multiply([1 * 5, 2 * 2, 3 * 4, 0], 4 / 6),
        np.multiply([0, 0, 2 * 2 + 1 * 5, 0], 4 / 3),
    ]
    np.testing.assert_allclose(sets, expected, atol=1e-5)
