"""Registers the built-ins. Whatever needs a heavy library is named by string, and imported on use."""

from pathlib import Path

from gistner import Component, hookimpl
from gistner_plugins.encoders.conv import ConvEncoder, ConvOptions
from gistner_plugins.encoders.transformer import TransformerEncoder, TransformerOptions
from gistner_plugins.selectors.none import NoSelector
from gistner_plugins.selectors.windows import WindowOptions, WindowSelector
from gistner_plugins.taggers.lattice import CrfTagger, SoftmaxTagger, TaggerOptions

_HERE = Path(__file__).parent


@hookimpl
def gistner_formats() -> list[Component]:
    return [
        Component("jsonl", "gistner_plugins.formats.jsonl:JsonLines", summary="One JSON object a line"),
        Component("pubtator", "gistner_plugins.formats.pubtator:PubTator", summary="Titles and abstracts"),
    ]


@hookimpl
def gistner_selectors() -> list[Component]:
    return [
        Component("none", NoSelector, summary="Reads the title alone"),
        Component("windows", WindowSelector, WindowOptions, "The body around pieces of the title"),
    ]


@hookimpl
def gistner_encoders() -> list[Component]:
    return [
        Component("conv", ConvEncoder, ConvOptions, "A small, fast convolutional network"),
        Component("transformer", TransformerEncoder, TransformerOptions, "A Hugging Face encoder"),
    ]


@hookimpl
def gistner_taggers() -> list[Component]:
    return [
        Component("softmax", SoftmaxTagger, TaggerOptions, "Scores each position on its own"),
        Component("crf", CrfTagger, TaggerOptions, "A linear-chain conditional random field"),
    ]


@hookimpl
def gistner_decoders() -> list[Component]:
    return [
        Component(
            "greedy", "gistner_plugins.decoders.greedy:Greedy", summary="The best legal tag at each step"
        ),
        Component("viterbi", "gistner_plugins.decoders.viterbi:Viterbi", summary="The best legal path"),
    ]


@hookimpl
def gistner_runtimes() -> list[Component]:
    return [
        Component("onnx", "gistner_plugins.runtimes.onnx_runtime:OnnxRuntime", summary="CPUs, without torch"),
        Component("torch", "gistner_plugins.runtimes.torch_runtime:TorchRuntime", summary="GPUs and CPUs"),
    ]


@hookimpl
def gistner_recipes() -> list[Component]:
    return [Component(path.stem, path) for path in _HERE.glob("recipes/*.toml")]


@hookimpl
def gistner_models() -> list[Component]:
    return [Component(path.parent.name, path.parent) for path in _HERE.glob("models/*/manifest.json")]


@hookimpl
def gistner_commands() -> list[Component]:
    modules = {name: name for name in ("tag", "train", "evaluate")}
    modules |= dict.fromkeys(("recipes", "models", "plugins"), "listings")
    return [Component(name, f"gistner_plugins.commands.{module}:{name}") for name, module in modules.items()]
