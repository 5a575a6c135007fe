"""The optimisation loop. All its randomness comes from (seed, epoch, step), so a resumed run is exact."""

import copy
import math
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import torch
from rich.console import Console
from rich.progress import Progress
from torch.utils.data import DataLoader

from gistner import Array, Arrays, GistnerError, Pipeline, length_batches
from gistner_plugins.formats.files import replacing
from gistner_plugins.network import Network, Tensors, best_device
from gistner_plugins.training.augmentation import Augmenter
from gistner_plugins.training.dev_set import DevSet
from gistner_plugins.training.examples import Example, soft_targets, tag_matrix
from gistner_plugins.training.precision import autocast, uses_bf16
from gistner_plugins.training.settings import Settings

_BATCHES_A_POOL = 20  # sorting within pools, not the whole epoch, keeps batches varied
_PART_SIZES = {"cpu": 6000, "cuda": 32_000}  # characters computed at once


@dataclass
class History:
    step: int = 0
    """Batches done in the epoch under way."""
    dev_f1: list[float] = field(default_factory=list)
    best_epoch: int = 0
    best_weights: Tensors = field(default_factory=dict)


class Part(NamedTuple):
    """As much of a batch as fits in memory, and its share of the batch's loss."""

    inputs: Arrays
    tags: Array
    share: float


