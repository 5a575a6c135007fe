"""The optimisation loop. All its randomness comes from (seed, epoch, step), so a resumed run is exact."""

import copy
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch
from rich.console import Console
from rich.progress import Progress

from gistner import GistnerError, Pipeline, length_batches
from gistner_plugins.formats.files import replacing
from gistner_plugins.network import Network, Tensors, best_device
from gistner_plugins.training.augmentation import Augmenter
from gistner_plugins.training.dev_set import DevSet
from gistner_plugins.training.examples import Example, tag_matrix
from gistner_plugins.training.settings import Settings

_BATCHES_A_POOL = 20  # sorting within pools, not the whole epoch, keeps batches varied


@dataclass
class History:
    step: int = 0
    """Batches done in the epoch under way."""
    dev_f1: list[float] = field(default_factory=list)
    best_epoch: int = 0
    best_weights: Tensors = field(default_factory=dict)


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


class Loop:
    def __init__(self, pipeline: Pipeline, settings: Settings, checkpoint: Path, console: Console) -> None:
        self.pipeline, self.settings, self.checkpoint, self.console = pipeline, settings, checkpoint, console
        self.device = best_device()
        self.bf16 = settings.precision == "bf16" or (settings.precision == "auto" and has_bf16(self.device))
        torch.manual_seed(settings.seed)
        self.network = Network(pipeline.encoder, pipeline.tagger, pretrained=not checkpoint.exists())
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

    def run(self, examples: Sequence[Example], dev: DevSet) -> None:
        """Train to the last epoch, then leave the network at its best one on dev."""
        history, epochs = self.history, self.settings.epochs
        self.console.print(
            f"{len(examples):,} examples, on {self.device} in {'bf16' if self.bf16 else 'fp32'}"
        )
        augmenter = Augmenter(examples, self.settings)
        for epoch in range(len(history.dev_f1), epochs):
            if self._has_stalled():
                self.console.print(f"stopping: dev F1 has not risen for {self.settings.patience} epochs")
                break
            began = time.monotonic()
            rng = random.Random(f"{self.settings.seed} {epoch}")
            loss = self._epoch(epoch, self._batches([augmenter.vary(e, rng) for e in examples], rng))
            f1 = dev.f1(dev.predict(self.averaged.eval().run))
            if f1 >= max(history.dev_f1, default=0):
                history.best_epoch, history.best_weights = (
                    epoch + 1,
                    copy.deepcopy(self.averaged.state_dict()),
                )
            history.dev_f1.append(f1)
            history.step = 0
            self._save()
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
            for step in range(self.history.step, len(batches)):
                if time.monotonic() - self._saved_at > settings.checkpoint_seconds:
                    self._save()
                torch.manual_seed(hash((settings.seed, epoch, step)))
                losses.append(
                    self._step(batches[step], (epoch + (step + 0.5) / len(batches)) / settings.epochs)
                )
                self.history.step = step + 1
                progress.update(bar, completed=step + 1)
        return sum(losses) / len(losses)

    def _step(self, batch: Sequence[Example], done: float) -> float:
        warmup = self.settings.warmup
        for group, rate in zip(self.optimiser.param_groups, self.rates, strict=True):
            group["lr"] = rate * (done / warmup if done < warmup else (1 - done) / (1 - warmup))
        self.optimiser.zero_grad()
        loss, mean_weight = self.accumulate(batch)
        # Clipping every batch to one norm would undo the examples' weights.
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), mean_weight)
        self.optimiser.step()
        if self.averaged is not self.network:
            # The average starts as a copy, and slows down as the warm-up ends.
            share = max(1 - self.settings.averaging, 1 - done / warmup if warmup else 0)
            weights = self.network.state_dict()
            for name, mean in self.averaged.state_dict().items():
                if mean.is_floating_point():
                    mean.lerp_(weights[name], share)
        return loss

    def accumulate(self, batch: Sequence[Example]) -> tuple[float, float]:
        """Add up a batch's gradient, in parts that fit in memory. Returns its loss and its mean weight."""
        passages = [example.passage for example in batch]
        positions = sum(len(passage.offsets) for passage in passages)
        total = mean_weight = 0.0
        for weight in sorted({example.weight for example in batch}):
            for part in length_batches(
                passages, (i for i, e in enumerate(batch) if e.weight == weight), len(batch)
            ):
                inputs = self.network.tensors(self.pipeline.featurise([passages[i] for i in part]))
                tags = tag_matrix([batch[i] for i in part], self.pipeline.scheme)
                with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
                    loss = self.network.loss(inputs, torch.as_tensor(tags, device=self.device))
                if not loss.isfinite():
                    raise GistnerError(
                        "Training diverged: the loss is not a number. Lower training.learning_rate."
                    )
                share = weight * int(inputs["lengths"].sum()) / positions
                (share * loss).backward()
                total += share * loss.item()
                mean_weight += share
        return total, mean_weight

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
