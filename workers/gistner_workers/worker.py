"""The serving actor. It takes and returns serialised messages, so that the front only routes bytes."""

import itertools
import os
import pickle
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from importlib.metadata import version

import ray

import gistner
from gistner import GistnerError, InputError, Model
from gistner_workers.catalogue import Release, choose
from gistner_workers.cluster import Share
from gistner_workers.messages import from_result, model_info, refusal, to_document
from gistner_workers.shipping import unpacked
from gistner_workers.v1 import gistner_pb2 as pb

_WARM_UP = ("北京 Beijing", "在北京市 in Beijing。" * 20)  # enough sentences for a selector to rank


class Loaded:
    """A release's models, each with every allowed selector and decoder."""

    def __init__(self, release: Release, threads: int, seconds: dict[str, float]) -> None:
        self.info = pb.InfoResponse()
        self._models: dict[tuple[str, str, str], Model] = {}
        with ExitStack() as folders:
            for name, parcel in release.parcels.items():
                catalogue = release.catalogue
                model = gistner.load(
                    folders.enter_context(unpacked(parcel)),
                    selector=catalogue.selector,
                    decoder=catalogue.decoder,
                    overrides=catalogue.overrides,
                    runtime=catalogue.runtime,
                    threads=threads,
                )
                model.chinese_only = catalogue.models[name] is None
                info = model_info(name, model, catalogue.other_selectors, catalogue.other_decoders)
                self.info.models.append(info)
                for selector, decoder in itertools.product(info.selectors, info.decoders):
                    is_default = (selector, decoder) == (info.selectors[0], info.decoders[0])
                    variant = (
                        model if is_default else gistner.swapped(model, selector=selector, decoder=decoder)
                    )
                    self._add((name, selector, decoder), variant, seconds)
            self.close = folders.pop_all().close

    def _add(self, key: tuple[str, str, str], model: Model, seconds: dict[str, float]) -> None:
        model.tag(*_WARM_UP)
        for stage, method in (("select", "prepare"), ("network", "score")):
            setattr(model.pipeline, method, _timed(getattr(model.pipeline, method), seconds, stage))
        self._models[key] = model
        for entry in model.pipeline.entries.values():
            plugin = pb.PluginInfo(kind=entry.kind, name=entry.component.name, package=entry.package)
            if plugin not in self.info.plugins:
                self.info.plugins.append(plugin)

    def tag(self, request: pb.TagRequest, documents: list[pb.Document]) -> Iterator[pb.Result]:
        try:
            info, selector, decoder = choose(request.options, self.info.models)
        except InputError as error:  # a reload has taken it away since the front looked
            return (refusal(document, error) for document in documents)
        results = self._models[info.name, selector, decoder].tag_many(
            map(to_document, documents),
            whole=request.scope.whole,
            sections=request.scope.sections,
            min_score=request.options.min_score,
        )
        return map(from_result, results, documents, strict=True)


class Worker:
    def __init__(self, share: Share) -> None:
        share.claim()
        self._threads = share.threads
        self._seconds: dict[str, float] = defaultdict(float)
        self._loaded: dict[tuple[str, ...], Loaded] = {}
        self._current: Loaded

    def place(self) -> str:
        """Where it runs, for the log. The answer also shows that it is alive."""
        context = ray.get_runtime_context()
        gpus = ",".join(context.get_accelerator_ids()["GPU"]) or "none"
        node = f"{context.get_node_id()[:8]} ({ray.util.get_node_ip_address()})"
        return f"pid {os.getpid()} on node {node}, threads {self._threads}, GPUs {gpus}"

    def load(self, release: Release) -> None:
        """Make a release ready, beside the one in use."""
        if release.gistner_version != version("gistner"):
            raise GistnerError(
                f"its node has gistner {version('gistner')}, and the front {release.gistner_version}."
            )
        if _key(release) not in self._loaded:
            self._loaded[_key(release)] = Loaded(release, self._threads, self._seconds)

    def use(self, release: Release) -> bytes:
        """Answer with this release from now on, and let go of any other. Returns an InfoResponse."""
        self.load(release)
        self._current = self._loaded[_key(release)]
        for key in self._loaded.keys() - {_key(release)}:
            self._loaded.pop(key).close()
        return self._current.info.SerializeToString()

    def tag(self, batch: bytes) -> bytes:
        """From pairs of a bare TagRequest and a Document, to Results and the seconds by stage.

        Both ways it is one pickle, since Ray carries plain bytes fastest.
        """
        pairs = pickle.loads(batch)
        began = time.perf_counter()
        self._seconds.clear()
        alike = defaultdict(list)
        for request, document in pairs:
            alike[request].append(pb.Document.FromString(document))
        results = {
            request: self._current.tag(pb.TagRequest.FromString(request), group)
            for request, group in alike.items()
        }
        answers = [next(results[request]).SerializeToString() for request, _ in pairs]
        rest = time.perf_counter() - began - sum(self._seconds.values())
        return pickle.dumps((answers, {**self._seconds, "decode": rest}))


def _key(release: Release) -> tuple[str, ...]:
    return tuple(parcel.digest for parcel in release.parcels.values())


def _timed[**P, R](function: Callable[P, R], seconds: dict[str, float], stage: str) -> Callable[P, R]:
    def timed(*arguments: P.args, **keywords: P.kwargs) -> R:
        began = time.perf_counter()
        try:
            return function(*arguments, **keywords)
        finally:
            seconds[stage] += time.perf_counter() - began

    return timed
