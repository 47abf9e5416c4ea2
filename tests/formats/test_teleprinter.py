"""ANPA 1312 and IPTC 7901, from messages written for these tests."""

import gzip
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wirecoder.domain import limits
from wirecoder.domain.archive import current_stories
from wirecoder.domain.messages import CodedStory
from wirecoder.formats.archive import read_archive
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.wire import read_stories
from wirecoder.support.errors import BadInput

NINE = datetime(2024, 3, 14, 9, tzinfo=UTC)
COCOA = "anpa:2024-03-14:ghanacocoaharvestforecast"


def anpa(version="", note="", slug="Ghana-Cocoa Harvest Forecast", headline="Cocoa up", day=14, hour=9, priority="r"):
    keyword = f"BC-{slug}".replace(" ", "")[:24]
    return (
        f"\x16\x16\x01a01{hour:02}\x1f-----\r\n"
        f"{priority} f\x13\x11 {keyword} {version.replace(' ', '')}   03-{day} 0020\r\n"
        f"\x02^BC-{slug}, {version},20<\r\n^{note}<\r\n^{headline}<\r\n^Eds: With photos.<\r\n^By A REPORTER=\r\n"
        "\t   ACCRA _ Cocoa rose at the\r\ncafé.\r\n \r\n\t   Acme <ACM> fell.\r\n"
        f"\t   \x03XY-WF-03-{day}-24 {hour:02}00GMT<\r\n\x04\r\n"
    ).encode("latin-1")


def iptc(number=61, top="Cocoa up", text="Cocoa rose at the\r\ncafé.", optional="", trailer="141000 MEZ Mär 24"):
    return (
        f"\x01abc{number:03} 3 WI 20 {optional}\r\n\nGhana/cocoa/\r\n\x02{top} =\r\n\n   {text}\r\n   Tea fell.\r\n\n"
        f"* * * *\r\nThe following information is not for publication\r\nDesk: 555\r\n\x03{trailer}\r\n\x7f\x04"
    ).encode("latin-1")


def archive(tmp_path, *messages):
    (tmp_path / "capture").write_bytes(b"".join(messages))
    return list(read_archive([tmp_path]))


def public(tmp_path, *messages):
    return {story.id: story.headline for story in current_stories(archive(tmp_path, *messages))}


def test_both_formats_are_read_from_one_file_and_from_a_message(tmp_path):
    usual = {"headline": "Cocoa up", "published": NINE}
    expected = [
        CodedStory(id=COCOA, body="ACCRA _ Cocoa rose at the café.\nAcme <ACM> fell.", codes=["category/f"], **usual),
        CodedStory(
            id="iptc7901:2024-03-14:abc61", body="Cocoa rose at the café.\nTea fell.", codes=["category/wi"], **usual
        ),
    ]
    messages = anpa(), iptc(top="1ST LEAD\nCocoa up\nBy A Reporter")
    expected[0].desk, expected[0].slug, expected[0].byline = "f", "BC-Ghana-CocoaHarvestFor", "By A REPORTER"
    expected[1].desk, expected[1].source, expected[1].slug = "wi", "abc", "Ghana/cocoa/"
    assert archive(tmp_path, *messages) == expected
    assert [(each.id, each.body) for each in read_stories(b"".join(messages))] == [(e.id, e.body) for e in expected]


@pytest.mark.parametrize("end", [b"\n", b"\r", b"\r\r\n"])
def test_other_line_ends(end):
    for message in (anpa(), iptc()):
        assert read_stories(message.replace(b"\r\n", b"\n").replace(b"\n", end)) == read_stories(message)


def test_a_long_zipped_file_loses_nothing_between_chunks(tmp_path):
    (tmp_path / "day.gz").write_bytes(gzip.compress(b"".join(map(iptc, range(900)))))
    stories = list(read_archive([tmp_path / "day.gz"]))
    assert (len({story.id for story in stories}), len({story.body for story in stories})) == (900, 1)


@pytest.mark.parametrize(
    ("filed", "trailer", "day", "sent"),
    [
        ("03-14", "XY-NY-03-14-24 0500EDT", "2024-03-14", NINE),
        ("03-14", "14-03-24 09-00-00", "2024-03-14", NINE),
        ("04-03", "XYZ-09:00-04-03-24", "2024-03-04", NINE.replace(day=4)),
        ("12-31", "XY-WF-01-01-25 0200GMT", "2024-12-31", datetime(2025, 1, 1, 2, tzinfo=UTC)),
        ("03-14", "", "03-14", None),
    ],
)
def test_anpa_with_other_trailers_and_no_typesetting_marks(filed, trailer, day, sent):
    message = f"\x01a0001\nr s\x13\x11 bc-Rowing {filed} 0009\r\n\x02BC-Rowing\r\nCrew wins+\r\n   By far.\r\n\x03"
    (story,) = read_stories(f"{message}{trailer}\x04".encode())
    assert (story.id, story.published, story.headline, story.body) == (
        f"anpa:{day}:rowing",
        sent,
        "Crew wins",
        "By far.",
    )


