"""Loads or compiles the kernels that only the desk uses, so that no editor's request waits for one."""

import asyncio
from collections.abc import AsyncIterator

from wirecoder.classifier.coder import Coder
from wirecoder.discover.clusters import cluster
from wirecoder.discover.splitting import most_typical
from wirecoder.domain.messages import Story
from wirecoder.runtime.service import Service

_LOOK_SECONDS = 1

_STORIES = [Story(id=text, headline=text) for text in ("ferry strike", "ferry fares", "cocoa crop", "cocoa price")]


async def warming(service: Service, _: object) -> AsyncIterator[None]:
    """Beside the server, once the replica is ready. Kernels are compiled one at a time, and coding's come first."""

    async def when_ready() -> None:
        while service.not_ready:
            await asyncio.sleep(_LOOK_SECONDS)
        await asyncio.to_thread(warm, service.model.coder)

    task = asyncio.create_task(when_ready())
    yield
    task.cancel()
    await asyncio.wait([task])


def warm(coder: Coder) -> None:
    """Runs Search, Discover and a code's page on a few stories."""
    coder.searcher.including(_STORIES).ranked(_STORIES[0], 1)
    cluster(_STORIES, 2, "seeded")
    most_typical(_STORIES, 1)
