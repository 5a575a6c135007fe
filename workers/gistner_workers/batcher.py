"""The queue of documents, and the order in which they leave it. It knows neither gRPC nor Ray."""

import asyncio
import heapq
import itertools
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

BATCH_COST = 16_384
"""About as many tokens as a worker is given at once."""


class Lane:
    """One caller's place in the queue. Lanes with waiting jobs get equal shares of the work."""

    next_turn = 0


@dataclass(slots=True, eq=False)
class Job:
    settings: bytes
    document: bytes
    cost: int
    lane: Lane
    future: asyncio.Future[bytes] = field(default_factory=asyncio.Future)
    """Cancel it to drop the job, if no worker has it yet."""
    queued_at: float = field(default_factory=time.monotonic)
    turn: tuple[int, int] = (0, 0)


class Batcher:
    """Start-time fair queueing: a job's turn comes after the cost of the earlier ones in its own lane."""

    def __init__(self) -> None:
        self.cost = 0
        self._heap: list[tuple[tuple[int, int], Job]] = []
        self._now = 0
        self._arrivals = itertools.count()

    def __len__(self) -> int:
        return len(self._heap)

    def put(self, job: Job) -> None:
        start = max(self._now, job.lane.next_turn)
        job.turn, job.lane.next_turn = (start, next(self._arrivals)), start + job.cost
        self.put_back([job])

    def put_back(self, jobs: Iterable[Job]) -> None:
        """They keep their turns."""
        for job in jobs:
            self.cost += job.cost
            heapq.heappush(self._heap, (job.turn, job))

    def take(self, budget: float = BATCH_COST) -> list[Job]:
        """Whatever is waiting, as far as the budget goes. A job over the budget goes alone."""
        batch: list[Job] = []
        while self._heap:
            (start, _), job = self._heap[0]
            if not job.future.done():
                if batch and job.cost > budget:
                    break
                batch.append(job)
                budget -= job.cost
                self._now = max(self._now, start)
            heapq.heappop(self._heap)
            self.cost -= job.cost
        return batch

    def drop_cancelled(self) -> None:
        """Their callers have given back their room, so they must not pile up while no worker is free."""
        self._heap = [(turn, job) for turn, job in self._heap if not job.future.done()]
        heapq.heapify(self._heap)
        self.cost = sum(job.cost for _, job in self._heap)
