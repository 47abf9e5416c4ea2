"""Calls that come in together share a batch, and each is answered as it would be alone."""

import asyncio
import json

import pytest

from tests.newsroom import WORDS, codes_of, story
from wirecoder.domain.messages import AssignedCode, Assignment
from wirecoder.formats.finals import read_finals
from wirecoder.runtime.cms.answering import Answerer
from wirecoder.runtime.serving_model import ServingModel
from wirecoder.store import unpublished
from wirecoder.support.errors import BadInput


def bodies(count):
    stories = [story(f"call-{number}", list(WORDS)[number % 3]) for number in range(count)]
    return [json.dumps(each).encode() for each in [*stories[2:], stories[:2]]]


def gist(answer):
    """Leaves out the index version, which moves when the replica notes its first model in the store."""
    carried = [unpublished.assignment_in(each.assignment_id, each.story_id) for each in answer.assignments]
    return [
        (each.story_id, codes_of(each), codes_of(in_id), each.neighbours)
        for each, in_id in zip(answer.assignments, carried, strict=True)
    ]


@pytest.mark.parametrize("count", [4, 70])
async def test_one_batch_answers_all_and_a_message_that_fails_fails_no_other(running, monkeypatch, count):
    answerer, code, batches = Answerer(running.service), ServingModel.code, []

    def picky(model, stories, **options):
        batches.append(len(stories))
        if any(each.id == "crash" for each in stories):
            raise ZeroDivisionError
        return code(model, stories, **options)

    async def together(*more):
        asked = (answerer.answer(body, is_enriched=False) for body in [*more, *bodies(count)])
        return await asyncio.gather(*asked, return_exceptions=True)

    alone = [gist(await answerer.answer(body, is_enriched=False)) for body in bodies(count)]
    monkeypatch.setattr(ServingModel, "code", picky)
    refused, *answers = await together(b"{")
    assert (type(refused), list(map(gist, answers)), batches) == (BadInput, alone, [count])
    crashed, *answers = await together(b'{"id": "crash", "body": "cocoa"}')
    assert (type(crashed), list(map(gist, answers))) == (ZeroDivisionError, alone)


async def test_a_call_notes_the_codes_that_the_final_topic_would_read(site):
    fields = [{}, {"codes": ["topic/oil"]}, {"agency_codes": ["04000000"], "desk": "city"}, {"status": "usable"}]
    noted = []
    for body in (json.dumps(story("a", "topic/oil", **each)).encode() for each in fields):
        (call,) = (await Answerer(site.service).answer(body, is_enriched=False)).calls
        assert call.incoming == read_finals(body, None)[0].incoming
        noted += call.incoming
    assert noted == ["topic/oil"]


def test_an_id_carries_few_codes_or_many():
    for count in range(40):
        codes = [AssignedCode(f"topic/{number}", 1.0, "model", [], []) for number in range(count)]
        carried = unpublished.id_for(Assignment("http", "a", 1, "coded", None, False, codes, []))
        assert unpublished.assignment_in(carried, "a").codes == codes
