"""The list of codes, and the page of one."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from wirecoder.discover.splitting import most_typical
from wirecoder.domain.codes import scheme_of
from wirecoder.domain.edit_requests import revision_of
from wirecoder.domain.messages import Story
from wirecoder.domain.tally import Tally
from wirecoder.domain.vocabulary_edit import ancestors, concept_for
from wirecoder.store import code_index, scoreboard
from wirecoder.store.known_codes import Codes
from wirecoder.support import clock
from wirecoder.web.desk.cards import Precedent, title_of
from wirecoder.web.desk.trends import Figures
from wirecoder.web.keeper.keeper import Keeper
from wirecoder.web.keeper.rules import ShownRule, naming

WEEKS = 26
TYPICAL, TYPICAL_AMONG = 5, 100
ERRORS = 20

_WEEK = 7 * clock.DAY
_OPENING_CHARACTERS = 2000


class CodeRow(Struct):
    """The stories and quality of a code in use include those of the codes that it has replaced."""

    code: str
    label: str | None
    scheme: str
    parents: tuple[str, ...]
    state: Literal["in_use", "retired", "blocked"]
    successor: str | None
    stories: int
    quality: Figures


class CodingError(Struct):
    """The model gave the code to this story and was `wrong`, or `missed` it. `at` is when an editor said so."""

    story_id: str
    headline: str
    kind: Literal["wrong", "missed"]
    at: datetime


class CodePage(Struct):
    """An edit must name the `revision`. `weeks` counts stories by their dates, up to that of the `newest`."""

    summary: CodeRow
    revision: str
    synonyms: tuple[str, ...]
    aliases: tuple[str, ...]
    matches: list[CodeRow]
    ancestors: list[CodeRow]
    children: list[CodeRow]
    predecessors: list[CodeRow]
    successors: list[CodeRow]
    rules: list[ShownRule]
    newest: datetime | None
    weeks: list[int]
    typical: list[Precedent]
    errors: list[CodingError]


class _Rows:
    def __init__(self, codes: Codes, days: int) -> None:
        self._codes = codes
        self._tallies = scoreboard.by_code(codes.snapshot.session, clock.now() - days * clock.DAY)
        self._others: Mapping[str | None, list[str]] = defaultdict(list)
        for stored in {*codes.volumes, *self._tallies}:
            if (current := codes.vocabulary.current_code(stored) or codes.vocabulary.resolve(stored)) != stored:
                self._others[current].append(stored)

    def spellings(self, code: str) -> list[str]:
        return [code, *self._others.get(code, ())]

    def of(self, codes: Iterable[str]) -> list[CodeRow]:
        return list(map(self._row, codes))

    def _row(self, code: str) -> CodeRow:
        vocabulary, volumes, spellings = self._codes.vocabulary, self._codes.volumes, self.spellings(code)
        concept, used = concept_for(vocabulary, code), [each for each in spellings if each in volumes]
        return CodeRow(
            code,
            concept.label,
            scheme_of(code),
            concept.parents,
            "in_use" if concept.assignable else "blocked" if concept.blocked else "retired",
            None if concept.assignable else vocabulary.current_code(code),
            code_index.volume(self._codes.snapshot.session, used) if used[1:] else volumes[used[0]] if used else 0,
            Figures.of(sum((self._tallies[each] for each in spellings if each in self._tallies), Tally())),
        )


async def every_code(keeper: Keeper, days: int) -> list[CodeRow]:
    return await keeper.query(lambda codes: _Rows(codes, days).of(sorted(codes.every())))


async def page_of(keeper: Keeper, typed: str, days: int) -> CodePage:
    page, recent, errors = await keeper.query(lambda codes: _without_stories(codes, codes.known(typed), days))
    shown = await keeper.public_texts([*recent, *(error.story_id for error in errors)])
    openings = [_opening(shown[story_id]) for story_id in recent if story_id in shown]
    typical = await asyncio.to_thread(most_typical, openings, TYPICAL)
    page.typical = [Precedent(story.id, title_of(story)) for story in typical]
    page.errors = [
        CodingError(story_id, title_of(shown[story_id]), kind, clock.moment(at))
        for story_id, kind, at in errors
        if story_id in shown
    ]
    return page


def _without_stories(codes: Codes, code: str, days: int) -> tuple[CodePage, list[str], list[code_index.Error]]:
    """The page but for its headlines, with the stories to take those from."""
    session, vocabulary, rows = codes.snapshot.session, codes.vocabulary, _Rows(codes, days)
    concept, spellings = concept_for(vocabulary, code), rows.spellings(code)
    recent = code_index.newest(session, spellings, TYPICAL_AMONG)
    newest = max(recent.values(), default=None)
    ends = [] if newest is None else [newest + 1 - back * _WEEK for back in reversed(range(WEEKS))]
    page = CodePage(
        summary=rows.of([code])[0],
        revision=revision_of(vocabulary, code),
        synonyms=concept.labels[1:],
        aliases=concept.aliases,
        matches=rows.of(vocabulary.matches(code)),
        ancestors=rows.of(reversed(ancestors(vocabulary, code))),
        children=rows.of(each.code for each in vocabulary.concepts if code in each.parents and each.assignable),
        predecessors=rows.of(each.code for each in vocabulary.concepts if each.replaced_by == code),
        successors=rows.of([] if concept.assignable else vocabulary.current([code])),
        rules=naming(code, codes),
        newest=None if newest is None else clock.moment(newest),
        weeks=[code_index.volume(session, spellings, end - _WEEK, end) for end in ends],
        typical=[],
        errors=[],
    )
    return page, list(recent), code_index.errors(session, spellings, ERRORS)


def _opening(story: Story) -> Story:
    return replace(story, body=story.body[:_OPENING_CHARACTERS])
