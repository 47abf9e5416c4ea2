"""The same content gives the same story, or the same refusal, in every form and by every path."""

import json
import random
from datetime import UTC, datetime, timedelta, timezone

import msgpack
import msgspec
import pytest

from wirecoder.domain import limits
from wirecoder.domain.messages import CodedStory, Story
from wirecoder.domain.training_story import TrainingStory
from wirecoder.domain.validation.records import as_coded_story, as_story
from wirecoder.formats.archive import read_archive
from wirecoder.formats.wire import read_stories
from wirecoder.support.errors import BadInput

NINE = datetime(2024, 3, 14, 9, tzinfo=UTC)
ANY_FIELD = [None, "", " ", "\u3000", True, 0, 7, 2.0, 1.5, float("nan"), [], ["a"], {"a": 1}, "a\ud83d"]
IDS = ["w-1", " w 1 ", "é" * limits.ID_LENGTH, "a" * (limits.ID_LENGTH + 1), " " * (limits.ID_LENGTH + 1), 2**63]
TEXTS = ["Cocoa up", " Two\nlines ", "<p>Tags</p>", "R&amp;D", "[gallery] <IBM>", "Café", "\0"]
TIMES = [NINE, NINE.replace(tzinfo=None), NINE.astimezone(timezone(timedelta(hours=11))), "2024-03-14", "14 Mar 2024",
         "2024-03-14T09:00:00.1234567Z", "01/02/2024", "soon", 1710406800]  # fmt: skip
VALUES = {
    "id": IDS,
    "version": [1, 11, -1, 2**63 - 1, 2**63, "04", "b"],
    "headline": TEXTS,
    "body": TEXTS,
    "published": TIMES,
    "language": ["en", "EN_gb", "x-default", "english", "en-" + "abcd-" * 8 + "a"],
    "status": ["usable", "withheld", "canceled", "Cancelled", "published", "draft"],
    "embargo_until": TIMES,
    "replaces": IDS,
    "desk": ["Sport", " Two\nlines ", {"name": "Sport"}, ["a", {"name": "b"}], "é" * 300, "a" * 255 + " b"],
    "dateline": TEXTS,
    "agency_codes": [["t/a"], ["t/a", " t/a"], "t/a; t/b", [7], ["#N/A"], [f"t/{number}" for number in range(200)]],
    "codes": [["t/a"], ["t/a", " t/a", ""], "t/a; t/b", [7], ["#N/A"], ["c" * (limits.CODE_LENGTH + 1)], ["\ud83d"],
              [f"t/{number}" for number in range(limits.CODES_PER_STORY + 1)]],
}  # fmt: skip


def records(seed, count):
    chance = random.Random(seed)
    for _ in range(count):
        fields = chance.sample(list(VALUES), chance.randint(1, 4))
        varied = {field: chance.choice(VALUES[field] if chance.random() < 0.7 else ANY_FIELD) for field in fields}
        yield {"id": "w-1", "codes": []} | varied


def encodings(record):
    yield json.dumps(record, default=datetime.isoformat).encode()
    try:
        yield msgpack.packb(record, datetime=True, default=datetime.isoformat)
    except UnicodeEncodeError:  # MessagePack cannot hold half of a surrogate pair.
        return


def with_whole_characters(record):
    """A typed story's text is not searched for broken surrogate pairs: the classifier replaces those."""
    return record | {field: "a\ufffd" for field in ("headline", "body") if record.get(field) == "a\ud83d"}


def outcome(read, given):
    """The types are compared too, because 2 equals 2.0."""
    try:
        return [(type(value), value) for value in msgspec.structs.astuple(read(given))]
    except BadInput as error:
        return error.reason, str(error).rpartition(", line 1: ")[2].rpartition(", story 1: ")[2]


@pytest.mark.parametrize("seed", range(4))
def test_a_dict_a_typed_story_and_a_message_agree(seed):
    for record in records(seed, 600):
        expected = outcome(as_story, record)
        uncoded = {field: value for field, value in record.items() if field != "codes"}
        assert outcome(as_story, Story(**with_whole_characters(uncoded))) == expected, record
        assert outcome(as_story, {field.upper(): value for field, value in record.items()}) == expected, record
        # A plain field of the feed's own, and a nested one, each send a message down another path.
        for extra in ({}, {"shelf": "x"}, {"shelf": {"name": "x"}}):
            for message in encodings(record | extra):
                assert outcome(lambda value: read_stories(value)[0], message) == expected, message


@pytest.mark.parametrize("seed", range(2))
def test_a_dict_a_typed_story_and_a_file_agree_on_codes(seed, tmp_path):
    for record in records(seed, 400):
        expected = outcome(as_coded_story, record)
        assert outcome(as_coded_story, CodedStory(**with_whole_characters(record))) == expected, record
        if "01/02/2024" in record.values() or "soon" in record.values():
            continue  # A file's dates are read before its other fields, so of two faults it may name the other.
        for content in encodings(record):
            (tmp_path / "file").write_bytes(content)
            assert outcome(lambda path: next(read_archive([path])), tmp_path / "file") == expected, record


@pytest.mark.parametrize("body", ["a" * limits.MESSAGE_BYTES, "é" * (limits.MESSAGE_BYTES // 2)], ids=["ascii", "wide"])
def test_a_story_that_is_too_large_is_refused_in_every_form(body):
    record = {"id": "a", "body": body}
    outcomes = [outcome(as_story, record), outcome(as_story, Story(**record))]
    outcomes += [outcome(read_stories, message) for message in encodings(record)]
    assert [reason for reason, _ in outcomes] == ["too_large"] * 4


def test_corrections_may_take_a_stored_story_past_the_limit_on_codes():
    story = TrainingStory(id="a", codes=[f"t/{number}" for number in range(limits.CODES_PER_STORY + 1)])
    assert as_coded_story(story) is story
