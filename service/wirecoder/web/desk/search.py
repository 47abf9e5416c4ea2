"""Finds stories in the store and lately on the wire: by words, by likeness to a story, or by code and date alone."""

import re
from collections.abc import Sequence
from heapq import nlargest
from operator import itemgetter
from typing import NamedTuple

from msgspec import Struct

from wirecoder.analysis.search import Filter, as_query
from wirecoder.classifier.searcher import Searcher
from wirecoder.domain.messages import Story
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.store import code_index
from wirecoder.store.filtering import Filtered
from wirecoder.store.ledger import Ledger
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.story_history import StoryHistory
from wirecoder.support import clock
from wirecoder.web.desk import stories
from wirecoder.web.desk.cards import OPENING_CHARACTERS, Card
from wirecoder.web.desk.desk import Desk

_MOST_MARKED = 12
"""A query with more words is a pasted story, and to mark them all would show nothing."""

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
    searcher, vocabulary = desk.service.model.coder.searcher, desk.service.model.vocabulary
    unlearnt, dates = await _unlearnt(desk, wanted)
    # Ask for more than the limit: some may be held or killed by a message that the store has yet to hear of.
    most = 2 * limit + len(own_ids)

    def rank(_: Ledger, snapshot: Snapshot) -> _Ranking:
        stored = _stored(snapshot, vocabulary, wanted)
        if query is None:
            newest = nlargest(most, (dates | stored.newest(most)).items(), key=itemgetter(1, 0))
            return _Ranking({story_id: None for story_id, _ in newest}, len(dates) + stored.count())
        searched = (searcher if wanted == Filter() else _narrowed(searcher, stored)).including(unlearnt)
        return _by_likeness(searched, query, most) if like else _by_words(searched, words, most)

    ranking = await desk.query(rank)
    histories = await desk.histories(ranking.similarities)
    found = [id for id in ranking.similarities if id not in own_ids and stories.is_public(histories[id])]
    total = ranking.total - (len(ranking.similarities) - len(found))
    marked = _words_to_mark(words)
    cards = await _cards(desk, [(histories[id], ranking.similarities[id]) for id in found[:limit]], marked)
    return Results(total, min(ranking.near, total), marked, cards)


async def _cards(desk: Desk, hits: Sequence[tuple[StoryHistory, float | None]], marked: list[str]) -> list[Card]:
    """A story that was found under two of its ids is shown once, in the better place."""
    shown, cards = [history for history, _ in hits], dict[str, Card]()
    for (_, similarity), card, text in zip(hits, await desk.cards(shown), await desk.texts(shown), strict=True):
        if card and text and card.id not in cards:
            card.similarity, card.body = similarity and round(similarity, 4), _passage(text.body, marked)
            cards[card.id] = card
    return list(cards.values())


async def _text_of(desk: Desk, story_id: str) -> tuple[Story, Sequence[str]]:
    history = await desk.history(story_id)
    (text,) = await desk.texts([history]) if stories.is_public(history) else (None,)
    if text is None:
        raise stories.no_such(story_id)
    return text, history.life.ids


async def _unlearnt(desk: Desk, wanted: Filter) -> tuple[list[Story], dict[str, int]]:
    """Those of the wire's newest stories that the store lacks, and their dates by id."""
    recent = [each for each in await stories.recent(desk) if each.stored.state != "coded"]
    found, dates = [], {}
    for history, story, assignment in await desk.coded(recent):
        assert history.latest_entry
        dated = clock.milliseconds(story.published) if story.published else history.latest_entry.at
        if wanted.admits((code.code for code in assignment.codes), dated):
            found.append(story)
            dates[story.id] = dated
    return found, dates


def _stored(snapshot: Snapshot, vocabulary: Vocabulary, wanted: Filter) -> Filtered:
    """A code stands also for those that it has taken the place of."""
    in_use = code_index.volumes(snapshot.session) if wanted.codes else ()
    spellings = [[each for each in in_use if vocabulary.current_code(each) == code] for code in wanted.codes]
    return Filtered(snapshot.session, spellings, wanted.start, wanted.end)


def _narrowed(searcher: Searcher, stored: Filtered) -> Searcher:
    others = stored.others()
    return searcher.among(stored.ids()) if others is None else searcher.without(others)


def _by_likeness(searcher: Searcher, query: Story, most: int) -> _Ranking:
    return _Ranking({each.id: each.similarity for each in searcher.ranked(query, most)}, searcher.count(query))


def _by_words(searcher: Searcher, words: str, most: int) -> _Ranking:
    """First the stories with all the words, then those with any, then those that only share the beginning of one."""
    query = as_query(words)
    similarities, total, _ = _by_likeness(searcher, query, most)
    typed = words.split() if _words_to_mark(words) else []
    with_any = searcher.having(*map(as_query, typed)) if typed else searcher
    tiers = _with_all(searcher, typed), with_any
    found = (each for tier in tiers for each in tier.ranked(query, most, whole_words=True))
    whole: dict[str, float | None] = {each.id: each.similarity for each in found}
    near = {id: similarity for id, similarity in similarities.items() if id not in whole and len(whole) < most}
    return _Ranking(whole | near, total, max(0, total - with_any.count(query, whole_words=True)))


def _with_all(searcher: Searcher, words: Sequence[str]) -> Searcher:
    for word in words:
        searcher = searcher.having(as_query(word))
    return searcher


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
