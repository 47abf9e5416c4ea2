"""Stories in every format that has a place for codes, and codes of every kind to put into them."""

import json

import msgpack

from tests.formats import samples
from wirecoder.domain.messages import AssignedCode, Assignment
from wirecoder.formats.enriching import enriched
from wirecoder.formats.wire import read_stories

CODES = [
    AssignedCode("topic/cocoa", 0.974, "model", [], []),
    AssignedCode("medtop:20000210", 0.8, "model", [], [], label='crops & "farms" <é中>'),
    AssignedCode("subj:04001001", 0.5, "derived", [], [], label="arable farming"),
    AssignedCode("person/Zoë O'Neil & 中_x", 1.0, "editor", [], []),
    AssignedCode("https://example.org/topics/beans", 0.0, "rule", [], []),
    AssignedCode("n2:COC", 0.6, "model", [], []),
    AssignedCode("urn:example:cocoa", 0.6, "model", [], []),
    AssignedCode("cocoa", 0.6, "model", [], []),
]

RSS = b"""<rss version="2.0"><channel><title>Wire</title>
  <item><guid>r-1</guid><title>Cocoa up</title><description>Cocoa rose.</description></item></channel></rss>"""
ATOM = b"""<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>a-1</id><title>Cocoa up</title>
  <content>Cocoa rose.</content></entry></feed>"""

MESSAGES = {
    "json": json.dumps(samples.NATIVE).encode(),
    "msgpack": msgpack.packb(samples.NATIVE | {"meta": {"a": {}}}),
    "ninjs 1": samples.ninjs(),
    "ninjs 1.4": samples.ninjs(**{"$standard": {"version": "1.4"}}),
    "ninjs 3": json.dumps({"uri": "urn:w:1", "headlines": [{"value": "Cocoa up"}]}, indent=2).encode(),
    "g2": samples.g2(),
    "g2 core": samples.g2().replace(b"guid=", b'standardversion="2.24" guid='),
    "nitf": samples.nitf(),
    "nitf with a dtd": b'<!DOCTYPE nitf SYSTEM "nitf-3-3.dtd">' + samples.nitf(),
    "newsml 1": samples.newsml_1(),
    "rss": RSS,
    "atom": ATOM,
}


def assignment(story, codes):
    status = "withdrawn" if story.status == "canceled" else "coded" if codes else "abstained"
    return Assignment("a", story.id, story.version, status, None, False, list(codes), [])


def with_codes(message, codes=CODES, mapping=None):
    return enriched(message, [assignment(story, codes) for story in read_stories(message, mapping)], mapping)
