import shutil
from importlib.util import find_spec

from gistner import Arrays, Encoder, RunGraph, Runtime, Tagger, Weights, needs_extra


class TorchRuntime(Runtime):
    def rank(self, weights: Weights) -> int:
        if weights.safetensors is None:
            return 0
        # Importing torch takes seconds, so ask it about a GPU only where there is a driver.
        if shutil.which("nvidia-smi") and find_spec("torch"):
            import torch

            if torch.cuda.is_available():
                return 30
        return 10

    def open(self, weights: Weights, encoder: Encoder, tagger: Tagger, threads: int) -> RunGraph:
        assert weights.safetensors
        with needs_extra("train"):
            import torch
            from safetensors.torch import load_model

            from gistner_plugins.network import Network, best_device

            network = Network(encoder, tagger, pretrained=False)
        torch.set_num_threads(threads)
        load_model(network, weights.safetensors)
        return network.to(best_device()).eval().run


class HalfRuntime(TorchRuntime):
    """Multiplies matrices in 16 bits. That can change an entity, so it runs only when it is named."""

    dtype: str

    def rank(self, weights: Weights) -> int:
        return int(weights.safetensors is not None)

    def open(self, weights: Weights, encoder: Encoder, tagger: Tagger, threads: int) -> RunGraph:
        run = super().open(weights, encoder, tagger, threads)
        import torch

        from gistner_plugins.network import best_device

        device, dtype = best_device().type, getattr(torch, self.dtype)

        def run_in_half(graph: str, inputs: Arrays) -> Arrays:
            with torch.autocast(device, dtype):
                return run(graph, inputs)

        return run_in_half


class Bf16Runtime(HalfRuntime):
    dtype = "bfloat16"


class Fp16Runtime(HalfRuntime):
    dtype = "float16"
