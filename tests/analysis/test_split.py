import pytest

from tests.newsroom import archive, coded
from wirecoder import BadInput
from wirecoder.analysis.split import as_given, split
from wirecoder.domain.validation.records import as_coded_story


def typed(rows):
    return list(map(as_coded_story, rows))


def on_day(number):
    return {"published": f"{1900 + number}-01-01T00:00:00Z"}


def dated(size):
    return [row | on_day(number) for number, row in enumerate(archive(size))]


def ids(stories):
    return [story.id for story in stories]


def test_the_latest_stories_are_tested_in_time_order():
    dataset = split(typed(dated(50))[::-1], None, 0.2)
    assert (dataset.split, len(dataset.train)) == ("time", 40)
    assert ids(dataset.test) == [f"old-{number}" for number in range(40, 50)]


@pytest.mark.parametrize(
    "rows",
    [archive(50), [row | on_day(1) for row in archive(50)], dated(50)[:5] + archive(50)[5:]],
    ids=["no dates", "one date", "few dates"],
)
def test_without_useful_dates_a_sample_is_tested_whatever_the_order_of_rows(rows):
    dataset = split(typed(rows), None, 0.2)
    assert (dataset.split, len(dataset.train), len(dataset.test)) == ("random", 40, 10)
    assert dataset == split(typed(rows[::-1]), None, 0.2)


def test_a_random_split_ignores_dates():
    assert set(ids(split(typed(dated(50)), "random", 0.2).test)) == set(ids(split(typed(archive(50)), None, 0.2).test))


@pytest.mark.parametrize("by", ["time", "random"])
def test_copies_stay_on_one_side(by):
    originals = [row | {"body": row["body"] * 3 + " lead " + row["body"].upper()} for row in dated(40)]
    copies = [
        row | on_day(50 + number) | {"id": "copy-of-" + row["id"], "body": row["body"] + " ends" * (number % 2)}
        for number, row in enumerate(originals)
    ]
    dataset = split(typed(originals + copies), by, 0.25)
    train, test = ({id.removeprefix("copy-of-") for id in ids(side)} for side in (dataset.train, dataset.test))
    assert (len(dataset.test), len(test), train & test) == (20, 10, set())


def test_only_the_current_version_counts_and_it_goes_with_copies_of_the_earlier_ones():
    rows = dated(20)
    rows += [
        rows[0] | {"id": "copy"},
        coded("rewritten", "topic/oil", replaces="old-0", **on_day(60)),
        rows[1] | {"id": "other-copy"},
        coded("second", "topic/oil", version=2, **on_day(61)) | {"id": "old-1"},
        rows[19] | {"status": "canceled"},
        rows[18] | {"version": 2, "status": "withheld"},
    ]
    dataset = split(typed(rows), "time", 0.1)
    assert ids(dataset.test) == ["old-16", "old-17"]
    assert {"copy", "rewritten", "other-copy"} <= set(ids(dataset.train))
    assert [(story.id, story.version) for story in dataset.train if story.id in ("old-0", "old-1")] == [("old-1", 2)]


@pytest.mark.parametrize("share", [0.01, 0.99])
def test_neither_side_is_ever_empty(share):
    dataset = split(typed(archive(2)), None, share)
    assert len(dataset.train) == len(dataset.test) == 1


def test_what_cannot_be_split_is_refused():
    (only,) = archive(1)
    for rows in ([], [only], [only, only | {"id": "copy"}]):
        with pytest.raises(BadInput, match="at least two different stories"):
            split(typed(rows), None, 0.2)
    with pytest.raises(BadInput, match="`published` date"):
        split(typed(archive(9)), "time", 0.2)
    with pytest.raises(BadInput, match="no story to test on"):
        as_given(typed(archive(9)), [])
