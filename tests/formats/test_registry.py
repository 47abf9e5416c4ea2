"""A format is added by one entry in the list of codecs."""

import re
import subprocess
import sys
from typing import NamedTuple, get_args

import pytest

from tests.formats.samples import nitf
from wirecoder.domain.messages import Assignment, CodedStory, Story
from wirecoder.formats import registry
from wirecoder.formats.archive import read_archive
from wirecoder.formats.interface import AssignmentWriter, Codec, Syntax
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.syntax.xml import xml_codec
from wirecoder.formats.wire import read_correction, read_stories
from wirecoder.runtime.output import OutputFormat, message_writer
from wirecoder.support.errors import BadInput


class Telex(NamedTuple):
    id: str
    body: str
    codes: str


def parse_telex(line):
    return Telex(*line.decode().removeprefix("ZCZC ").strip().split("~"))


def telex_lines(stream, position):
    for position.number, line in enumerate(stream, 1):
        yield parse_telex(line)


TELEX = Codec(
    name="telex",
    syntax=Syntax(
        description="a telex",
        recognises=lambda start, name: start.startswith(b"ZCZC "),
        read_file=telex_lines,
        read_message=parse_telex,
    ),
    recognises=lambda document: isinstance(document, Telex),
    read=lambda telex, options: [telex._asdict()],
    suffixes=(".tlx",),
    signature=re.compile(b"ZCZC "),
    assignment_writer=AssignmentWriter(lambda assignment, story: f"ZCZC {story.id}".encode(), is_lossless=False),
)


@pytest.fixture
def add(monkeypatch):
    return lambda codec: monkeypatch.setattr(registry, "FORMATS", registry.Registry([*registry.CODECS, codec]))


def test_a_new_format_is_read_from_a_message(add):
    with pytest.raises(BadInput, match="start as a MessagePack map, a JSON object, XML or a teleprinter message does"):
        read_stories(b"ZCZC a~Cocoa rose.~")
    add(TELEX)
    assert read_stories(b"ZCZC a~Cocoa rose.~") == [Story(id="a", body="Cocoa rose.")]
    assert read_correction(b'{"story_id": "a", "confirm": true, "story": "ZCZC a~Up~"}').story.body == "Up"
    with pytest.raises(BadInput, match="message or a telex does"):
        read_stories(b"hello")


def test_a_new_format_is_read_from_files_and_found_in_folders(add, tmp_path):
    add(TELEX)
    (tmp_path / "1.tlx").write_bytes(b"ZCZC a~Cocoa rose.~t/cocoa\nZCZC b~Tea fell.~t/tea;p/in\n")
    (tmp_path / "2").write_bytes(b"ZCZC c~Rain.~\n")
    assert list(read_archive([tmp_path])) == [
        CodedStory(id="a", body="Cocoa rose.", codes=["t/cocoa"]),
        CodedStory(id="b", body="Tea fell.", codes=["t/tea", "p/in"]),
        CodedStory(id="c", body="Rain.", codes=[]),
    ]
    (tmp_path / "2").write_bytes(b"ZCZC c~Rain.~\nZCZC ~Sun.~\n")
    with pytest.raises(BadInput, match="2, line 2: the story has no id"):
        list(read_archive([tmp_path]))


def test_a_new_format_writes_assignments(add):
    assert get_args(OutputFormat) == ("msgpack", "json", "ninjs", "avro", "protobuf", "json-schema")
    add(TELEX)
    message = message_writer("out", "telex")(Assignment("x", "a", 1, "coded", None, False, [], []), Story(id="a"))
    assert (message.value, len(message.headers)) == (b"ZCZC a", 1)


def test_a_new_xml_format_is_named_with_the_others(add):
    add(xml_codec("Memo", ("memo",), lambda root, options: [{"id": root.get("id"), "body": root.text}]))
    assert read_stories(b'<memo id="a">Up</memo>') == [Story(id="a", body="Up")]
    with pytest.raises(BadInput, match="<html> is not NewsML-G2, NITF, NewsML 1, RSS, Atom or Memo"):
        read_stories(b"<html/>")


def test_a_new_json_format_is_asked_before_a_wrapper_is_unwrapped(add):
    add(
        Codec(
            name="tasks",
            syntax=registry.FORMATS.by_name["json"].syntax,
            recognises=lambda document: isinstance(document, dict) and "task" in document,
            read=lambda task, options: [{"id": task["task"], "body": task["data"]["words"]}],
        )
    )
    assert read_stories(b'[{"task": 7, "data": {"words": "Up"}}]') == [Story(id="7", body="Up")]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", b'{"id": "n-1", "body": "Up", "codes": []}'), ("a.json", nitf()), ("a.xlsx", b"id,body,code\nn-1,Up,a"),
     ("a.csv", b"[Export]\nid,body,code\nn-1,Up,a")],
)  # fmt: skip
def test_a_file_with_a_misleading_name_or_start(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert [story.id for story in read_archive([tmp_path / name])] == ["n-1"]


def test_a_mapping_keeps_nothing_from_one_reading_to_the_next(tmp_path):
    mapping = FieldMapping.parse(["headline=slug"])
    (tmp_path / "a.json").write_text('{"id": "a", "slug": "Up", "codes": []}')
    (tmp_path / "b.json").write_text('{"id": "b", "body": "Up", "codes": []}')
    assert len(list(read_archive([tmp_path / "a.json", tmp_path / "b.json"], mapping))) == 2
    with pytest.raises(BadInput, match="no story has 'slug'"):
        list(read_archive([tmp_path / "b.json"], mapping))


def test_help_lists_the_output_formats_and_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "wirecoder", "serve", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "msgpack|json|ninjs" in run.stdout
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "wirecoder.formats.registry" in imported
    assert imported.isdisjoint({"lxml", "numba", "numpy", "openpyxl", "rdflib"})
