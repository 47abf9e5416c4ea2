"""What the benchmarks measure on: the Reuters converter and the generated stories."""

from datetime import UTC, datetime
from importlib.resources import files
from itertools import islice

import pytest

from benchmarks import reuters
from benchmarks.corpus import read_stories
from benchmarks.generate import WORD, Generator


def sgml(number, split, topics, flag="YES", text="<TEXT><TITLE>A</TITLE></TEXT>", date=" 3-MAR-1987 09:15:05.40"):
    return f"""<REUTERS TOPICS="{flag}" LEWISSPLIT="{split}" NEWID="{number}">
        <DATE>{date}</DATE><TOPICS>{"".join(f"<D>{topic}</D>" for topic in topics)}</TOPICS>
        <PLACES><D>ostrel</D></PLACES><PEOPLE></PEOPLE>{text}</REUTERS>"""


def story_in(**fields):
    (item,) = reuters.read_items(sgml(7, "TRAIN", ["fish", "fish"], **fields))
    return item.story


def test_a_reuters_story_opens_with_its_dateline():
    title, dateline = "<TITLE>TERN &lt;TRN> SAILS</TITLE>", "<DATELINE>  OSTREL, March 3 - </DATELINE>"
    story = story_in(text=f"<TEXT>&#2;{title}{dateline}<BODY>It left.\n&#3;</BODY></TEXT>")
    assert (story.id, story.headline, story.body) == ("reuters-7", "TERN <TRN> SAILS", "OSTREL, March 3 - It left.")
    assert story.codes == ["topic/fish", "place/ostrel"]
    assert story.published == datetime(1987, 3, 3, 9, 15, 5, tzinfo=UTC)


def test_unprocessed_text_is_all_body_and_a_garbled_date_is_none():
    story = story_in(text='<TEXT TYPE="UNPROC">&#2;As it came&#3;</TEXT>', date="31-MAR-1987 605:12:19.12")
    assert (story.headline, story.body, story.published) == ("", "As it came", None)


def test_the_two_reuters_splits():
    source = [
        sgml(1, "TRAIN", ["fish", "wool"]),
        sgml(2, "TRAIN", ["wool"]),
        sgml(3, "TRAIN", [], flag="NO"),
        sgml(4, "TRAIN", [], flag="BYPASS"),
        sgml(5, "NOT-USED", ["fish"]),
        sgml(6, "TEST", ["fish", "oats"]),
    ]
    items = list(reuters.read_items("\n".join(source)))
    assert {part: [story.id[-1] for story in side] for part, side in reuters.wire(items).items()} == {
        "train": ["1", "2", "3"],
        "test": ["6"],
    }
    assert [(story.id, story.codes) for side in reuters.modapte(items).values() for story in side] == [
        ("reuters-1", ["topic/fish"]),
        ("reuters-6", ["topic/fish"]),
    ]


@pytest.fixture(scope="module")
def generator():
    return Generator(read_stories(files("wirecoder") / "demo" / "sample" / "archive.jsonl"))


def test_generated_stories_have_the_length_and_codes_asked_for(generator):
    stories = list(islice(generator.stories("a", words=100, codes=120), 2000))
    assert all(100 <= len(story.body.split()) < 160 for story in stories)
    assert 120 <= len({code for story in stories for code in story.codes}) < 150
    assert stories[:50] == list(islice(generator.stories("a", words=100, codes=120), 50))


def test_the_vocabulary_keeps_growing_but_slower_than_the_text(generator):
    stories = list(islice(generator.stories("a", words=100), 10_000))
    few, many = ({word for story in stories[:size] for word in WORD.findall(story.body)} for size in (1000, 10_000))
    assert 2.5 < len(many) / len(few) < 6
