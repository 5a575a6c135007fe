"""The queue's order and its bound, with no server around them."""

import asyncio
import functools
import random

from gistner_workers.admission import Admission
from gistner_workers.batcher import Batcher, Job, Lane


def in_a_loop(test):
    async def run():
        test()

    return functools.wraps(test)(lambda: asyncio.run(run()))


def queued(batcher, lane, name, *costs):
    jobs = [Job(b"", f"{name}{number}".encode(), cost, lane) for number, cost in enumerate(costs)]
    for job in jobs:
        batcher.put(job)
    return jobs


def names(batch):
    return b" ".join(job.document for job in batch).decode()


@in_a_loop
def test_a_batch_is_what_waits_within_the_budget_without_the_cancelled():
    batcher = Batcher()
    queued(batcher, Lane(), "a", 4, 50, 4, 4, 99, 1)[1].future.cancel()
    assert [names(batcher.take(10)) for _ in range(5)] == ["a0 a2", "a3", "a4", "a5", ""]
    assert (len(batcher), batcher.cost) == (0, 0)


@in_a_loop
def test_cancelled_jobs_go_even_if_nothing_is_taken():
    batcher = Batcher()
    for job in queued(batcher, Lane(), "a", 1, 2, 3, 4)[::2]:
        job.future.cancel()
    batcher.drop_cancelled()
    assert (len(batcher), batcher.cost, names(batcher.take())) == (2, 6, "a1 a3")


@in_a_loop
def test_a_late_small_caller_passes_a_large_one_and_a_returned_batch_keeps_its_place():
    batcher = Batcher()
    queued(batcher, Lane(), "large", *[100] * 50)
    batcher.take(100)
    lost = batcher.take(100)
    queued(batcher, Lane(), "small", 10, 10, 10)
    batcher.put_back(lost)
    assert [names(batcher.take(100)) for _ in range(3)] == ["large1", "small0 small1 small2", "large2"]


@in_a_loop
def test_lanes_get_equal_work_whatever_the_size_of_their_jobs():
    rng, batcher = random.Random(0), Batcher()
    lanes = {Lane(): most for most in (5, 50, 500)}
    for lane, most in lanes.items():
        queued(batcher, lane, "", *(rng.randint(1, most) for _ in range(5000)))
    taken = [job for _ in range(30) for job in batcher.take(1000)]
    shares = [sum(job.cost for job in taken if job.lane is lane) for lane in lanes]
    assert min(shares) > 5000
    assert max(shares) - min(shares) <= 500


def test_the_queue_is_bounded_and_large_callers_leave_room_for_a_small_one():
    admission = Admission(2**20)
    large = admission.charge(20_000, 10)
    entered = [caller for _ in range(100) for caller in "abc" if admission.enter(caller, large)]
    assert 2**19 < admission.held <= 2**20
    assert admission.enter("small", admission.charge(3000, 1))
    for caller in entered:
        admission.leave(caller, large)
    assert admission.enter("oversize", admission.charge(64 * 2**20, 1))
    assert admission.enter("small", admission.charge(3000, 1))
