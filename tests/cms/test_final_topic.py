"""Stories as the CMS published them: what is scored, what is learnt, and what must be neither."""

import json
import re

from tests.cms.site import open_site
from tests.envelopes.samples import event
from tests.formats import samples
from tests.newsroom import codes_of, eventually, story
from wirecoder.formats.mapping import FieldMapping
from wirecoder.store.corrections import Selection, find, undo
from wirecoder.support import clock

COCOA, OIL, RATES, NORTH, SOUTH = "topic/cocoa", "topic/oil", "topic/rates", "place/north", "place/south"
NOTHING = ([], [], [])


def wire(story_id="w", **fields):
    return story(story_id, COCOA, NORTH, **fields)


def in_every_format():
    """Each with a code of the agency's."""
    text = wire()["body"].encode()
    rss = b'<rss><channel><item><guid>r</guid><title>%b</title><category domain="a">b</category></item></channel></rss>'
    messages = [
        json.dumps(wire(codes=["a/b"])).encode(),
        samples.ninjs(subject=[{"code": "a/b"}]),
        samples.g2(content_meta='<subject literal="a/b"/>', guid="g"),
        samples.nitf(head='<tobject><tobject.subject tobject.subject.refnum="04000000"/></tobject>'),
        samples.newsml_1(),
        rss % text,
    ]
    return [message.replace(b"Cocoa up", text) for message in messages]


async def test_a_story_is_scored_once_and_its_latest_save_is_learnt(site):
    await site.stop()
    await site.start(audit_share=1)
    assert codes_of(await site.code_one(wire())) == {COCOA, NORTH}
    assert await site.save(wire(codes=[OIL, NORTH])) == ["reviewed"]
    assert site.score() == ([NORTH], [COCOA], [OIL]) and site.learnt("w") == [NORTH, OIL]

    await site.code_one(wire(version=2))
    edited = wire(version=2, codes=[COCOA, RATES, NORTH]) | {"headline": "Rewritten by the desk"}
    await site.save(edited, edited, wire(codes=[SOUTH]))
    await site.save(wire(codes=[SOUTH]))
    assert site.score() == ([NORTH, COCOA], [], [RATES])
    assert site.learnt("w") == [NORTH, COCOA, RATES] and site.stored()["w"].headline == "Rewritten by the desk"
    assert await site.metric("wirecoder_corrections_total") == await site.metric("wirecoder_audit_stories") == 1

    end = await site.service.store.end()
    await site.stop()
    await site.start()
    await site.save(edited)
    assert await site.service.store.end() == end


async def test_undo_takes_back_a_story_s_saves_and_saving_it_again_does_not_restore_them(site):
    await site.code_one(wire())
    await site.save(wire(codes=[OIL, NORTH]), headers=[("wirecoder.editor", b"day")])
    since = clock.moment(clock.now())
    await site.save(wire(codes=[RATES, NORTH], editor="night"))

    async def undone(selection):
        assert len(await undo(site.service.store, selection, site.topics.corrections)) == 1
        await site.caught_up()

    await undone(Selection(editor="night", since=since))
    assert site.learnt("w") == [NORTH, OIL]
    await site.save(wire(codes=[RATES, SOUTH]))
    ((fact, _),) = await find(site.service.store, Selection(editor="cms"))
    await undone(Selection(correction_id=fact.name))
    await site.save(wire(codes=[RATES, SOUTH], headline="A typo mended"))
    assert site.learnt("w") is None and site.score() == NOTHING
    assert codes_of(await site.code_one(wire(version=3)), "model") == {COCOA, NORTH}


