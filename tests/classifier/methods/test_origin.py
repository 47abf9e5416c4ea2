"""A story's desk, source, slug, byline, dateline and agency codes as evidence."""

import random

import numpy as np
import pytest
from msgspec.structs import replace

from tests.classifier.wire import given, stories
from wirecoder import Coder
from wirecoder.classifier.compiled import Rows
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.index.intake import take_in
from wirecoder.classifier.methods.blend.evidence.interface import Evidence
from wirecoder.classifier.methods.blend.evidence.origin import SMOOTHING, Origin
from wirecoder.classifier.methods.blend.evidence.sample import Sample
from wirecoder.classifier.methods.blend.passes import columns_of
from wirecoder.domain.messages import ORIGIN_FIELDS

EDITIONS = ("edition/north", "edition/south")
SPELLINGS = {
    "desk": lambda side, number: side.title() if number % 3 else side.upper(),
    "source": lambda side, number: f"{side} wire",
    "slug": lambda side, number: f"BC-{side}-{number}",
    "byline": lambda side, number: f"By Reporter {number} and {side} staff",
    "dateline": lambda side, number: f"{side.upper()}, March {number} (AP) -",
    "agency_codes": lambda side, number: (f"region:{side}", f"item:{number}"),
}


def with_editions(prefix, count, field):
    """Only the field tells a story's edition: nothing in its text does."""
    chance, result = random.Random(prefix), []
    for number, story in enumerate(stories(prefix, count)):
        edition = chance.choice(EDITIONS)
        value = SPELLINGS[field](edition.partition("/")[2], number + 1000 * len(prefix))
        result.append(replace(story, codes=[*story.codes, edition], **{field: value}))
    return result


def bare(some):
    return [replace(story, **dict.fromkeys(ORIGIN_FIELDS[:-1]), agency_codes=()) for story in some]


def editions_right(coder, some):
    return np.mean([given(coder, story).keys() & set(EDITIONS) == {story.codes[-1]} for story in some])


@pytest.mark.parametrize("field", ORIGIN_FIELDS)
def test_each_field_is_evidence(field):
    coder, new = Coder.fit(with_editions("old", 400, field)), with_editions("newer", 60, field)
    assert editions_right(coder, new) > 0.95
    assert editions_right(coder, bare(new)) < 0.7


def test_a_story_without_an_origin_or_with_an_unknown_one_is_scored_as_if_the_archive_had_none():
    archive, new = [replace(story, desk=story.codes[0]) for story in stories("old", 300)], stories("newer", 30)
    coder, plain = Coder.fit(archive), Coder.fit(bare(archive))
    assert coder.scores([replace(story, desk=story.codes[0]) for story in new]) != coder.scores(new)
    assert coder.scores([replace(story, desk="Unheard of") for story in new]) == coder.scores(new)
    assert coder.scores(new) == [pytest.approx(each, abs=0.02) for each in plain.scores(new)]


def test_a_saved_model_weighs_origin_but_holds_none_of_its_text(tmp_path):
    coder, new = Coder.fit(with_editions("old", 200, "byline")), with_editions("newer", 20, "byline")
    coder.save(tmp_path / "model")
    assert Coder.load(tmp_path / "model").classify(new) == coder.classify(new)
    assert not any(b"staff" in path.read_bytes() for path in (tmp_path / "model").iterdir())


@pytest.mark.parametrize("seed", range(3))
def test_the_kernel_agrees_with_plain_counting(seed):
    chance = random.Random(seed)
    coded = [replace(it, agency_codes=tuple(chance.sample("abcde", chance.randrange(4)))) for it in stories("a", 60)]
    archive = Archive.of(take_in(coded, field_names=ORIGIN_FIELDS), {})
    members = np.array([chance.random() < 0.8 for _ in coded])
    by_id, columns = {story.id: story for story in coded}, columns_of([Origin], "last_pass")
    learnt = [by_id[id] for id, own in zip(archive.segment.ids, members, strict=True) if own and by_id[id].agency_codes]
    asked = [("a",), (), ("b", "z", "e"), ("z",)]
    candidates = Rows.of(range(len(archive.codes)) for _ in asked)
    rows, nothing = np.zeros((len(candidates.keys), len(columns)), np.float32), Rows.of([])
    evidence = Evidence(nothing, np.empty(0), nothing, nothing, {"agency_codes": asked}, columns, candidates, rows)
    Origin.fit(Sample(archive, members)).fill(evidence)

    def plain(values, code):
        usual = np.mean([code in story.codes for story in learnt])
        groups = [[code in it.codes for it in learnt if value in it.agency_codes] for value in values if value != "z"]
        lifts = [np.log((sum(it) + SMOOTHING) / (len(it) * usual + SMOOTHING)) for it in groups] or [0]
        return [max((sum(it) / (len(it) + SMOOTHING) for it in groups), default=0), max(lifts), np.mean(lifts)]

    assert rows[:, -3:] == pytest.approx(
        np.array([plain(it, code) for it in asked for code in archive.codes]), abs=1e-5
    )
    assert not rows[:, :-3].any()
