"""Codes put into a story: they can be read again, are marked, and change nothing else."""

import json
import re

import msgpack
import pytest
from lxml import etree

from tests.formats import samples
from tests.formats.enriching import CODES, MESSAGES, assignment, with_codes
from wirecoder.domain.feed_spelling import KnownSpellings
from wirecoder.formats.archive import read_archive
from wirecoder.formats.enriching import enriched, listed_items
from wirecoder.formats.items import decode
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.report import Report
from wirecoder.formats.wire import read_stories

COCOA = CODES[:1]
MARKED = {"code": "topic/cocoa", "confidence": 0.974, "by": "model", "creator": "wirecoder:machine"}
every_format = pytest.mark.parametrize("message", MESSAGES.values(), ids=MESSAGES)


def ours(message, mapping=None):
    known = KnownSpellings(each.code for each in CODES)
    return [known.of(item.code_list.ours) for item in listed_items(decode(message), mapping)]


def inserted(before, after):
    """What one insertion added. Fails if anything else has changed."""
    start = next((at for at, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]), len(before))
    end = start + len(after) - len(before)
    assert after[:start] + after[end:] == before
    return after[start:end]


@every_format
def test_codes_of_every_kind_are_read_again_as_ours_and_the_story_as_it_was(message):
    assert ours(with_codes(message)) == [[each.code for each in CODES]]
    assert read_stories(with_codes(message)) == read_stories(message)


@every_format
def test_enriching_again_replaces_our_codes(message):
    once = with_codes(message)
    assert with_codes(once) == once
    assert with_codes(once, COCOA) == with_codes(message, COCOA)
    assert ours(with_codes(once, [])) == [[]]
    assert with_codes(message, []) == message


@pytest.mark.parametrize("name", sorted(MESSAGES.keys() - {"msgpack"}))
def test_text_gains_one_piece_and_is_otherwise_the_same(name):
    assert b"97" in inserted(MESSAGES[name], with_codes(MESSAGES[name], COCOA))


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("ninjs 1", '"subject":[{"code":"topic/cocoa","rel":"about","creator":"wirecoder:machine","confidence":97}]'),
        ("ninjs 1.4", '"subject":[{"code":"topic/cocoa","rel":"wirecoder:machine;confidence=97"}]'),
        ("ninjs 3", '"subjects":[{"literal":"topic/cocoa","rel":"about","creator":"wirecoder:machine","confidence":97'),
        ("g2", '<subject literal="topic/cocoa" creator="wirecoder:machine" how="howextr:tool" confidence="97"/></c'),
        ("g2 core", 'wirecoder:creator="wirecoder:machine" wirecoder:confidence="97"/></contentMeta>'),
        ("nitf", '</title><tobject><tobject.subject tobject.subject.ipr="topic" tobject.subject.refnum="cocoa" xmlns:'),
        ("nitf with a dtd", 'tobject.subject.refnum="cocoa" id="wirecoder.machine.97.1"/>'),
        ("newsml 1", '<Subject FormalName="topic/cocoa" AssignedBy="wirecoder:machine" Confidence="97"/>'),
        ("rss", 'wirecoder:confidence="97">cocoa</category></item>'),
        ("atom", '<category scheme="topic" term="cocoa" xmlns:wirecoder="urn:wirecoder" wirecoder:creator='),
    ],
)
def test_each_format_has_them_where_it_keeps_codes(name, written):
    assert written in with_codes(MESSAGES[name], COCOA).decode()


def test_json_keeps_what_parsing_would_change():
    message = (
        '\ufeff {"id": 7, "n": 1.10000000000000000001e400, "big": 123456789012345678901234567890, "a": 1, "a": 2,\r\n'
        ' "body": "Caf\\u00e9 é \\ud83d [{,", "Codes" : [ "place/ghana" ], "z": -0.0 }\n'
    ).encode()
    assert json.loads(inserted(message, with_codes(message, COCOA)).strip(b", ")) == MARKED


def test_a_json_list_keeps_its_own_white_space():
    message = b'{"id": "a", "body": "Cocoa", "codes": [\n "a/b", "c/d" ,\t"e/f"\n]}'
    assert with_codes(message, CODES[:1]).startswith(message.removesuffix(b"\n]}") + b",\n {")


def test_messagepack_keeps_its_types_and_widths():
    fields = {f"k{n}": 0.5 for n in range(12)} | {"id": "m", "body": "Cocoa.", "x": msgpack.ExtType(5, b"\xff")}
    message = msgpack.packb(fields, use_single_float=True)
    result = with_codes(message, COCOA)
    assert result.endswith(message[1:]) and msgpack.unpackb(result) == fields | {"codes": [MARKED]}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "iso-8859-1", "windows-1252", "utf-16", "shift_jis", "iso-2022-jp"])
def test_xml_keeps_its_encoding_prefixes_comments_and_entities(encoding):
    text = f"""<?xml version='1.0' encoding='{encoding.removesuffix("-sig")}'?><?style <a>?>
    <!DOCTYPE n:newsItem SYSTEM "a>b.dtd" [<!-- it's <c> --><!ELEMENT d ANY>]>
    <n:newsItem xmlns:n='http://iptc.org/std/nar/2006-10-01/' guid='a>"/>'><!-- <n:contentMeta> -->\r
      <n:itemMeta/><n:contentMeta ><n:headline>&#233;&nbsp;{"é" if "j" not in encoding else "日本"}<![CDATA[</x>]]>
      </n:headline><x:headline xmlns:x="urn:x"/></n:contentMeta></n:newsItem>\n"""
    result = with_codes(text.encode(encoding))
    assert result.decode(encoding).count("<n:subject ") == len(CODES)
    assert re.sub(r"<n:subject .*(</n:subject>|/>)(?=<x:)", "", result.decode(encoding)) == text
    assert ours(result) == [[each.code for each in CODES]]


