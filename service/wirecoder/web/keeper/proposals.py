"""Proposes how the stories of a code are to be shared out in a split. Nothing is kept."""

import asyncio
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from wirecoder.discover.splitting import Ground, Seed, share_out
from wirecoder.domain.codes import words_of
from wirecoder.domain.edit_requests import MOST_MOVES, MOST_PARTS, Label, Part, revision_of
from wirecoder.domain.messages import Code, Story, StoryId
from wirecoder.store import code_index, edit_log, recoding
from wirecoder.store.known_codes import Codes
from wirecoder.support import clock
from wirecoder.support.errors import BadInput
from wirecoder.web.desk.cards import title_of
from wirecoder.web.keeper.keeper import Keeper


class DescribedPart(Part, forbid_unknown_fields=True):
    """With no `words`, its label and its code are looked for. `examples` are stories that belong to it."""

    words: Annotated[tuple[Label, ...], Meta(max_length=100)] = ()
    examples: Annotated[tuple[StoryId, ...], Meta(max_length=MOST_MOVES)] = ()


class SplitIdea(Struct, forbid_unknown_fields=True):
    """To keep the code for the stories that fit no other part, list it among the `parts`.

    A code with too many stories for one split must be kept. `before` is then the `more` of the last proposal.
    `again` is the id of a split that was undone. Its stories are proposed as it had them.
    """

    code: Code
    parts: Annotated[list[DescribedPart], Meta(min_length=2, max_length=MOST_PARTS)]
    before: tuple[Annotated[int, Meta(ge=-(2**62), le=2**62)], StoryId] | None = None
    again: StoryId | None = None


class ProposedStory(Struct):
    """`codes` are the parts proposed for it. The lower its `margin`, the more it resembles another part."""

    id: str
    revision: str
    codes: list[str]
    headline: str
    at: datetime
    ground: Ground
    margin: float


class Proposal(Struct):
    """The stories of the code, the most doubtful first. `more` is null unless older ones were left out."""

    code: str
    revision: str
    parts: list[Part]
    stories: list[ProposedStory]
    more: code_index.Place | None


class _Material(Struct):
    proposal: Proposal
    seeds: list[Seed]
    dates: Mapping[str, int]
    standings: Mapping[str, recoding.Standing]
    given: Mapping[str, list[str]]


async def propose(keeper: Keeper, idea: SplitIdea) -> Proposal:
    async with keeper.proposing:
        # Revisions are read before texts, so a story that changes in between fails the split's check.
        material = await keeper.query(lambda codes: _gathered(codes, idea))
        stories = await keeper.public_texts(material.standings)
        material.proposal.stories = await asyncio.to_thread(_placed, material, stories)
        return material.proposal


def _gathered(codes: Codes, idea: SplitIdea) -> _Material:
    code, vocabulary = codes.in_use(idea.code), codes.vocabulary
    into, new = codes.parts(code, idea.parts)
    dates = code_index.newest(codes.snapshot.session, codes.spellings(code), MOST_MOVES + 1, idea.before)
    more = None
    if len(dates) > MOST_MOVES:
        if code not in into:
            advice = "keep it as one of the parts, and split it a batch at a time"
            raise BadInput(f"{code} has over {MOST_MOVES:,} stories: {advice}", "too_large")
        dates.popitem()
        more = min((dated, id) for id, dated in dates.items())
    standings = recoding.standings(codes.snapshot, dates)
    given = _given_by(idea.again, code, codes) if idea.again else {}
    parts, seeds = [Part(each, new[each] if each in new else vocabulary.label(each)) for each in into], []
    for part, described in zip(parts, idea.parts, strict=True):
        if strangers := set(described.examples) - standings.keys():
            raise BadInput(f"the example {min(strangers)!r} is not among the stories of {code}")
        examples = {*described.examples, *(id for id in given if part.code in given[id])}
        if part.code == code:
            seeds.append(Seed(code, described.words, examples, is_rest=True))
        else:
            spellings = set(codes.spellings(part.code)) - set(codes.spellings(code))
            carriers = {id for id, standing in standings.items() if not spellings.isdisjoint(standing.codes)}
            words = described.words or [part.label or "", words_of(part.code)]
            seeds.append(Seed(part.code, words, carriers | examples))
    return _Material(Proposal(code, revision_of(vocabulary, code), parts, [], more), seeds, dates, standings, given)


def _given_by(split_id: str, code: str, codes: Codes) -> dict[str, list[str]]:
    """The parts that an earlier split left each story with, of those that had the code when it was made."""
    split = next((edit for edit in edit_log.edits(codes.snapshot.session) if edit.id == split_id), None)
    if split is None or (split.kind, split.code) != ("split", code):
        raise BadInput(f"there is no split {split_id!r} of {code}")
    older = code_index.newest(codes.snapshot.session, [code], MOST_MOVES, (split.at, "")) if code in split.into else ()
    moves = recoding.moves_of(codes.snapshot, split)
    return {id: [code] for id in older} | {move.story_id: move.add + [code] * (not move.remove) for move in moves}


def _placed(material: _Material, texts: Mapping[str, Story]) -> list[ProposedStory]:
    stories, parts = [texts[id] for id in sorted(texts)], material.proposal.parts
    proposed = [
        ProposedStory(
            story.id,
            material.standings[story.id].revision,
            [] if material.given.get(story.id) == [] else [parts[part].code for part in placing.parts],
            title_of(story),
            clock.moment(material.dates[story.id]),
            placing.ground,
            placing.margin,
        )
        for story, placing in zip(stories, share_out(stories, material.seeds) if stories else (), strict=True)
    ]
    return sorted(proposed, key=lambda story: (story.ground != "likeness", story.margin))