class Loop:
    def __init__(
        self,
        pipeline: Pipeline,
        settings: Settings,
        checkpoint: Path,
        console: Console,
        start: Callable[[Network], None] | None = None,
    ) -> None:
        """`start` sets the first weights, in place of the encoder's pretrained ones."""
        self.pipeline, self.settings, self.checkpoint, self.console = pipeline, settings, checkpoint, console
        self.device = best_device()
        self.bf16 = uses_bf16(settings)
        torch.manual_seed(settings.seed)
        self.network = Network(pipeline.encoder, pipeline.tagger, not (start or checkpoint.exists()))
        if start:
            start(self.network)
        self.network.to(self.device)
        self.rates = [settings.encoder_learning_rate or settings.learning_rate, settings.learning_rate]
        groups = [{"params": list(part.parameters())} for part in (self.network.encoder, self.network.tagger)]
        self.optimiser = torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)
        self.averaged = copy.deepcopy(self.network) if settings.averaging else self.network
        """What is scored on dev and kept: the network, or a moving average of its weights."""
        self.history = History()
        if checkpoint.exists():
            self._restore()
        self._saved_at = time.monotonic()

    def run(self, examples: Sequence[Example], dev: DevSet, pool: Sequence[Example] = ()) -> None:
        """Leaves the network at its best epoch on dev. Each epoch draws anew from the self-training pool."""
        history, epochs = self.history, self.settings.epochs
        self.console.print(
            f"{len(examples):,} examples, on {self.device} in {'bf16' if self.bf16 else 'fp32'}"
        )
        augmenter = Augmenter([*examples, *pool], self.settings)
        for epoch in range(len(history.dev_f1), epochs):
            if self._has_stalled():
                self.console.print(f"stopping: dev F1 has not risen for {self.settings.patience} epochs")
                break
            began = time.monotonic()
            rng = random.Random(f"{self.settings.seed} {epoch}")
            drawn = rng.sample(pool, min(len(pool), self.settings.self_training * len(examples)))
            varied = [augmenter.vary(example, rng) for example in (*examples, *drawn)]
            loss = self._epoch(epoch, self._batches(varied, rng))
            f1 = dev.f1(dev.predict(self.averaged.eval().run))
            if f1 >= max(history.dev_f1, default=0):
                history.best_epoch, history.best_weights = (
                    epoch + 1,
                    copy.deepcopy(self.averaged.state_dict()),
                )
            history.dev_f1.append(f1)
            history.step = 0
            self._save_if_due()
            seconds = time.monotonic() - began
            self.console.print(
                f"epoch {epoch + 1}/{epochs}: loss {loss:.4f}, dev F1 {100 * f1:.2f}, {seconds:.0f} s"
            )
        self.network.load_state_dict(history.best_weights)
        self.network.eval()

    def _has_stalled(self) -> bool:
        """A model that has found nothing yet is still starting."""
        scores, patience = self.history.dev_f1, self.settings.patience
        return bool(patience and any(scores) and len(scores) - scores.index(max(scores)) > patience)

    def _batches(self, examples: Sequence[Example], rng: random.Random) -> list[list[Example]]:
        passages = [example.passage for example in examples]
        order = rng.sample(range(len(examples)), len(examples))
        size = self.settings.batch_size
        pools = (order[i : i + size * _BATCHES_A_POOL] for i in range(0, len(order), size * _BATCHES_A_POOL))
        ranked = ([examples[i] for part in length_batches(passages, pool) for i in part] for pool in pools)
        batches = [pool[i : i + size] for pool in ranked for i in range(0, len(pool), size)]
        rng.shuffle(batches)
        return batches

    def _epoch(self, epoch: int, batches: Sequence[Sequence[Example]]) -> float:
        self.network.train()
        settings, losses = self.settings, []
        with Progress(console=self.console, transient=True, disable=not self.console.is_terminal) as progress:
            bar = progress.add_task(f"epoch {epoch + 1}/{settings.epochs}", total=len(batches))
            loader: DataLoader[list[Part]] = DataLoader(
                batches[self.history.step :],  # type: ignore[arg-type]
                batch_size=None,
                collate_fn=self.parts,
                num_workers=settings.loaders,
                multiprocessing_context="fork" if settings.loaders else None,
            )
            for step, parts in enumerate(loader, self.history.step):
                self._save_if_due()
                torch.manual_seed(hash((settings.seed, epoch, step)))
                losses.append(self._step(parts, (epoch + (step + 0.5) / len(batches)) / settings.epochs))
                self.history.step = step + 1
                progress.update(bar, completed=step + 1)
        return sum(losses) / len(losses)

    def _step(self, parts: Sequence[Part], done: float) -> float:
        warmup = self.settings.warmup
        for group, rate in zip(self.optimiser.param_groups, self.rates, strict=True):
            group["lr"] = rate * (done / warmup if done < warmup else (1 - done) / (1 - warmup))
        self.optimiser.zero_grad()
        loss, mean_weight = self.accumulate(parts)
        # Clipping every batch to one norm would undo the examples' weights.
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), mean_weight)
        self.optimiser.step()
        if self.averaged is not self.network:
            # The average starts as a copy, and slows down as the warm-up ends.
            share = max(1 - self.settings.averaging, 1 - done / warmup if warmup else 0)
            means, weights = (
                [tensor for tensor in network.state_dict().values() if tensor.is_floating_point()]
                for network in (self.averaged, self.network)
            )
            torch._foreach_lerp_(means, weights, share)
        return loss

    def parts(self, batch: Sequence[Example]) -> list[Part]:
        passages, scheme = [example.passage for example in batch], self.pipeline.scheme
        positions = sum(len(passage.offsets) for passage in passages)
        parts = []
        for weight in sorted({example.weight for example in batch}):
            alike = (index for index, example in enumerate(batch) if example.weight == weight)
            for indices in length_batches(passages, alike, len(batch), _PART_SIZES[self.device.type]):
                examples = [batch[index] for index in indices]
                tags = tag_matrix(examples, scheme)
                inputs = self.pipeline.featurise([example.passage for example in examples])
                share = weight * int(inputs["lengths"].sum()) / positions
                parts.append(Part(inputs | soft_targets(examples, tags, scheme), tags, share))
        return parts

    def accumulate(self, parts: Sequence[Part]) -> tuple[float, float]:
        """Add up a batch's gradient. Returns its loss and its mean weight."""
        total = 0.0
        for inputs, tags, share in parts:
            with autocast(self.bf16):
                loss = self.network.loss(
                    self.network.tensors(inputs), torch.as_tensor(tags, device=self.device)
                )
            (share * loss).backward()
            total += share * loss.item()
        if not math.isfinite(total):
            raise GistnerError("Training diverged: the loss is not a number. Lower training.learning_rate.")
        return total, sum(part.share for part in parts)

    def _save_if_due(self) -> None:
        if time.monotonic() - self._saved_at >= self.settings.checkpoint_seconds:
            self._save()

    def _save(self) -> None:
        state = {"network": self.network.state_dict(), "optimiser": self.optimiser.state_dict()}
        state["averaged"] = self.averaged.state_dict()
        with replacing(self.checkpoint) as stream:
            torch.save(state | {"history": vars(self.history)}, stream)
        self._saved_at = time.monotonic()

    def _restore(self) -> None:
        state = torch.load(self.checkpoint, map_location=self.device, weights_only=True)
        self.network.load_state_dict(state["network"])
        self.averaged.load_state_dict(state["averaged"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.history = History(**state["history"])
        self.console.print(
            f"Resuming after {len(self.history.dev_f1)} epochs and {self.history.step} batches"
        )
