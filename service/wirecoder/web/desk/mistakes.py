"""The stories behind a code's wrong and missed counts."""

from typing import Literal

from msgspec import Struct

from wirecoder.domain.spelling import normal_code
from wirecoder.store import code_index
from wirecoder.store.ledger import Ledger
from wirecoder.store.snapshot import Snapshot
from wirecoder.web.desk.cards import Card
from wirecoder.web.desk.desk import Desk
from wirecoder.web.desk.stories import is_public

Kind = Literal["wrong", "missed"]


class Mistake(Struct):
    kind: Kind
    story: Card


async def of_code(desk: Desk, code: str, since: int, limit: int) -> list[Mistake]:
    """With those of any code that it has taken the place of."""

    def find(_: Ledger, snapshot: Snapshot) -> dict[str, Kind]:
        vocabulary = desk.service.store.vocabulary()
        erred = [each for (each,) in snapshot.session.run("SELECT DISTINCT code FROM errors")]
        spellings = [each for each in erred if normal_code(code) in (each, vocabulary.current_code(each))]
        found = code_index.errors(snapshot.session, spellings, limit)
        return {error.story_id: error.kind for error in found if error.at >= since}

    kinds = await desk.query(find)
    histories = await desk.histories(kinds)
    shown = [story_id for story_id in kinds if is_public(histories[story_id])]
    cards = await desk.cards([histories[story_id] for story_id in shown])
    return [Mistake(kinds[story_id], card) for story_id, card in zip(shown, cards, strict=True) if card]