async def test_a_scheme_that_the_cms_does_not_carry_is_neither_right_nor_wrong(site):
    await site.code(wire("a"), wire("b"), wire("c"), wire("d"))
    await site.save(wire("a", codes=[OIL]))
    assert site.score() == ([], [COCOA], [OIL]) and site.learnt("a") == [NORTH, OIL]
    again = await site.code_one(wire("a", version=2, headline="More"))
    assert codes_of(again, "model") == {NORTH} and codes_of(again, "editor") == {OIL}

    await site.save(wire("b", codes=[COCOA, NORTH]))
    await site.stop()
    await site.start()
    await site.save(wire("c", codes=[COCOA]))
    assert site.score()[1] == [NORTH, COCOA] and site.learnt("c") == [COCOA]

    await site.stop()
    await site.start(final_schemes=frozenset({"topic"}))
    await site.save(wire("d", codes=[COCOA, "tag/weekend"]))
    assert site.score()[1:] == ([NORTH, COCOA], [OIL]) and site.learnt("d") == [NORTH, COCOA]


async def test_our_own_output_is_no_judgement_until_someone_changes_it(site):
    outputs = [await site.enriched(message) for message in in_every_format()]
    assert all(output.count(b"wirecoder:machine") == 2 for output in outputs)
    assert await site.save(*outputs) == ["unreviewed"] * len(outputs)
    assert site.score() == NOTHING and len(site.stored()) == 90

    changed = [re.sub(rb'north(?=["<])', b"south", output) for output in outputs]
    assert await site.save(*changed) == ["unreviewed"] * len(outputs), "we never marked that code"
    without_marks = [output.replace(b"wirecoder:machine", b"desk") for output in changed]
    without_marks = [re.sub(rb',"by":"model"| how="howextr:tool"', b"", output) for output in without_marks]
    assert await site.save(*without_marks) == ["reviewed"] * len(outputs)
    right, wrong, missed = site.score()
    assert (right, wrong, missed.count(SOUTH)) == ([COCOA] * 6, [NORTH] * 6, 6)


async def test_a_code_added_or_removed_beside_our_marks_shows_a_review(site):
    added, removed = [json.loads(await site.enriched(wire(name))) for name in ("added", "removed")]
    added["codes"].append(OIL)
    removed["codes"] = [entry for entry in removed["codes"] if entry["code"] != NORTH]
    assert await site.save(added, removed) == ["reviewed"] * 2
    assert site.score() == ([NORTH, COCOA, COCOA], [NORTH], [OIL])
    assert (site.learnt("added"), site.learnt("removed")) == ([NORTH, COCOA, OIL], [COCOA])
    assert await site.save(await site.enriched(wire("removed", version=2))) == ["unreviewed"]


async def test_output_that_needed_no_marks_is_no_judgement_either(site):
    text = wire()["body"].encode()
    teleprinter = b"\x01abc0061 3 wi 20 dpa 0061\r\nCocoa\r\n\x02Cocoa\r\n\r\n%b\r\n\x03141200 Mar 24\r\n\x04" % text
    outputs = [await site.enriched(message) for message in (wire(codes=[COCOA, NORTH]), teleprinter)]
    outputs.append(await site.enriched({"id": "w", "version": 2, "codes": [OIL]}))
    async with site.http.post("/v1/enrich", json=wire("called", codes=[COCOA, NORTH])) as response:
        outputs.append(await response.read())
    assert await site.save(*outputs, wire(), wire(codes=[])) == ["unreviewed"] * 4 + ["uncoded"] * 2
    assert site.score() == NOTHING and len(site.stored()) == 90


async def test_a_story_is_learnt_at_once_and_scored_only_if_it_is_ever_assigned(site):
    await site.save(wire("early", codes=[OIL, NORTH]), {"id": "bare", "codes": [RATES, NORTH]})
    assert site.learnt("early") == [NORTH, OIL] and site.score() == NOTHING
    early, _ = await site.code(wire("early"), wire("bare"))
    await site.settled()
    assert codes_of(early) == {OIL, NORTH} and site.learnt("bare") == [NORTH, RATES]
    assert site.score() == ([NORTH, NORTH], [COCOA, COCOA], [OIL, RATES])


