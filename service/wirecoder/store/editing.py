"""Writes a keeper's edit once, whoever else is editing and wherever an earlier attempt stopped.

Kafka has no conditional write. So an edit claims the next turn, and its writer reads back whether it was the first to.
One that was not is checked again, against the edit that came first.
"""

import asyncio
import uuid
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from wirecoder.domain.edit_requests import Clash, Request, fingerprint
from wirecoder.store import edit_log, recoding
from wirecoder.store.edit_plans import Placer, plan
from wirecoder.store.facts import Fact
from wirecoder.store.facts.edits import VocabularyEdited
from wirecoder.store.known_codes import Codes
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.training_store import TrainingStore
from wirecoder.support import clock


async def make_edit(store: TrainingStore, request: Request, place: Placer) -> None:
    """Returns once the edit and all its re-coding are in the cache. Raises `BadInput` or `Clash` with nothing done."""

    def next_step() -> Sequence[Fact]:
        with store.cache.snapshot() as snapshot:
            earlier = edit_log.edits(snapshot.session)
            return recoding.unwritten(snapshot, earlier) or _claim(request, snapshot, earlier, place)

    await store.catch_up()
    while step := await asyncio.to_thread(next_step):
        await store.write(step)
        await store.catch_up()


class Finisher:
    """Writes the rest of the last edit's re-coding, in case its writer has died."""

    def __init__(self, store: TrainingStore) -> None:
        self.store = store
        self._finished = 0
        """A turn. To check a large split again and again would hold up the desk."""

    async def finish(self) -> None:
        turn, rest = await asyncio.to_thread(self._rest)
        await self.store.write(rest)
        self._finished = turn

    def _rest(self) -> tuple[int, Sequence[Fact]]:
        with self.store.cache.snapshot() as snapshot:
            if (turn := edit_log.last_turn(snapshot.session)) == self._finished:
                return turn, []
            return turn, recoding.unwritten(snapshot, edit_log.edits(snapshot.session))


def _claim(request: Request, snapshot: Snapshot, earlier: Sequence[VocabularyEdited], place: Placer) -> list[Fact]:
    """The next facts to write for the request, or none if it has been done."""
    digest = fingerprint(type(request).__name__, replace(request, editor=None))
    if done := next((edit for edit in earlier if edit.id == request.id), None):
        if done.request != digest:
            raise Clash(f"the id {request.id!r} was used for another edit: choose a new one")
        return []
    planned = plan(request, Codes(snapshot, snapshot.vocabulary(), snapshot.rules()), earlier, place)
    # The moves are durable before the turn is claimed, so that anyone can finish the split.
    every = [*planned.moves, *planned.held_moves]
    moves = recoding.moves_fact(digest, every)
    if every and snapshot.values([moves.key]).get(moves.key) != msgspec.msgpack.encode(moves):
        return [moves]
    undone = planned.undoes
    return [
        VocabularyEdited(
            turn=edit_log.last_turn(snapshot.session) + 1,
            attempt=uuid.uuid4().hex,
            id=request.id,
            request=digest,
            at=clock.now(),
            editor=request.editor,
            kind=planned.kind,
            code=planned.code,
            difference=planned.difference,
            into=planned.into,
            made=planned.made,
            label=planned.label,
            stories=undone.stories if undone else len(planned.moves),
            held=undone.held if undone else len(planned.held_moves),
            undoes=undone.turn if undone else None,
        )
    ]
