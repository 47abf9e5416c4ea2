"""Finds stories in the store and lately on the wire: by words, by likeness to a story, or by code and date alone."""

import heapq
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec import Struct

from wirecoder.analysis.search import Filter, as_query
from wirecoder.classifier.coder import Coder
from wirecoder.domain.messages import CodedStory, Story
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.store import code_index
from wirecoder.store.ledger import Ledger
from wirecoder.store.snapshot import Snapshot
from wirecoder.support import clock
from wirecoder.web.desk import stories
from wirecoder.web.desk.cards import OPENING_CHARACTERS, Card, current_story
from wirecoder.web.desk.desk import Desk

_MOST_MARKED = 12
"""A query with more words is a pasted story, and to mark them all would show nothing."""

_MOST_WITH_ALL = 2000
"""How many stories with the rarest word are checked for the others."""

_BEFORE_WORD = 60


class Results(Struct):
    """`total` counts every match, and `near` those among them that only have a word that begins like one asked for.

    In a search by words, each story's `body` is the passage where the first of `words` occurs.
    """

    total: int
    near: int
    words: list[str]
    stories: list[Card]


class _Ranking(NamedTuple):
    similarities: dict[str, float | None]
    """By story id, the best first."""
    total: int
    near: int = 0


async def find(desk: Desk, words: str, like: str | None, wanted: Filter, limit: int) -> Results:
    """With neither `words` nor a story to be `like`, the newest come first."""
    query, own_ids = await _text_of(desk, like) if like else (as_query(words) if words.strip() else None, [])
    model, unlearnt = desk.service.model, await _unlearnt(desk, wanted)
    # Ask for more than the limit: some may be held or killed by a message that the store has yet to hear of.
    most = 2 * limit + len(own_ids)

    def rank(_: Ledger, snapshot: Snapshot) -> _Ranking:
        admitted = None
        if query is None or wanted != Filter():
            admitted = {story.id: dated for story, dated in unlearnt} | _stored(snapshot, model.vocabulary, wanted)
        if query is None:
            assert admitted is not None
            newest = heapq.nlargest(most, admitted, key=lambda story_id: (admitted[story_id], story_id))
            return _Ranking(dict.fromkeys(newest), len(admitted))
        # A copy of the coder is taught the wire's stories, so that one scale ranks them all.
        coder = model.coder.taught(story for story, _ in unlearnt)
        return _by_likeness(coder, query, admitted, most) if like else _by_words(coder, words, admitted, most)

    ranking = await desk.query(rank)
    histories = await desk.histories(ranking.similarities)
    found = [id for id in ranking.similarities if id not in own_ids and stories.is_public(histories[id])]
    total = ranking.total - (len(ranking.similarities) - len(found))
    shown = [histories[story_id] for story_id in found[:limit]]
    marked = _words_to_mark(words)
    cards: dict[str, Card] = {}
    texts = await desk.texts(shown) if marked else [None] * len(shown)
    for story_id, card, text in zip(found, await desk.cards(shown), texts, strict=False):
        if card and cards.setdefault(card.id, card) is card:
            similarity = ranking.similarities[story_id]
            card.similarity = similarity and round(similarity, 4)
            card.body = _passage(text.body, marked) if text else card.body
    return Results(total, min(ranking.near, total), marked, list(cards.values()))


async def _text_of(desk: Desk, story_id: str) -> tuple[Story, Sequence[str]]:
    history = await desk.history(story_id)
    (text,) = await desk.texts([history]) if stories.is_public(history) else (None,)
    if text is None:
        raise stories.no_such(story_id)
    return text, history.life.ids


async def _unlearnt(desk: Desk, wanted: Filter) -> list[tuple[CodedStory, int]]:
    """The wire's newest stories that the store lacks, each with its date."""
    recent = [each for each in await desk.newest(stories.is_current, stories.RECENT) if each.stored.state != "coded"]
    found = []
    for history, latest in zip(recent, await desk.published(recent), strict=True):
        if latest and history.latest_entry and (story := current_story(history, latest)):
            dated = clock.milliseconds(story.published) if story.published else history.latest_entry.at
            if wanted.admits((code.code for code in latest.assignment.codes), dated):
                found.append((CodedStory(id=story.id, headline=story.headline, body=story.body, codes=[]), dated))
    return found


def _stored(snapshot: Snapshot, vocabulary: Vocabulary, wanted: Filter) -> dict[str, int]:
    """The dates of the store's stories that pass the filter, by id."""
    session = snapshot.session
    period = (-(2**63) if wanted.start is None else wanted.start, 2**63 - 1 if wanted.end is None else wanted.end - 1)
    if not wanted.codes:
        return dict(
            session.run("SELECT id, dated FROM stories WHERE text_key NOTNULL AND dated BETWEEN ? AND ?", period)
        )
    query = "SELECT story_id, dated FROM codings WHERE code = ? AND dated BETWEEN ? AND ?"
    by_code: dict[str | None, dict[str, int]] = {code: {} for code in wanted.codes}
    for stored in code_index.volumes(session):
        if (code := vocabulary.current_code(stored)) in by_code:
            by_code[code].update(session.run(query, (stored, *period)))
    first, *others = by_code.values()
    return {story_id: dated for story_id, dated in first.items() if all(story_id in other for other in others)}


def _by_likeness(coder: Coder, query: Story, among: Collection[str] | None, most: int) -> _Ranking:
    found = coder.search(query, most, among)
    return _Ranking({each.id: each.similarity for each in found}, coder.count_matches(query, among))


def _by_words(coder: Coder, words: str, among: Collection[str] | None, most: int) -> _Ranking:
    """First the stories with all the words, then those with any, then those that only share the beginning of one."""
    query = as_query(words)
    similarities, total, _ = _by_likeness(coder, query, among, most)
    tiers = _with_all(coder, _words_to_mark(words), among), among
    found = (each for tier in tiers for each in coder.search(query, most, tier, whole_words=True))
    whole: dict[str, float | None] = {each.id: each.similarity for each in found}
    near = {id: similarity for id, similarity in similarities.items() if id not in whole and len(whole) < most}
    return _Ranking(whole | near, total, max(0, total - coder.count_matches(query, among, whole_words=True)))


def _with_all(coder: Coder, words: Sequence[str], among: Collection[str] | None) -> Collection[str]:
    queries = [as_query(word) for word in words] if len(words) > 1 else []
    for query in sorted(queries, key=lambda each: coder.count_matches(each, whole_words=True)):
        among = [each.id for each in coder.search(query, _MOST_WITH_ALL, among, whole_words=True)]
    return among if queries and among else ()


def _words_to_mark(query: str) -> list[str]:
    words = list(dict.fromkeys(re.findall(r"\w+", query.lower())))
    return words if len(words) <= _MOST_MARKED else []


def _passage(body: str, words: Sequence[str]) -> str:
    """Around the longest word that it has, as a short word is likelier to be a common one."""
    patterns = (rf"(?<![a-z]){re.escape(word)}" for word in sorted(words, key=len, reverse=True))
    at = next((found.start() for each in patterns if (found := re.search(each, body, re.IGNORECASE))), 0)
    if at <= _BEFORE_WORD:
        return body[:OPENING_CHARACTERS]
    start = max(body.find(" ", at - _BEFORE_WORD, at) + 1, at - _BEFORE_WORD)
    return "…" + body[start : start + OPENING_CHARACTERS - 1]
