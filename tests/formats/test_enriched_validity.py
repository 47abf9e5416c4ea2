"""A story that is valid by IPTC's schema is still valid once it is enriched.

The schemas are IPTC's, from github.com/iptc/newsinjson and github.com/iptc/newsml-g2. Put those that are named here,
and the files that they import, in `iptc-schemas` under WIRECODER_SHARED.
"""

import json

import pytest
from jsonschema.validators import validator_for
from lxml import etree
from referencing import Registry
from referencing.jsonschema import DRAFT7

from tests import needs
from tests.formats.enriching import with_codes
from wirecoder.formats.wire import read_stories
from wirecoder.support.errors import BadInput

G2 = """<newsItem xmlns="http://iptc.org/std/nar/2006-10-01/" guid="g" standard="NewsML-G2" standardversion="{}" {}>
  <catalogRef href="http://www.iptc.org/std/catalog/catalog.IPTC-G2-Standards_38.xml"/>
  <itemMeta><itemClass qcode="ninat:text"/><provider literal="W"/><versionCreated>2024-03-14T09:00:00Z</versionCreated>
  </itemMeta>{}<contentSet><inlineData>Cocoa rose.</inlineData></contentSet></newsItem>"""
CONTENT_METAS = [
    "",
    "<contentMeta/>",
    '<contentMeta><urgency>3</urgency><x:y xmlns:x="urn:x"/></contentMeta>',
    '<contentMeta><located literal="Accra"/><subject qcode="a:b"/><headline>Cocoa</headline></contentMeta>',
]
NITF = """<nitf xmlns="http://iptc.org/std/NITF/2006-10-18/">{}
  <body><body.content><p>Cocoa rose.</p></body.content></body></nitf>"""
HEADS = [
    "",
    "<head/>",
    '<head><title>T</title><meta content="c"/><docdata/><pubdata/></head>',
    "<head><tobject><tobject.property/></tobject></head>",
    '<head><tobject><tobject.subject tobject.subject.refnum="04000000"/></tobject><iim/></head>',
]


def stories_in(folder):
    """IPTC's samples, less the packages and events, which are no stories."""
    found = []
    for path in sorted(needs.shared_data(f"feeds/{folder}").iterdir()):
        try:
            read_stories(path.read_bytes())
        except BadInput:
            continue
        found.append(path.read_bytes())
    return found


def check(messages, errors_in, fewest):
    valid = [message for message in messages if not errors_in(message)]
    assert len(valid) >= fewest
    for message in valid:
        result = with_codes(message)
        assert b"wirecoder" in result and errors_in(result) == []


def xml_errors(schema_name):
    schema = etree.XMLSchema(etree.parse(needs.shared_data(f"iptc-schemas/{schema_name}")))
    return lambda message: [] if schema.validate(etree.fromstring(message)) else list(schema.error_log)


def json_errors(schema_path):
    schema = json.loads(needs.shared_data(schema_path).read_bytes())
    kind = validator_for(schema)
    anything = Registry(retrieve=lambda _: DRAFT7.create_resource({}))  # GeoJSON's schema is not fetched.
    validator = kind(schema, registry=anything, format_checker=kind.FORMAT_CHECKER)
    return lambda message: [error.message for error in validator.iter_errors(json.loads(message))]


@pytest.mark.parametrize(("folder", "version"), [("ninjs-1", "1.6"), ("ninjs-2", "2.2"), ("ninjs-3", "3.1")])
def test_ninjs_samples(folder, version):
    check(stories_in(folder), json_errors(f"feeds/ninjs-schemas/ninjs-schema_{version}.json"), 10)


@pytest.mark.parametrize("version", ["1.3", "1.4", "1.5", "2.0", "2.1", "3.0"])
def test_ninjs_that_states_an_earlier_version(version):
    text = {"headline": "Cocoa"} if version < "2" else {"headlines": [{"value": "Cocoa"}]}
    item = {"uri": "urn:w:1", "$standard" if version < "2" else "standard": {"version": version}, **text}
    check([json.dumps(item).encode()], json_errors(f"iptc-schemas/ninjs-schema_{version}.json"), 1)


def test_newsml_g2_samples():
    check(stories_in("newsml-g2"), xml_errors("NewsML-G2_2.35-spec-All-Power.xsd"), 8)


@pytest.mark.parametrize(("version", "level"), [("2.12", "Power"), ("2.24", "Core"), ("2.35", "Power")])
def test_newsml_g2_with_any_metadata(version, level):
    conformance = 'conformance="power"' if level == "Power" else ""
    messages = [G2.format(version, conformance, meta).encode() for meta in CONTENT_METAS]
    check(messages, xml_errors(f"NewsML-G2_{version}-spec-All-{level}.xsd"), len(messages))


@pytest.mark.parametrize("doctype", ["", "<!DOCTYPE nitf>"])
def test_nitf_with_any_head(doctype):
    check([(doctype + NITF.format(head)).encode() for head in HEADS], xml_errors("nitf-3-6.xsd"), len(HEADS))


@pytest.mark.parametrize("folder", ["nitf", "newsml-1", "newsml-g2", "ninjs-1", "ninjs-2", "ninjs-3"])
def test_every_sample_reads_as_before_and_is_enriched_only_once(folder):
    for message in stories_in(folder):
        result = with_codes(message)
        assert result != message and read_stories(result) == read_stories(message) and with_codes(result) == result
