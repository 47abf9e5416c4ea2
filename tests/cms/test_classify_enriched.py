"""`classify --enriched`."""

import gzip
import json

import msgpack
import pytest

from tests.cms.test_final_topic import COCOA, NORTH, wire
from tests.commands import json_lines, wirecoder
from tests.formats import samples
from tests.newsroom import archive
from wirecoder.formats.message_files import read_message_files
from wirecoder.support.errors import BadInput


def test_files_are_printed_or_written_again_with_their_codes(tmp_path):
    (tmp_path / "archive.jsonl").write_text(json_lines(archive()))
    wirecoder("fit", tmp_path / "archive.jsonl", "--output", model := tmp_path / "model")
    lines = wirecoder("classify", "-", "--model", model, "--enriched", given=json_lines([wire("a"), wire("b")])).stdout
    assert [{code["code"] for code in json.loads(line)["codes"]} for line in lines.splitlines()] == [{COCOA, NORTH}] * 2

    (tmp_path / "in/day").mkdir(parents=True)
    (tmp_path / "in/day/story.xml.gz").write_bytes(gzip.compress(samples.g2(content=wire()["body"])))
    command = "classify", tmp_path / "in", "--model", model, "--enriched-folder", tmp_path / "out"
    wirecoder(*command)
    assert b'<subject literal="topic/cocoa"' in (tmp_path / "out/day/story.xml").read_bytes()
    assert "exists already" in wirecoder(*command, status=1).stderr


@pytest.mark.parametrize(
    "content",
    [
        b'\xef\xbb\xbf\r\n{"id": "a"}\r\n\r\n{"id": "b"}',
        json.dumps([{"id": "a"}, {"id": "b"}], indent=2).encode(),
        msgpack.packb({"id": "a", "pad": "x" * 100_000}) + msgpack.packb({"id": "b"}),
    ],
    ids=["lines", "list", "msgpack"],
)
def test_a_file_s_messages_add_up_to_its_bytes(tmp_path, content):
    (tmp_path / "stories").write_bytes(content)
    messages = list(read_message_files([tmp_path / "stories"], None))
    assert b"".join(message.value for message in messages) == content
    assert [story.id for message in messages for story in message.stories] == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"id,body\na,Cocoa\n", "not a table"),
        (b'{"id": "a"}\n{"id": \n', "line 2: not valid JSON"),
        (b"", "no stories"),
    ],
)
def test_what_cannot_be_written_again_is_refused(tmp_path, content, complaint):
    (tmp_path / "stories").write_bytes(content)
    with pytest.raises(BadInput, match=complaint):
        list(read_message_files([tmp_path / "stories"], None))