def test_the_highest_lead_is_current_and_other_stories_stay_apart(tmp_path):
    leads = anpa("2nd Ld-Writethru", headline="Third"), anpa(), anpa("1st Ld-Writethru", headline="Second")
    assert [story.version for story in archive(tmp_path, *leads)] == [3, 1, 2]
    others = [anpa(slug="Ghana-Cocoa Harvest Fails"), anpa(day=15), anpa("ADVISORY"), anpa("1st Add", hour=10)]
    others += [anpa(slug="APNewsAlert", hour=hour) for hour in (9, 10)]
    found = public(tmp_path, *leads, *others)
    assert (len(found), found[COCOA]) == (7, "Third")


@pytest.mark.parametrize(
    ("later", "is_public"),
    [
        ([anpa("KILL", hour=10)], False),
        ([anpa(note="BULLETIN KILL", hour=10), anpa("2nd Ld", hour=11)], False),
        ([anpa("KILL", day=15, hour=1)], False),
        ([anpa("WITHHOLD", hour=10)], False),
        ([anpa("WITHHOLD", hour=10), anpa("2nd Ld", hour=11)], True),
        ([anpa("WITHHOLD", hour=10), anpa("RELEASE", hour=11)], True),
        ([anpa("2nd Ld, HFR", hour=10)], False),
        ([anpa("2nd Ld", priority="a", hour=10)], False),
        ([anpa("2nd Ld, HFR", "Hold for release at 7 a.m. EDT", hour=10)], True),
        ([anpa("2nd Ld", headline="FROSTS KILL CROPS", hour=10), anpa(slug="Fish-Kill")], True),
    ],
)
def test_anpa_kills_holds_and_releases(later, is_public, tmp_path):
    for messages in ([anpa("1st Ld"), *later], [*later, anpa("1st Ld")]):
        assert (COCOA in public(tmp_path, *messages)) is is_public


@pytest.mark.parametrize(("top", "status"), [("KILL KILL KILL \a\a'''''", "canceled"), ("HOLD HOLD HOLD", "withheld")])
@pytest.mark.parametrize(
    ("optional", "named", "story_id"),
    [
        (("", ""), "abc061", "2024-03-14:abc61"),
        (("dpa 157", "dpa 190"), "dpa 157", "2024-03-14:dpa157"),
        (("XYZ 24-89#1", "XYZ 24-89#2"), "this", "24-89"),
    ],
)
def test_iptc_7901_kills_and_holds_the_item_that_is_named(top, status, optional, named, story_id, tmp_path):
    notice = iptc(70, top, f"Please stop {named}. It is wrong.", optional[1], "141000 GMT Mar 24")
    assert [(each.id, each.status) for each in read_stories(notice)] == [(f"iptc7901:{story_id}", status)]
    assert list(public(tmp_path, iptc(optional=optional[0]), iptc(62), notice)) == ["iptc7901:2024-03-14:abc62"]


def test_a_kill_reaches_the_day_before_and_one_that_names_nothing_is_reported(caplog):
    assert read_stories(iptc(2, "KILL", "Kill abc 950."))[0].id == "iptc7901:2024-03-13:abc950"
    assert [story.status for story in read_stories(iptc(2, "KILL", "Kill the cocoa story."))] == ["withheld"]
    assert "but not its number" in caplog.text


@pytest.mark.parametrize(
    ("note", "end"),
    [
        ("Embargoed until 1400 GMT", "03-14 14:00"),
        ("EMBARGO: 0800 GMT", "03-15 08:00"),
        ("(Embargoed until 0001 GMT on March 16)", "03-16 00:01"),
        ("Eds: Embargoed until 2024-03-20T09:00:00Z. With photos.", "03-20 09:00"),
        ("Eds: This story may not be published before 12:01 a.m. EDT Tuesday. With photos.", "03-19 04:01"),
        ("HOLD FOR RELEASE UNTIL 4 p.m. EDT Friday, March 15, 2024", "03-15 20:00"),
        ("For release at 14:00 GMT+2, 15 March 2024", "03-15 12:00"),
        ("Embargoed until Fri, 15 Mar 2024 09:00:00 CST", "03-15 15:00"),
        ("(Sperrfrist: 15. März 14.30 Uhr MEZ)", "03-15 13:30"),
        ("Sperrfrist 15.03.2024, 10 Uhr", "03-15 22:00"),
        ("Embargoed until 1400 GMT (10 a.m. EDT) on March 20", "03-20 14:00"),
        ("Embargoed until 1400 GMT (Wednesday)", None),
        ("Embargoed until 1400 GMT - 20 March", None),
        ("Embargoed until the vote", None),
        ("Embargoed until Friday", None),
        ("Embargoed until 10:00 IST", None),
        ("Embargoed until 10:00 GMT 04/05/2024", None),
        ("Embargoed until 10:00 GMT, January 2", None),
        ("EMBARGOED", None),
    ],
)
def test_an_embargo_in_a_note(note, end, caplog):
    expected = ("usable", datetime.fromisoformat(f"2024-{end}Z")) if end else ("withheld", None)
    for message in (anpa(note=note), iptc(top=f"{note}\nCocoa up")):
        (story,) = read_stories(message)
        assert (story.status, story.embargo_until, story.headline) == (*expected, "Cocoa up")
    assert ("gives no time" in caplog.text) is (end is None)


