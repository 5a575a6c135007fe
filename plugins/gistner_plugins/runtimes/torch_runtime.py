import shutil
from importlib.util import find_spec

from gistner import Encoder, RunGraph, Runtime, Tagger, Weights, needs_extra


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
