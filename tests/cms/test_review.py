"""What shows a review, and what an editor is taken to have judged."""

import pytest

from tests.envelopes.samples import TEXT, array, as_json, avro_story, event
from tests.formats import samples
from tests.formats.enriching import CODES, assignment
from tests.schema_registry import Confluent, open_registry
from wirecoder.domain.review import CarriedSchemes, Output, StoryCodes, review_of, without_derived
from wirecoder.domain.vocabulary import Concept, Vocabulary
from wirecoder.formats.enriching import enriched
from wirecoder.formats.envelopes import debezium
from wirecoder.formats.finals import read_finals
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.wire import read_stories


def codes(text):
    return frozenset(text.split())


def output(version, given, incoming=""):
    return Output(f"a{version}", version, codes(given), codes(""), None if incoming is None else codes(incoming), True)


@pytest.mark.parametrize(
    ("unmarked", "marked", "outputs", "judged"),
    [
        ("", "t/a", [output(2, "t/a t/b"), output(1, "t/a")], None),  # An earlier version's output, untouched.
        ("", "t/a", [output(1, "t/a p/x")], None),  # The CMS has no field for that scheme.
        ("", "t/a", [output(1, "t/a", "t/agency")], None),  # It may drop an agency's code by itself.
        ("t/agency", "t/a", [output(1, "t/a", None)], None),  # What the story came with is no longer known.
        ("t/b", "t/a", [], None),
        ("t/b", "t/a", [output(2, "t/c"), output(1, "t/a")], "a1"),
        ("t/b", "t/a", [output(1, "t/a t/b")], "a1"),
        ("t/a", "", [output(2, "t/a", "t/a"), output(1, "t/a")], "a1"),  # The CMS sends each save to be coded too.
        ("t/a", "", [output(1, "t/a p/x", "t/a")], None),  # Our only mark was in a scheme that the CMS drops.
        ("t/a", "", [output(1, "", "t/a p/agency")], None),  # We abstained, and it dropped a scheme of the agency's.
        ("t/a", "", [output(1, "", "t/a t/agency")], "a1"),
        ("t/a", "", [output(1, "t/a", "t/a")._replace(is_enriched=False)], "a1"),
        ("t/b", "", [output(3, "t/c"), output(2, "t/a")], "a3"),
    ],
)
def test_which_assignment_was_judged(unmarked, marked, outputs, judged):
    review = review_of(StoryCodes(codes(unmarked), codes(marked)), 1, outputs, {"t"})
    assert (review and review.judged.assignment_id) == judged


def test_a_rare_scheme_is_carried_but_not_a_stray_or_abandoned_one():
    carried = CarriedSchemes()
    carried.see("first", ["rare/x"], [])
    for number in range(500):
        carried.see(str(number), ["t/a", *["old/x"] * (number < 250)], ["t/a", "old/x", "stray/x", "never/x"])
    for _ in range(50):
        carried.see("saved often", ["stray/x"], [])
    carried.see("miscoded", ["t/a"], ["rare/x"])
    assert carried.schemes() == {"t", "rare"}


def test_a_derived_code_is_the_editor_s_only_once_its_source_has_gone():
    vocabulary = Vocabulary([Concept("t/farm"), Concept("t/cocoa", parents=("t/farm",), matches=("medtop:1",))])
    derived = {"t/farm", "medtop:1"}
    assert without_derived({"t/cocoa", *derived}, derived, vocabulary) == ["t/cocoa"]
    assert without_derived({"t/farm"}, derived, vocabulary) == ["t/farm"]


def test_our_codes_are_known_again_in_every_envelope():
    story = TEXT | {"codes": ["a/b"]}
    with open_registry() as opened:
        registry = opened.client()
        for message in (
            Confluent(opened.url).avro(avro_story(codes=array("string")), story),
            as_json(event("u", after=story)),
            as_json({"schema": {"type": "struct", "fields": []}, "payload": story}),
        ):
            given = [assignment(each, CODES[:1]) for each in read_stories(message, None, registry)]
            (final,) = read_finals(enriched(message, given, None, registry, "out"), None, registry)
            assert final.codes == StoryCodes(codes("a/b"), beside=codes("topic/cocoa"))


def test_our_codes_are_known_again_beside_a_column_that_holds_the_story():
    mapping = FieldMapping.parse(["items=xml"])
    message = as_json(event("c", after={"xml": samples.g2(content_meta='<subject qcode="a:b"/>').decode()}))
    given = [assignment(each, CODES[:1]) for each in read_stories(message, mapping)]
    (final,) = read_finals(enriched(message, given, mapping), mapping)
    assert final.codes == StoryCodes(codes("a:b"), beside=codes("topic/cocoa"))


def test_a_row_whose_text_debezium_left_out_still_gives_its_codes():
    (final,) = read_finals(as_json(event("u", after=TEXT | {"body": debezium.LEFT_OUT, "codes": ["a/b"]})), None)
    assert final.story.is_notice and final.codes.listed == {"a/b"}