@pytest.mark.parametrize(
    "headline",
    ["Embargo on oil ends", "EU EXTENDS ARMS EMBARGO", "Embargoed goods seized", "Film set for release on Friday",
     "Kill switch fails", "Hold rates, says bank"],
)  # fmt: skip
def test_news_of_embargoes_and_killings_is_news(headline):
    for message in (anpa(headline=headline), iptc(top=headline, text=headline)):
        (story,) = read_stories(message)
        assert (story.status, story.embargo_until, story.headline) == ("usable", None, headline)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (anpa() + anpa()[:-60], "message 2: the message is cut short"),
        (anpa()[:-60] + anpa(), "message 1: the message is cut short"),
        (anpa() + anpa()[3:], "message 1: a second text follows"),
        (anpa().replace(b"\x02", b""), r"start of its text \(STX\)"),
        (b"\x01a1 no header\x02Text\x03", "is not ANPA 1312's"),
        (b"Plain words", "SOH is missing"),
        (iptc(text="a" * limits.MESSAGE_BYTES), "larger than"),
    ],
    ids=range(7),
)
def test_a_damaged_file_is_refused_with_its_cause(content, cause, tmp_path):
    (tmp_path / "day.anpa").write_bytes(content)
    with pytest.raises(BadInput, match=cause):
        list(read_archive([tmp_path / "day.anpa"]))


@pytest.mark.parametrize("headline", ["Café à Paris", "Какао дорожает", "可可上涨"])
def test_utf_8_is_refused_until_it_is_named(headline):
    message = anpa(headline="HEAD").replace(b"\xe9", b"e").replace(b"HEAD", headline.encode())
    with pytest.raises(BadInput, match="--field encoding=utf-8"):
        read_stories(message)
    assert read_stories(message, FieldMapping.parse(["encoding=utf-8"]))[0].headline == headline


def test_a_substitute_outlives_the_kill_before_it_but_not_one_after(tmp_path):
    substitute = anpa("1st Ld", "Eds: Replaces the story that was killed.", headline="Sound", hour=11)
    sent = [anpa(), anpa("KILL", hour=10), substitute, anpa("2nd Ld", "Eds: Updates with 3 killed.", hour=11)]
    assert public(tmp_path, *sent) == {f"{COCOA}:substitute": "Sound"}
    assert public(tmp_path, *sent, anpa("KILL", hour=12)) == {}


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.sampled_from([anpa("HFR", "For release at 4 p.m. EDT March 15"), iptc(2, "KILL", "abc 9")]),
    st.integers(0, 260),
    st.integers(0, 4),
    st.text("019-:. \r\n\x01\x02\x03aZ", max_size=4),
)
def test_line_noise_gives_stories_or_a_refusal(message, start, length, noise):
    try:
        assert read_stories(message[:start] + noise.encode() + message[start + length :])
    except BadInput as refusal:
        assert refusal.reason in ("malformed", "invalid")


async def test_a_story_is_coded_updated_held_and_killed_on_the_wire(newsroom):
    await newsroom.start(start_empty=True)

    async def send(message, items=1):
        await newsroom.publish(newsroom.topics.stories, message)
        assignment, *_ = await newsroom.assignments(items)
        await newsroom.settled()
        return assignment.status, assignment.held, {each.headline for each in newsroom.stored().values()}

    await send(anpa())
    await newsroom.correct({"story_id": COCOA, "codes": ["topic/cocoa"]})
    assert (await send(anpa("1st Ld", headline="Second")))[1:] == (False, {"Second"})
    assert (await send(anpa("WITHHOLD"), 4))[1:] == (True, set())
    assert (await send(anpa("2nd Ld", headline="Third")))[1:] == (False, {"Third"})
    assert await send(anpa("KILL"), 4) == ("withdrawn", False, set())