def test_each_item_of_a_message_gets_its_own_codes_and_a_kill_none():
    items = [samples.g2(guid="a"), samples.g2('<pubStatus qcode="stat:canceled"/>', guid="b"), samples.g2(guid="c")]
    native = [{"id": "a", "body": "x"}, {"id": "b", "status": "killed"}, {"id": "c", "body": "x", "codes": None}]
    for message in (
        b"<newsMessage><itemSet><packageItem/>%b</itemSet></newsMessage>" % b"".join(items),
        json.dumps({"data": {"items": native}}).encode(),
        msgpack.packb(native),
    ):
        given = map(assignment, read_stories(message), [CODES[:1], CODES, CODES[1:2]])
        assert ours(enriched(message, list(given))) == [["topic/cocoa"], [], ["medtop:20000210"]]


def test_only_the_current_copy_in_a_feed_is_enriched():
    item = b"<item><guid>r</guid><title>Cocoa</title><pubDate>2024-01-0%d</pubDate></item>"
    feed = etree.fromstring(with_codes(b"<rss><channel>%b%b</channel></rss>" % (item % 1, item % 2), COCOA))
    assert [len(each.findall("category")) for each in feed.iter("item")] == [0, 1]


def test_a_code_that_the_story_has_is_not_repeated_unless_another_machine_gave_it():
    theirs = {"uri": "http://cv.iptc.org/newscodes/mediatopic/20000210"}
    assert ours(with_codes(samples.ninjs(subjects=[theirs]), CODES[:2])) == [["topic/cocoa"]]
    assert len(ours(with_codes(samples.ninjs(subjects=[theirs | {"creator": "Machine"}]), CODES[:2]))[0]) == 2


def without_code(**more):
    return more | {key: value for key, value in MARKED.items() if key != "code"}


@pytest.mark.parametrize(
    ("paths", "given", "expected"),
    [
        ([], {}, {"codes": [MARKED]}),
        (["codes=data.tags"], {"data": {"tags": ["a"]}}, {"data": {"tags": ["a", MARKED]}}),
        (["codes=data.meta.tags"], {"data": {"meta": {}}}, {"data": {"meta": {"tags": [MARKED]}}}),
        (["codes=tags.slug"], {"tags": None}, {"tags": None, "wirecoder_codes": [MARKED]}),
        (["codes=tags.slug"], {"tags": []}, {"tags": [without_code(slug="topic/cocoa")]}),
        (["codes=tags[].slug"], {}, {"tags": [without_code(slug="topic/cocoa")]}),
        (["codes=tags", "codes.topic=topics"], {}, {"topics": [without_code(code="cocoa")]}),
        (["codes.place=countries"], {}, {"wirecoder_codes": [MARKED]}),
        (["codes=tags"], {"tags": "a;b"}, {"tags": "a;b", "wirecoder_codes": [MARKED]}),
    ],
)
def test_mapped_json_gets_them_where_its_codes_are_read(paths, given, expected):
    mapping, story = FieldMapping.parse(["id=key", "body=copy", *paths]), {"key": "k", "copy": "Cocoa rose."}
    message = json.dumps(story | given).encode()
    result = with_codes(message, COCOA, mapping)
    assert json.loads(result) == story | expected and with_codes(result, COCOA, mapping) == result
    before, after = (listed_items(decode(each), mapping)[0] for each in (message, result))
    assert after.own_codes() == before.own_codes()
    assert [*after.code_list.ours, *after.code_list.beside] == ["topic/cocoa"]


def test_a_teleprinter_message_has_no_place_for_codes():
    message = b"\x01abc0061 3 wi 20 dpa 0061\r\nCocoa\r\n\x02Cocoa up\r\n\r\nCocoa rose.\r\n\x03141200 Mar 24\r\n\x04"
    assert with_codes(message) == message


@pytest.mark.parametrize("name", sorted(MESSAGES.keys() - {"newsml 1"}))
def test_an_archive_of_our_own_output_teaches_nothing(tmp_path, name):
    (tmp_path / "archive").write_bytes(with_codes(MESSAGES[name]))
    report = Report()
    assert list(read_archive([tmp_path / "archive"], report=report)) == []
    assert "Skipped 1 with no codes but wirecoder's own" in "".join(report.warnings())


def test_an_enriched_archive_keeps_its_holds_and_its_people_s_codes(tmp_path):
    rows = [{"id": "held", "body": "x", "status": "withheld"}, {"id": "coded", "body": "x", "codes": ["place/ghana"]}]
    (tmp_path / "a.jsonl").write_bytes(b"\n".join(with_codes(json.dumps(row).encode()) for row in rows))
    read = [(story.id, story.status, story.body, story.codes) for story in read_archive([tmp_path / "a.jsonl"])]
    assert read == [("held", "withheld", "", []), ("coded", "usable", "x", ["place/ghana"])]
