"""Runs a bulk job on Ray Data. Files are read on this node, and the model travels, so no disk is shared."""

import logging
import math
import pickle
import signal
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any

import ray

import gistner
from gistner import GistnerError, Model, find_model, needs_extra
from gistner_workers.cluster import Placement, Share
from gistner_workers.shipping import Parcel, pack, unpacked

_READERS = 4
_ATTEMPTS = 4

Row = dict[str, Any]


def run_on_ray(
    sources: Sequence[Any],
    split: Callable[[Any], Iterable[tuple[str, Any]]],
    tag: Callable[[Model, Any], Any],
    *,
    address: str,
    load_arguments: Mapping[str, Any],
    workers: int | None,
    gpus: float,
) -> Iterator[tuple[str, Any]]:
    """Yields what `tag` makes of each named part that `split` gives, in any order."""
    with needs_extra("bulk"):
        import pandas  # noqa: F401
        import pyarrow  # noqa: F401
    arguments = dict(load_arguments)
    model, threads = arguments.pop("model"), arguments.pop("threads") or 1
    placement = Placement(address, threads, gpus)
    crashed = []
    with placement.connected():
        signal.signal(signal.SIGTERM, signal.getsignal(signal.SIGTERM))  # Ray has put a stack dump before it
        workers = workers or placement.room()
        share = placement.share(workers)
        _configure(ray.data.DataContext.get_current())
        load = partial(_load, pack(find_model(model)), arguments, model is None, share)
        here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
        attempts = ray.remote(_Attempts).options(num_cpus=0, label_selector=here).remote()
        dataset = (
            ray.data.from_items([{"source": pickle.dumps(source)} for source in sources])
            .map_batches(
                partial(_read, split=split),
                batch_size=None,
                compute=ray.data.TaskPoolStrategy(size=min(_READERS, math.ceil(workers / 8))),
                num_cpus=0,  # or a small machine would keep a core from the workers
                label_selector=here,
            )
            .map_batches(
                _Tagger,
                fn_constructor_args=(load, tag, attempts),
                batch_size=1,
                compute=ray.data.ActorPoolStrategy(
                    min_size=1, initial_size=workers, max_size=workers, max_tasks_in_flight_per_actor=2
                ),
                num_cpus=share.cpus,
                num_gpus=share.gpus,
            )
        )
        try:
            for batch in dataset.iter_batches(batch_size=None, prefetch_batches=0):
                for name, data in zip(batch["name"], batch["data"], strict=True):
                    outcome = pickle.loads(data)
                    if isinstance(outcome, GistnerError):
                        raise outcome
                    if outcome is None:
                        crashed.append(name)
                    else:
                        yield name, outcome
        except ray.exceptions.RayError as error:
            cause = (
                str(error).strip().splitlines()[-1 if isinstance(error, ray.exceptions.RayTaskError) else 0]
            )
            raise GistnerError(
                f"The job stopped, and the same command goes on from its finished parts. Ray says: {cause}"
            ) from None
    if crashed:
        raise GistnerError(
            f"Workers crashed {_ATTEMPTS} times on each of {', '.join(crashed)}. All other parts are done. "
            "A plugin, or too little memory, is the likely cause."
        )


def _configure(context: Any) -> None:
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    context.enable_progress_bars = False
    context.target_max_block_size = 1  # a part a block, so that each moves on as soon as it is read
    context.target_min_block_size = 0


def _read(batch: Row, split: Callable[[Any], Iterable[tuple[str, Any]]]) -> Iterator[Row]:
    for source in batch["source"]:
        for name, part in split(pickle.loads(source)):
            yield _row(name, part)


def _row(name: str, value: object) -> Row:
    import pyarrow

    row: Row = pyarrow.table({"name": [name], "data": [pickle.dumps(value)]})
    return row


class _Attempts:
    """Ray Data would repeat for ever a part that crashes its worker, so the workers keep count here."""

    def __init__(self) -> None:
        self._begun: Counter[str] = Counter()

    def begin(self, name: str) -> int:
        self._begun[name] += 1
        return self._begun[name]


class _Tagger:
    def __init__(
        self, load: Callable[[ExitStack], Model], tag: Callable[[Model, Any], Any], attempts: Any
    ) -> None:
        self._load, self._tag, self._attempts = load, tag, attempts
        self._folders = ExitStack()

    @cached_property
    def _model(self) -> Model:
        return self._load(self._folders)

    def __call__(self, batch: Row) -> Iterator[Row]:
        for name, data in zip(batch["name"], batch["data"], strict=True):
            if ray.get(self._attempts.begin.remote(name)) > _ATTEMPTS:
                yield _row(name, None)
                continue
            try:
                yield _row(name, self._tag(self._model, pickle.loads(data)))
            except GistnerError as error:
                yield _row(name, GistnerError(f"A worker on {ray.util.get_node_ip_address()}: {error}"))


def _load(
    parcel: Parcel, arguments: Mapping[str, Any], is_default: bool, share: Share, folders: ExitStack
) -> Model:
    share.claim()
    model = gistner.load(folders.enter_context(unpacked(parcel)), threads=share.threads, **arguments)
    model.chinese_only = is_default
    return model
