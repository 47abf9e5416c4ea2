"""Generated histories on a running service against the naive model, through the ledger, the store and the desk."""

from tests.lifecycle.naive import ARCHIVE, CORRECTION, WIRE, history, learnt, outcomes
from tests.newsroom import eventually
from wirecoder.runtime.settings import Role
from wirecoder.store import model_choice, models


async def play(room, events):
    """One event of each history."""
    rows = {origin: [event.row for event in events if event.origin == origin] for origin in (WIRE, ARCHIVE, CORRECTION)}
    if rows[ARCHIVE]:
        await room.import_stories(rows[ARCHIVE])
    await room.code(*rows[WIRE])
    if rows[CORRECTION]:
        await room.correct(*({"story_id": row["id"], "codes": row["codes"], "story": row} for row in rows[CORRECTION]))


async def accept_refused_imports(room):
    """The histories recode some stories at random, so a trial may refuse an import. It depends on when refits fall."""
    known, position = room.ask(lambda store: (models.history(store), store.position))
    if known.refusal:
        await room.service.store.write([model_choice.accept(known, known.refusal.position, position)])


async def desk(room, path, **query):
    async with room.http.get(f"/v1/desk/{path}", params=query) as response:
        return await response.json() if response.status == 200 else None


async def check_desk(room, histories):
    stories = [each for events in histories for each in outcomes(events)]
    public = [each for each in stories if not (each.killed or each.held)]
    assert public and any(each.killed for each in stories) and any(each.held for each in stories)

    every_id = [story_id for each in stories for story_id in each.ids]
    async with room.http.post("/v1/desk/gone", json=every_id) as response:
        assert set(every_id) - set(await response.json()) == {story_id for each in public for story_id in each.ids}
    on_wire = {card["id"] for card in await desk(room, "wire", limit=500)}
    assert on_wire == {each.ids[-1] for each in public if each.on_wire}
    held = {card["id"] for card in await desk(room, "review", limit=500) if card["hold"]}
    reviewable = [each for each in stories if each.held and each.body and not each.killed]
    assert {each.ids[-1] for each in reviewable if each.held_by_wire} <= held <= {each.ids[-1] for each in reviewable}
    for each in stories:
        card = await desk(room, "story", id=each.ids[0])
        assert (card and (card["id"], card["body"])) == (
            (each.ids[-1], each.body) if each in public and each.body else None
        )


async def test_the_desk_with_only_its_ledger(newsroom):
    histories = [history(seed, [WIRE]) for seed in range(150)]
    await newsroom.start(start_empty=True, roles=frozenset({Role.CODE, Role.DESK}))
    for events in zip(*histories, strict=True):
        await play(newsroom, events)
    await check_desk(newsroom, histories)


async def test_the_wire_imports_and_corrections_together(either_newsroom):
    room = either_newsroom
    histories = [history(1000 + seed, [WIRE, WIRE, WIRE, ARCHIVE, ARCHIVE, CORRECTION], 8) for seed in range(200)]
    await room.start(start_empty=True)
    for step, events in enumerate(zip(*histories, strict=True), 1):
        await play(room, events)
        await room.settled()
        expected = {story_id: story for each in histories for story_id, story in learnt(each[:step]).items()}
        assert {story.id: (story.body, story.codes) for story in room.stored().values()} == expected

    async def is_indexed():
        await accept_refused_imports(room)
        found = room.service.model.coder.search({"id": "q", "body": "common"}, 1000)
        return {each.id for each in found} == expected.keys()

    await eventually(is_indexed)
    await check_desk(room, histories)
