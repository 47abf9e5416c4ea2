"""Desk, source, slug, byline, dateline and the agency's codes, from each format."""

import io
import json

import pytest

from tests.formats.reading import read
from wirecoder.domain.messages import ORIGIN_FIELDS, CodedStory
from wirecoder.formats.codecs.spreadsheets import CSV
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.wire import read_correction, read_stories

ORIGIN = dict(
    zip(ORIGIN_FIELDS, ["Sport", "AP", "cup-final", "A reporter", "LEEDS", ("medtop:15000000",)], strict=True)
)
NATIVE = {"id": "a", "body": "Text"} | ORIGIN
NINJS = {
    "uri": "a", "body_text": "Text", "service": [{"code": "s", "name": "Sport"}], "source": "AP",
    "slugline": "cup-final", "by": "A reporter", "located": "LEEDS",
    "subjects": [{"literal": "medtop:15000000"}, {"literal": "medtop:01000000", "creator": "machine"}],
}  # fmt: skip
G2 = """<newsItem xmlns="http://iptc.org/std/nar/2006-10-01/" guid="a">
<itemMeta><provider qcode="nprov:AP"/><service qcode="svc:s"><name>Sport</name></service></itemMeta>
<contentMeta><located><name>LEEDS</name></located><subject qcode="medtop:15000000"/><slugline>cup-final</slugline>
<by>A reporter</by><headline>Text</headline></contentMeta></newsItem>"""
NITF = """<nitf><head><docdata><doc-id id-string="a" regsrc="AP"/><du-key key="cup-final"/></docdata>
<pubdata position.section="Sport"/></head><body><body.head><hedline><hl1>Text</hl1></hedline>
<byline><person>A reporter</person></byline><dateline><location>LEEDS</location></dateline></body.head></body></nitf>"""


@pytest.mark.parametrize("message", [json.dumps(NATIVE), json.dumps(NINJS), G2])
def test_a_message_gives_its_origin(message):
    assert read_stories(message.encode())[0].origin == ORIGIN


def test_nitf_gives_its_origin():
    assert read_stories(NITF.encode())[0].origin == ORIGIN | {"agency_codes": ()}


def test_origin_can_be_mapped_or_ignored():
    message = {"id": "a", "body": "Text", "slug": "x", "meta": {"by": [{"name": "A"}, {"name": "B"}], "tags": ["t/a"]}}
    mapping = FieldMapping.parse(["byline=meta.by.name", "agency_codes=meta.tags", "slug="])
    (story,) = read_stories(json.dumps(message).encode(), mapping)
    assert (story.byline, story.agency_codes, story.slug) == ("A, B", ("t/a",), None)


def test_no_origin_gets_a_story_refused():
    odd = {"desk": True, "source": {"id": 7}, "slug": "x" * 9999, "byline": [[]], "agency_codes": [{"a": {}}]}
    (story,) = read_stories(json.dumps({"id": "a", "body": "Text"} | odd).encode())
    assert list(story.origin.values()) == [None, "7", "x" * 256, None, None, ()]


def test_editors_codes_never_pass_for_the_agencys(tmp_path):
    (archived,), _ = read(tmp_path, NINJS)
    carried = read_correction(json.dumps({"story_id": "a", "confirm": True, "story": NINJS}).encode()).story
    (native,) = read_stories(b'{"id": "a", "body": "Text", "codes": ["t/a"]}')
    assert archived.codes == ["medtop:15000000"]
    assert archived.agency_codes == carried.agency_codes == native.agency_codes == ()


def test_origin_survives_an_export(tmp_path):
    stories, file = [CodedStory(**NATIVE, codes=["t/a"]), CodedStory(id="b", body="More", codes=[])], io.StringIO()
    CSV.write_stories(stories, file)
    assert read(tmp_path, file.getvalue())[0] == stories
