import os
from pathlib import Path

from gistner import Arrays, Encoder, RunGraph, Runtime, Tagger, Weights

# Official builds report to Microsoft by default, on Linux too. This is read when the library loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


class Graph:
    def __init__(self, path: Path, threads: int) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_mem_pattern = False  # shapes rarely repeat, and every new one would be kept
        options.log_severity_level = 4  # errors arrive as exceptions
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]
        # The export prefixes outputs, so that a state can have one name going in and coming out.
        self._outputs = [node.name.removeprefix("output.") for node in self._session.get_outputs()]

    def run(self, inputs: Arrays) -> Arrays:
        outputs = self._session.run(None, {name: inputs[name] for name in self._inputs})
        return dict(zip(self._outputs, outputs, strict=True))


class OnnxRuntime(Runtime):
    def rank(self, weights: Weights) -> int:
        return 20 if weights.graphs else 0

    def open(self, weights: Weights, encoder: Encoder, tagger: Tagger, threads: int) -> RunGraph:
        graphs = {name: Graph(path, threads) for name, path in weights.graphs.items()}
        return lambda graph, inputs: graphs[graph].run(inputs)
