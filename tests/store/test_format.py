"""A training topic and a data folder outlive the release that wrote them."""

import json
import tarfile
from pathlib import Path
from typing import get_args

import msgpack

from tests.commands import printed
from tests.newsroom import codes_of, open_newsroom
from tests.store.stores import reach
from wirecoder.brokers.interface import Outgoing
from wirecoder.domain.messages import ORIGIN_FIELDS
from wirecoder.store import facts

FORMAT_1 = Path(__file__).with_name("format-1.jsonl")
"""One record of every kind, as hexadecimal. Never regenerate it: add a file for each new format."""

FORMAT_2 = Path(__file__).with_name("format-2.jsonl")
FORMAT_3 = Path(__file__).with_name("format-3.jsonl")

DATA_FOLDER = Path(__file__).with_name("data-folder-0.1.0.tar.gz")
"""As 0.1.0 left it, cache included, after imports, a replacement, a kill, two corrections and an undo."""


def without_origin(value):
    """A story's origin is a later addition, which a reader that does not know it passes over."""

    def kept(fields):
        return {name: each for name, each in fields.items() if "headline" not in fields or name not in ORIGIN_FIELDS}

    return msgpack.packb(msgpack.unpackb(value, object_hook=kept))


def test_every_kind_of_fact_is_written_with_the_key_and_bytes_of_its_format():
    kinds = set()
    for key, value in map(
        json.loads, "".join(each.read_text() for each in (FORMAT_1, FORMAT_2, FORMAT_3)).splitlines()
    ):
        fact = facts.decode(bytes.fromhex(value))
        message = facts.as_message("topic", fact)
        assert (message.key.decode(), without_origin(message.value).hex()) == (key, value)
        kinds.add(type(fact))
    assert kinds == set(get_args(facts.Fact))


async def test_a_topic_of_format_1_opens_whole(newsroom):
    records = map(json.loads, FORMAT_1.read_text().splitlines())
    await newsroom.broker.publish(
        [Outgoing(newsroom.topics.training, key.encode(), bytes.fromhex(value)) for key, value in records]
    )

    exported = {
        each["id"]: (each["version"], each["body"], each["codes"]) for each in printed("export", *reach(newsroom))
    }
    assert exported == {
        "imported": (1, "from the archive", ["topic/a"]),
        "corrected": (2, "from the wire", ["topic/a", "topic/c"]),
    }
    assert [(each["correction_id"], each["undone"]) for each in printed("undo", "--list", *reach(newsroom))] == [
        ("second", True),
        ("first", False),
    ]
    assert [(each["code"], each["labels"]) for each in printed("vocabulary", *reach(newsroom))] == [("topic/a", ["A"])]


async def test_a_data_folder_of_the_first_release_opens_whole(tmp_path):
    with tarfile.open(DATA_FOLDER) as packed:
        for member in filter(tarfile.TarInfo.isfile, packed):
            (path := tmp_path / member.name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(packed.extractfile(member).read())

    async with open_newsroom(tmp_path, prefix="wirecoder") as room:
        await room.start()
        assert {story.id: story.codes for story in room.stored().values()} == {
            "cocoa": ["topic/cocoa"],
            "oil": ["topic/oil"],
            "second": ["topic/rates"],
            "wire": ["place/ghana", "topic/cocoa"],
        }
        assert room.ask(lambda store: store.states(["libel", "embargoed"])) == {"libel": "killed", "embargoed": "held"}
        history = room.ask(lambda store: store.corrections())
        assert [(fact.name, undone) for fact, undone in history] == [("kept", False), ("mistake", True)]
        assert await room.metric("wirecoder_recall", scheme="all", sample="audit") == 0.5

        # Coding goes on from the one story that was left unread.
        *_, unread = await room.assignments(5)
        assert (unread.story_id, codes_of(unread), unread.codes[0].label) == ("unread", {"topic/oil"}, "Oil")
