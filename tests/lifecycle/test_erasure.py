"""A killed story's text leaves a quiet training topic on Kafka."""

import asyncio

from tests.brokers.outsider import Outsider
from tests.newsroom import archive, coded, eventually, open_newsroom
from wirecoder.store.facts import HEARTBEAT_KEY
from wirecoder.support import clock

LAG_MS = 4000


async def test_the_text_is_compacted_away_with_nothing_else_written(kafka, tmp_path):
    outsider = Outsider(kafka)
    async with open_newsroom(tmp_path, kafka) as room:

        async def records():
            return await asyncio.to_thread(outsider.read, room.topics.training)

        async def is_gone():
            return not any(b"zebrafish" in (record.value() or b"") for record in await records())

        await room.import_stories(archive())
        await room.start()
        outsider.alter(room.topics.training, max_compaction_lag_ms=LAG_MS)
        # The story and its kill share a segment, and nothing follows them.
        await room.import_stories([coded("k", "topic/oil", headline="libellous zebrafish")])
        assert not await is_gone()
        await room.code({"id": "k", "status": "canceled"})
        await eventually(is_gone, 60)

        erased_at = room.ask(lambda store: store.timestamps.last_erasure)
        await eventually(lambda: clock.now() > erased_at + 3 * LAG_MS)
        beats = [record.timestamp()[1] for record in await records() if record.key() == HEARTBEAT_KEY]
        assert sum(beat > erased_at + LAG_MS for beat in beats) <= 1, "heartbeats must stop"

    async with open_newsroom(tmp_path / "newcomer", kafka, room.connection.prefix) as newcomer:
        await newcomer.start()
        assert len(newcomer.stored()) == 90
        assert newcomer.ask(lambda store: store.killed(["k"])) == {"k"}
