"""The contracts that components implement. None of them needs torch to tag."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, ClassVar

from pydantic import BaseModel, ConfigDict

from gistner.documents import Document, Evidence, Result, Span
from gistner.errors import InputError
from gistner.schemes import Scheme
from gistner.tag_scores import Allowed, Array, TagPath, TagScores

Arrays = dict[str, Array]
RunGraph = Callable[[str, Arrays], Arrays]
"""Runs one of a model's named graphs on named arrays."""

MAIN_GRAPH = "main"
"""The encoder followed by the tagger. A tagger may add graphs of its own."""


class Options(BaseModel):
    """Subclass it to declare a component's options."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)


@dataclass(frozen=True, slots=True)
class Passage:
    """Text to tag, with the offsets of its positions, and what was selected to be read with it."""

    text: str
    offsets: Sequence[tuple[int, int]]
    gist: Sequence[Evidence] = ()
    keywords: Sequence[str] = ()


@dataclass(frozen=True)
class Context:
    """What a stage knows of its model. `assets` is the stage's own folder, saved with the model."""

    scheme: Scheme
    transition_counts: Array
    """`[previous, next]` in the training data; the last row is the start and the last column the end."""
    assets: Path
    folder: Path = Path()
    """The whole model's folder."""
    encoder: Encoder | None = None
    """The model's encoder, which is fitted first; None for the encoder itself."""
    threads: int = 0
    """For a stage that runs a network of its own; 0 is every core."""


class Stage:
    extras: ClassVar[tuple[str, ...]] = ()
    """The extras that it needs in order to tag, for the manifest."""
    adjustable: ClassVar[tuple[str, ...]] = ()
    """The options that may change after training. A decoder's all may."""

    def __init__(self, options: Any, context: Context) -> None:
        self.options = options
        self.context = context

    def fit(self, documents: Sequence[Document]) -> None:
        """Called once before training. Write what is learnt to `context.assets`, and read it lazily."""


class Selector(Stage, ABC):
    @abstractmethod
    def select(self, document: Document) -> Iterable[Span]:
        """Spans of the body, in the order in which the model should read them."""

    def swap_in(self) -> None:
        """Called in place of `fit` on joining a trained model, which has no assets for this selector."""


class KeywordExtractor(Stage, ABC):
    @abstractmethod
    def extract(self, document: Document) -> Iterable[str]:
        """The document's keywords, best first."""


class Encoder(Stage, ABC):
    @abstractmethod
    def featurise(self, passages: Sequence[Passage]) -> Arrays:
        """The module's inputs for a batch. It must yield a state for every position, however many."""

    @abstractmethod
    def module(self, pretrained: bool) -> Any:
        """The torch module. `pretrained` is false when saved weights will be loaded into it."""


class Tagger(Stage, ABC):
    gives_lattice: ClassVar[bool] = False

    def featurise(self, passages: Sequence[Passage]) -> Arrays:
        """Inputs of the tagger's own, such as keyword ids."""
        return {}

    @abstractmethod
    def module(self, width: int) -> Any:
        """The torch module, over encoder states of this width."""

    @abstractmethod
    def score(self, run: RunGraph, inputs: Arrays) -> TagScores:
        """Score a batch. `inputs` holds both featurisers' arrays, and `lengths`."""


class Decoder(Stage, ABC):
    needs_lattice: ClassVar[bool] = False
    returns_legal_paths: bool = True

    @abstractmethod
    def decode(self, scores: TagScores, allowed: Allowed) -> Sequence[Sequence[TagPath]]:
        """For each sequence, one or more paths of its length, best first."""


@dataclass(frozen=True)
class Weights:
    """A saved network: ONNX files by graph name, and the torch weights. Either may be absent."""

    graphs: Mapping[str, Path]
    safetensors: Path | None


class Runtime(ABC):
    @abstractmethod
    def rank(self, weights: Weights) -> int:
        """How well it suits this machine; the highest is the default. 0 if it cannot read the weights."""

    @abstractmethod
    def open(self, weights: Weights, encoder: Encoder, tagger: Tagger, threads: int) -> RunGraph: ...


class Format(ABC):
    suffixes: ClassVar[tuple[str, ...]] = ()
    """Lower-case endings of the file names that it handles."""

    @abstractmethod
    def read(self, stream: IO[bytes], name: str, encoding: str) -> Iterator[Document | InputError]:
        """Stream the documents, with an error in the place of each bad one."""

    def write(self, results: Iterable[Result], stream: IO[bytes], with_body: bool) -> None:
        raise InputError("The output's format can only be read. Use a name ending in .jsonl.")
