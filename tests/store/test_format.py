"""A training topic outlives the release that wrote it."""

import json
from pathlib import Path
from typing import get_args

from tests.commands import printed
from wirecoder.brokers.interface import Outgoing
from wirecoder.store import facts

FORMAT_1 = Path(__file__).with_name("format-1.jsonl")
"""One record of every kind, as hexadecimal. Never regenerate it: add a file for each new format."""


def test_every_kind_of_fact_is_written_with_the_key_and_bytes_of_format_1():
    kinds = set()
    for key, value in map(json.loads, FORMAT_1.read_text().splitlines()):
        fact = facts.decode(bytes.fromhex(value))
        message = facts.as_message("topic", fact)
        assert (message.key.decode(), message.value.hex()) == (key, value)
        kinds.add(type(fact))
    assert kinds == set(get_args(facts.Fact))


async def test_a_topic_of_format_1_opens_whole(newsroom):
    records = map(json.loads, FORMAT_1.read_text().splitlines())
    await newsroom.broker.publish(
        [Outgoing(newsroom.topics.training, key.encode(), bytes.fromhex(value)) for key, value in records]
    )
    reach = ["--data", newsroom.connection.data, "--prefix", newsroom.connection.prefix]

    exported = {each["id"]: (each["version"], each["body"], each["codes"]) for each in printed("export", *reach)}
    assert exported == {
        "imported": (1, "from the archive", ["topic/a"]),
        "corrected": (2, "from the wire", ["topic/a", "topic/c"]),
    }
    assert [(each["correction_id"], each["undone"]) for each in printed("undo", "--list", *reach)] == [
        ("second", True),
        ("first", False),
    ]
    assert [(each["code"], each["labels"]) for each in printed("vocabulary", *reach)] == [("topic/a", ["A"])]
