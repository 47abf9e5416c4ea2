"""Who corrected what and when."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import cast
from unicodedata import normalize

from msgspec import Struct, json

from wirecoder.analysis.search import as_query
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.runtime.serving_model import ServingModel
from wirecoder.store import facts
from wirecoder.store.corrections import Remark, Selection
from wirecoder.store.facts import CorrectionFact
from wirecoder.store.ledger import Ledger
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.story_history import StoryHistory, histories
from wirecoder.support import clock
from wirecoder.web.desk.cards import labels_of, public_title
from wirecoder.web.desk.desk import Desk
from wirecoder.web.desk.effects import effect_of, is_rejection
from wirecoder.web.desk.requests import Past
from wirecoder.web.desk.undoing import redo_id

_MOST_STORIES = 500
_MISTYPED_NAME = 0.7


class Event(Struct):
    """A correction, what it changed, and its story's headline. A killed story has none.

    The rejection of a suspect changes nothing: its code is `kept` on the story, or `kept_off` it.
    """

    correction: Remark
    headline: str | None
    killed: bool
    added: list[str]
    removed: list[str]
    kept: list[str]
    kept_off: list[str]
    labels: dict[str, str]
    waiting: bool
    redone: bool
    place: str


async def events(desk: Desk, asked: Past) -> list[Event]:
    """Newest first, less those of held stories."""
    model = desk.service.model if asked.story else None

    def find(ledger: Ledger, snapshot: Snapshot) -> list[Event]:
        vocabulary, now = desk.service.store.vocabulary(), clock.now()
        editors = [asked.editor] if asked.editor else _editors_like(asked.by, snapshot) if asked.by else None
        ids = _stories_like(asked.story, model, ledger, snapshot) if asked.story and model else None
        found: list[Event] = []
        before = asked.before
        while len(found) < asked.limit and (rows := _page(snapshot, asked, editors, ids, before)):
            stories = histories({fact.story_id for fact, _ in rows}, ledger, snapshot)
            for fact, before in rows:
                story = stories[fact.story_id]
                if story.life.killed or not story.life.hold(now):
                    found.append(_event(fact, before, story, snapshot, vocabulary))
        return found[: asked.limit]

    return await desk.query(find)


def _page(
    snapshot: Snapshot, asked: Past, editors: list[str] | None, ids: Collection[str] | None, before: str | None
) -> list[tuple[CorrectionFact, str]]:
    """Each with its place. That is made of the training topic's offset, so it is the same on every replica."""
    at, offset = map(int, before.split("_")) if before else (2**63 - 1, 2**63 - 1)
    where, values = "at BETWEEN ? AND ? AND (at, offset) < (?, ?)", [Selection(since=asked.since).start, at, at, offset]
    chosen = {column: some for column, some in (("editor", editors), ("corrections.story_id", ids)) if some is not None}
    for column, some in chosen.items():
        # A plus sign keeps SQLite on the index by time, where it can stop at the limit.
        where += f" AND {'+' if len(some) > _MOST_STORIES else ''}{column} IN (SELECT value FROM json_each(?))"
    rows = snapshot.session.run(
        f"""SELECT facts.value, at, offset FROM corrections JOIN facts USING (key)
            WHERE {where} ORDER BY at DESC, offset DESC LIMIT ?""",
        [*values, *(json.encode(list(some)).decode() for some in chosen.values()), asked.limit],
    )
    return [(cast(CorrectionFact, facts.decode(value)), f"{at}_{offset}") for value, at, offset in rows]


def _event(fact: CorrectionFact, place: str, story: StoryHistory, snapshot: Snapshot, vocabulary: Vocabulary) -> Event:
    stored, redo = story.stored, redo_id(fact)
    effect = effect_of(fact, stored, snapshot)
    nothing: tuple[list[str], list[str]] = [], []
    changed, unchanged = (nothing, effect) if is_rejection(fact, stored, snapshot, vocabulary) else (effect, nothing)
    return Event(
        Remark.of(fact, fact.order in stored.undone),
        public_title(story),
        story.life.killed,
        *changed,
        *unchanged,
        labels_of([*effect[0], *effect[1]], vocabulary),
        waiting=isinstance(fact, facts.Waiting),
        redone=any(each.name == redo for each in (*stored.corrections, *stored.waiting)),
        place=place,
    )


def _editors_like(typed: str, snapshot: Snapshot) -> list[str]:
    """Those with that name; else those whose names contain it; else those spelt much like it, or a word of which is."""
    rows = snapshot.session.run("SELECT DISTINCT editor FROM corrections WHERE editor NOTNULL")
    names, wanted = {name: _letters(name) for (name,) in rows}, _letters(typed)
    folded = set(names.values())
    matches = (
        folded & {wanted}
        or [name for name in folded if wanted and wanted in name]
        or get_close_matches(wanted, folded, cutoff=_MISTYPED_NAME)
    )
    return [name for name in names if names[name] in matches] or [
        name
        for name in names
        if get_close_matches(wanted, map(_letters, re.split(r"[\s_.@-]", name)), 1, _MISTYPED_NAME)
    ]


def _stories_like(typed: str, model: ServingModel, ledger: Ledger, snapshot: Snapshot) -> set[str]:
    """The ids of the story with that id, or else of corrected stories with those words in their id or headline."""
    typed = typed.strip()
    named = histories([typed], ledger, snapshot)[typed]
    if named.stored.corrections or named.stored.waiting:
        return set(named.life.ids)
    corrected = {story_id for (story_id,) in snapshot.session.run("SELECT DISTINCT story_id FROM corrections")}
    by_id = {story_id for story_id in corrected if typed.casefold() in story_id.casefold()}
    # The index knows a story by its current id, as its score does.
    current = corrected.union(story_id for (story_id,) in snapshot.session.run("SELECT story_id FROM scores"))
    nearest = model.coder.search(as_query(typed), _MOST_STORIES, current)
    hits = histories([each.id for each in nearest], ledger, snapshot)
    words = list(map(_letters, typed.split()))
    titles = {story_id: _letters(public_title(story) or "") for story_id, story in hits.items()}
    return by_id | {story_id for story_id, title in titles.items() if all(word in title for word in words)}


def _letters(text: str) -> str:
    """Its letters and digits, without case or accents."""
    return "".join(filter(str.isalnum, normalize("NFKD", text.casefold())))
