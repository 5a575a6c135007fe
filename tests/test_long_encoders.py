"""The encoders that read a whole body: the Longformer and direct fusion."""

import numpy as np
import pytest
import torch

import corpus
from gistner import RecipeError
from gistner_plugins.encoders import bert_layers
from gistner_plugins.encoders.direct_fusion import DirectFusionEncoder
from gistner_plugins.encoders.longformer import LongformerEncoder, LongformerOptions
from gistner_plugins.encoders.transformer import TransformerEncoder, TransformerOptions
from support import fitted, passage, tensors

BODY = "据说长宁市区很大记者专访顾青明天天气转晴"


def longformer(tmp_path, family, **options):
    checkpoint = corpus.save_checkpoint(family, tmp_path / "checkpoint")
    return fitted(
        LongformerEncoder, LongformerOptions(checkpoint=str(checkpoint), **options), tmp_path / "long"
    )


@pytest.mark.parametrize("family", ["Bert", "Longformer"])
@torch.no_grad()
def test_the_longformer_agrees_with_hugging_faces(tmp_path, family):
    encoder = longformer(tmp_path, family, window=8, max_length=100)
    module = encoder.module(pretrained=True).eval()
    for parameter in module.parameters():
        parameter += 0.1 * torch.randn_like(parameter)  # so that global and local projections differ
    passages = [passage("林若川访问云州", BODY * 9), passage("白沙", BODY), passage("Tobin visits Calder")]
    inputs = tensors(encoder.featurise(passages))
    assert inputs["input_ids"].shape[1] == 100
    assert inputs["block_keys"].shape[1] < 16 + inputs["title_ends"].max()
    expected = module.model(
        inputs["input_ids"],
        attention_mask=inputs["attention_mask"],
        token_type_ids=inputs["token_type_ids"],
        global_attention_mask=(torch.arange(100) < inputs["title_ends"][:, None]).long(),
    ).last_hidden_state.flatten(0, 1)[inputs["positions"]]
    for states, wanted, one in zip(module(inputs).states, expected, passages, strict=True):
        np.testing.assert_allclose(states[: len(one.offsets)], wanted[: len(one.offsets)], atol=1e-4)


@pytest.mark.parametrize("family", ["Bert", "Roberta", "Longformer"])
@torch.no_grad()
def test_a_checkpoint_keeps_its_states_on_text_shorter_than_the_window(tmp_path, family):
    encoder = longformer(tmp_path, family)
    plain = fitted(
        TransformerEncoder, TransformerOptions(checkpoint=encoder.options.checkpoint), tmp_path / "plain"
    )
    inputs = tensors(encoder.featurise([passage("云州", "白沙今天下雨")]))
    source = plain.module(pretrained=True).model.eval()
    more = {"token_type_ids": inputs["token_type_ids"]}
    if family == "Longformer":
        more = {
            "global_attention_mask": (torch.arange(inputs["input_ids"].shape[1]) < inputs["title_ends"])[
                None
            ].long()
        }
    expected = source(inputs["input_ids"], **more).last_hidden_state[0, inputs["positions"]]
    np.testing.assert_allclose(encoder.module(pretrained=True).eval()(inputs).states, expected, atol=1e-4)
    assert encoder.featurise([passage("云州", BODY * 99)])["input_ids"].shape == (1, 1024)


def test_a_checkpoint_that_cannot_become_a_longformer_is_refused(tmp_path):
    with pytest.raises(
        RecipeError, match=r"is a distilbert model\. The longformer encoder takes one of: bert"
    ):
        longformer(tmp_path, "DistilBert")


@pytest.fixture
def fusion(tmp_path):
    options = TransformerOptions(
        checkpoint=str(corpus.save_checkpoint("Bert", tmp_path / "checkpoint")), max_length=22
    )
    return fitted(DirectFusionEncoder, options, tmp_path / "assets")


@torch.no_grad()
def test_direct_fusion_joins_each_token_with_the_mean_of_its_occurrences(fusion):
    module, tokenizer = fusion.module(pretrained=True).eval(), fusion.open_tokenizer()

    def states(text):
        return module.model(torch.tensor([tokenizer.encode(text).ids])).last_hidden_state[0, 1:-1]

    # Three rows of 20. The first and the last hold 长 once and 天 twice; 云 is in the other document.
    passages = [passage("长天云", BODY, "故事" * 10, BODY[::-1]), passage("白沙", "云州")]
    first, last = states(BODY), states(BODY[::-1])
    pools = [(first[2] + last[17]) / 2, (first[15] + first[16] + last[3] + last[4]) / 4, torch.zeros(32)]
    fused = module(tensors(fusion.featurise(passages))).states
    np.testing.assert_allclose(fused[0], torch.cat([states("长天云"), torch.stack(pools)], dim=1), atol=1e-5)
    assert not fused[1, :2, 32:].any()


def test_recomputing_to_spare_memory_keeps_the_gradient(fusion, monkeypatch):
    module, inputs = (
        fusion.module(pretrained=True).train(),
        tensors(fusion.featurise([passage("长天", BODY * 3)])),
    )
    gradients = []
    for limit in (10_000, 1):
        monkeypatch.setattr(bert_layers, "_RECOMPUTE_ABOVE", limit)
        torch.manual_seed(0)
        loss = module(inputs).states[..., ::3].sum()
        gradients.append(torch.autograd.grad(loss, module.model.get_input_embeddings().weight)[0])
    assert gradients[0].any()
    np.testing.assert_allclose(*gradients, atol=1e-5)
