"""Reads and writes the store for the keeper's views. All that blocks is done on other threads."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterable
from typing import TypeVar

from msgspec.structs import replace

from wirecoder.domain.edit_requests import Request
from wirecoder.domain.messages import Story
from wirecoder.domain.rules.rule import Rules
from wirecoder.store import editing, rule_history
from wirecoder.store.known_codes import Codes
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.stored_story import StoredStory
from wirecoder.support.errors import WirecoderError
from wirecoder.support.iterables import batched
from wirecoder.web.desk.cards import public_title
from wirecoder.web.desk.desk import Desk
from wirecoder.web.keeper.held import place_held
from wirecoder.web.visitor import editor_name

log = logging.getLogger(__name__)

Answer = TypeVar("Answer")

_FINISH_EVERY_SECONDS = 30
_STORIES_AT_ONCE = 2000


class Keeper:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self.writing = asyncio.Lock()
        self.proposing = asyncio.Lock()
        """One split is proposed at a time, which bounds the memory and the threads that they take."""

    async def query(self, function: Callable[[Codes], Answer]) -> Answer:
        store = self.desk.service.store

        def run() -> Answer:
            vocabulary = store.vocabulary()
            with store.cache.snapshot() as snapshot:
                return function(Codes(snapshot, vocabulary, self._rules(snapshot)))

        return await asyncio.to_thread(run)

    def _rules(self, snapshot: Snapshot) -> Rules:
        """The serving model's, unless there is none yet or it has yet to hear of the last load. Blocks."""
        follower = self.desk.service.follower
        model = follower and follower.model
        if model and model.rules_position == rule_history.position(snapshot.session):
            return model.rules
        return snapshot.rules()

    async def public_stories(self, ids: Iterable[str]) -> dict[str, StoredStory]:
        """Those that are coded and may be shown. The wire may have held or killed one that the store still has."""
        found: dict[str, StoredStory] = {}
        for some in batched(set(ids), _STORIES_AT_ONCE):
            histories = await self.desk.histories(some)
            found |= {id: histories[id].stored for id in some if public_title(histories[id]) is not None}
        return {id: story for id, story in found.items() if story.state == "coded"}

    async def public_texts(self, ids: Iterable[str]) -> dict[str, Story]:
        stories = await self.public_stories(ids)
        return {id: replace(story.text.story, id=id) for id, story in stories.items() if story.text}

    async def edit(self, request: Request) -> None:
        async with self.writing:
            signed = replace(request, editor=editor_name(request.editor))
            await editing.make_edit(self.desk.service.store, signed, place_held)
        await self.desk.catch_up_with_store()

    async def finishing_edits(self, _: object) -> AsyncIterator[None]:
        """For as long as the server runs, it finishes any split whose writer died half way."""
        task = asyncio.create_task(self._keep_finishing())
        yield
        task.cancel()
        await asyncio.wait([task])

    async def _keep_finishing(self) -> None:
        finisher = None
        while True:
            await asyncio.sleep(_FINISH_EVERY_SECONDS)
            try:
                if follower := self.desk.service.follower:
                    if finisher is None or finisher.store is not follower.store:
                        finisher = editing.Finisher(follower.store)
                    async with self.writing:
                        await finisher.finish()
            except WirecoderError as error:
                log.warning("could not check that the last edit of the vocabulary is finished: %s", error)