async def test_holds_and_kills_on_the_final_topic_count(site):
    assert await site.save(wire(codes=[OIL], status="draft")) == ["withheld"]
    await site.save(wire("later", codes=[OIL], embargo_until="2999-01-01T00:00:00Z"))
    assert site.learnt("w") is site.learnt("later") is None
    await site.save(wire(codes=[OIL], status="published"))
    assert OIL in site.learnt("w")
    await site.save({"id": "w", "status": "unpublished"}, {"id": "old-1", "status": "killed", "codes": {"a": [[]]}})
    assert site.learnt("w") is site.learnt("old-1") is None

    await site.save(wire("w2", replaces="w", status="killed"))
    await site.save(wire(version=9, codes=[OIL], status="published"))
    assert site.ask(lambda store: store.states(["w"])) == {"w": "killed"}
    assert site.ask(lambda store: store.stories(["w"]))[0].text is None


async def test_a_deleted_row_is_held_until_it_is_published_again(site):
    row = wire(codes=[OIL, NORTH])
    await site.save(event("c", after=row))
    await site.save(event("d", before=row))
    assert site.learnt("w") is None
    await site.save(event("c", after=row))
    assert site.learnt("w") == [NORTH, OIL]


async def test_only_a_story_that_says_it_is_published_lifts_a_hold_and_none_ends_an_embargo(site):
    await site.code(wire(status="draft"), wire("agency", embargo_until="2999-01-01T00:00:00Z"))
    await site.save(wire(version=7, codes=[OIL]), wire("agency", version=7, codes=[OIL], status="published"))
    await site.save(samples.ninjs(uri="w", version="7", subject=[{"code": OIL}]))
    assert site.learnt("w") is site.learnt("agency") is None
    await site.save(wire(version=7, codes=[OIL], status="published"))
    assert OIL in site.learnt("w")
    await site.code_one(wire(version=2, status="withheld"))
    await site.until_state("w", "held")


async def test_a_bad_message_is_a_dead_letter_and_stops_nothing(site):
    assert await site.save(b"<nitf", wire(codes=[[]]), wire(codes=[OIL])) == ["reviewed", "malformed", "invalid"]
    assert {letter.source.partition(":")[0] for letter in await site.dead_letters()} == {site.topics.final}


async def test_a_newsroom_with_no_archive_learns_from_what_it_publishes(tmp_path):
    async with open_site(tmp_path, start=False) as site:
        await site.publish(
            site.topics.final, *(story(f"{n}", code, codes=[code]) for n, code in enumerate([OIL, COCOA] * 20))
        )
        await site.start()
        await eventually(lambda: len(site.service.model.coder) == 40)
        assert codes_of(await site.code_one(story("new", OIL))) == {OIL}


async def test_a_backlog_leaves_the_history_that_single_saves_would(site):
    output, since = json.loads(await site.enriched(wire())), clock.moment(clock.now())
    changed, taken_back = output | {"codes": [*output["codes"], OIL]}, output | {"version": 2, "editor": "night"}
    assert await site.save(changed, output, taken_back) == ["reviewed", "reviewed", "unreviewed"]
    assert site.score() == ([NORTH, COCOA], [], []) and site.learnt("w") == [NORTH, COCOA]
    await undo(site.service.store, Selection(editor="night", since=since), site.topics.corrections)
    await site.caught_up()
    assert site.learnt("w") == [NORTH, COCOA, OIL]


async def test_a_story_keeps_its_origin_and_its_editors_codes_are_never_the_agency_s(site):
    await site.stop()
    await site.start(mapping=FieldMapping.parse(["codes=tags", "agency_codes=tags"]))
    await site.code_one(wire(desk="Softs", source="AFP", tags=["a/b"]))
    await site.save(wire(source="Staff", tags=[OIL]), wire("own", tags=[OIL]))
    await site.save(wire(version=2, tags=[OIL]))
    learnt = site.stored()
    assert (learnt["w"].desk, learnt["w"].source, learnt["w"].agency_codes) == ("Softs", "Staff", ("a/b",))
    assert learnt["own"].agency_codes == ()
    await site.code_one(wire("own", desk="Energy"))
    await site.settled()
    assert site.stored()["own"].desk == "Energy"
