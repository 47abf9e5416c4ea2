"""Keeps a quiet training topic moving until Kafka has compacted erased text away.

Kafka never compacts the segment that it is writing to, and starts a new one only when a record is appended.
"""

import asyncio

from wirecoder.runtime.health import LoopHealth
from wirecoder.store.snapshot import Timestamps
from wirecoder.store.training_store import TrainingStore
from wirecoder.support import clock

_POLL_SECONDS = 2

_BEATS_PER_SEGMENT = 24
"""So a segment outlives its time by at most an hour in a day."""


async def keep_segments_rolling(store: TrainingStore, health: LoopHealth) -> None:
    """Runs until it is cancelled."""
    rolled_past = 0

    def timestamps() -> Timestamps:
        with store.cache.snapshot() as snapshot:
            return snapshot.timestamps

    async def beat_if_due() -> None:
        nonlocal rolled_past
        last_record, _, last_erasure = await asyncio.to_thread(timestamps)
        if last_erasure == rolled_past:
            return
        segment_ms = await store.broker.segment_ms(store.topic)
        if segment_ms is None or last_record > last_erasure + segment_ms:
            rolled_past = last_erasure
        elif clock.now() - last_record > segment_ms / _BEATS_PER_SEGMENT:
            await store.write_heartbeat()

    while True:
        await health.retry(beat_if_due)
        await asyncio.sleep(_POLL_SECONDS)
