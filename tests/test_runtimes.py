"""What a GPU worker relies on, as far as a CPU can show it."""

from dataclasses import replace

import pytest
import torch

import corpus
import gistner
from support import assert_same_entities, spans

DOCUMENTS = corpus.documents(40, seed=7)


@pytest.mark.parametrize("runtime", ["torch-bf16", "torch-fp16"])
@pytest.mark.parametrize("name", ["bert-softmax", "conv-crf", "conv-seq2seq"])
def test_sixteen_bits_find_the_same_entities_and_are_never_the_default(tiny_folder, name, runtime):
    full, half = gistner.load(tiny_folder(name)), gistner.load(tiny_folder(name), runtime=runtime)
    exact, rounded = list(full.tag_many(DOCUMENTS)), list(half.tag_many(DOCUMENTS))
    assert (full.runtime, half.runtime) == ("onnx", runtime)
    assert list(map(spans, rounded)) == list(map(spans, exact))
    assert any(result.entities for result in rounded)


def test_a_batch_that_runs_out_of_memory_is_halved_until_it_fits(zh_news):
    sizes = []

    def small_device(graph, inputs):
        sizes.append(len(inputs["lengths"]))
        if sizes[-1] > 6:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return zh_news.run(graph, inputs)

    assert_same_entities(replace(zh_news, run=small_device).tag_many(DOCUMENTS), zh_news.tag_many(DOCUMENTS))
    assert set(sizes) == {40, 20, 10, 5}


def test_a_swapped_model_is_the_one_that_would_be_loaded_and_shares_its_weights():
    first = gistner.load("zh-fine", selector="first")
    for stages in ({"selector": "windows"}, {"selector": "first", "decoder": "greedy"}):
        swapped = gistner.swapped(first, **stages)
        assert swapped.fingerprint == gistner.load("zh-fine", **stages).fingerprint != first.fingerprint
        assert swapped.run is first.run
