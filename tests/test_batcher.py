import asyncio

import pytest

from gistner_workers.batcher import Batcher


def test_it_batches_what_is_waiting_drops_what_is_cancelled_and_survives_a_failure():
    batches = []

    async def run(items):
        batches.append(items)
        if b"bad" in items:
            raise RuntimeError("lost")
        return [item.upper() for item in items]

    async def scenario():
        batcher = Batcher(max_items=3, max_bytes=8)
        futures = [batcher.submit(item) for item in (b"a", b"x", b"b", b"c", b"long one", b"bad")]
        futures.pop(1).cancel()
        consumer = asyncio.create_task(batcher.consume(run))
        with pytest.raises(RuntimeError, match="lost"):
            await futures.pop()
        assert await asyncio.gather(*futures, batcher.submit(b"d")) == [b"A", b"B", b"C", b"LONG ONE", b"D"]
        consumer.cancel()

    asyncio.run(scenario())
    assert batches == [[b"a", b"b", b"c"], [b"long one"], [b"bad"], [b"d"]]
