"""Volume by code, quality by desk, source and language, and the names that merged codes show under."""

import asyncio

from prometheus_client.parser import text_string_to_metric_families

from tests.commands import printed
from tests.newsroom import archive, coded, story
from tests.rules.writing import rules
from tests.store.stores import reach, store_of
from wirecoder.domain.vocabulary import Concept, Vocabulary
from wirecoder.runtime import quality_metrics
from wirecoder.runtime.code_volume import COMMONEST, MOST_LABELS, CodeVolume
from wirecoder.store import rule_history
from wirecoder.store.snapshot import vocabulary_fact

NONE = Vocabulary()


async def by_label(room, name, label, **others):
    async with room.http.get("/metrics") as response:
        samples = [each for family in text_string_to_metric_families(await response.text()) for each in family.samples]
    chosen = [each for each in samples if each.name == name and others.items() <= each.labels.items()]
    return {each.labels[label]: each.value for each in chosen}


async def counted(room, total):
    """A page is counted just after it is published."""
    async with asyncio.timeout(60):
        while sum((volumes := await by_label(room, "wirecoder_codes_total", "code")).values()) < total:
            await asyncio.sleep(0.02)
    return volumes


def test_labels_are_bounded_and_one_that_falls_behind_is_kept():
    volume = CodeVolume()
    volume.choose_labels({f"old/{n}": 1000 - n for n in range(500)}, NONE)
    volume.count({"old/0": 2, "old/499": 3, "unheard-of": 4})
    first = volume.totals(NONE)
    assert (len(first), first["old/0"], first["old/1"], first["other"]) == (COMMONEST + 1, 2, 0, 7)
    volume.choose_labels({f"new/{n}": 1000 - n for n in range(500)}, NONE)
    later = volume.totals(NONE)
    assert len(later) == MOST_LABELS + 1 and first.items() < later.items()


def test_a_renamed_code_keeps_its_total_and_a_merge_looks_like_no_surge():
    volume, stories = CodeVolume(), {"a": 9, "b": 9, "c": 9, "gone": 9, "rare": 2}
    volume.choose_labels(stories, NONE)
    volume.count({"a": 5, "b": 70, "c": 1})
    volume.totals(NONE)
    changed = Vocabulary([Concept("a", replaced_by="z"), Concept("b", replaced_by="c"), Concept("gone", retired=True)])
    volume.count({"b": 1})
    volume.choose_labels(stories, changed)
    assert volume.totals(changed) == {"z": 5, "c": 2, "other": 0}


async def test_volume_starts_at_zero_and_names_no_code_of_a_held_story(running):
    zeros = await counted(running, 0)
    assert zeros == dict.fromkeys(["topic/cocoa", "topic/oil", "topic/rates", "place/north", "place/south", "other"], 0)
    await running.code(
        story("a", "topic/oil", "place/north"), story("b", "topic/cocoa", "place/south", status="withheld")
    )
    assert await counted(running, 4) == zeros | {"topic/oil": 1, "place/north": 1, "other": 2}


async def test_quality_by_origin_is_bounded_and_follows_a_kill(running, monkeypatch):
    monkeypatch.setattr(quality_metrics, "MOST_ORIGINS", 2)
    origins = {
        "a": {"desk": "Energy ", "source": "AFP", "language": "en-GB"},
        "b": {"desk": "energy", "source": "AFP", "language": "EN"},
        "c": {"desk": "Markets"},
        "d": {"desk": "Markets"},
        "e": {"desk": "Night", "source": "Whistleblower"},
    }
    await running.code(*(story(name, "topic/oil", "place/north", **origin) for name, origin in origins.items()))
    await running.correct(
        {"story_id": "a", "remove": ["place/north"]},
        {"story_id": "c", "add": ["topic/rates"]},
        *({"story_id": name, "confirm": True} for name in "bde"),
    )

    async def shares(field, share):
        return await by_label(running, f"wirecoder_{field}_{share}", field, sample="reviewed")

    assert await shares("desk", "precision") == {"energy": 3 / 4, "markets": 1, "other": 1}
    assert await shares("desk", "recall") == {"energy": 1, "markets": 4 / 5, "other": 1}
    assert await shares("language", "precision") == {"en": 3 / 4, "none": 1}

    monkeypatch.setattr(quality_metrics, "MOST_ORIGINS", 20)
    await running.code({"id": "e", "status": "canceled"})
    await running.until_state("e", "killed")
    right = await by_label(running, "wirecoder_source_judged_codes", "source", sample="reviewed", outcome="right")
    assert right == {"afp": 3, "none": 4, "other": 2}


async def test_a_merged_code_shows_under_its_new_name_in_metrics_and_exports(newsroom):
    await newsroom.import_stories([*archive(), coded("both", "topic/oil", "topic/rates", "place/south")])
    await newsroom.start()
    await newsroom.code(story("a", "topic/oil", "place/north"), story("b", "topic/rates", "place/north"))
    await newsroom.correct({"story_id": "a", "confirm": True}, {"story_id": "b", "remove": ["topic/rates"]})
    await counted(newsroom, 4)

    merged = [Concept(f"topic/{old}", replaced_by="subject/markets") for old in ("oil", "rates")]
    vocabulary = Vocabulary([Concept("subject/markets"), *merged, Concept("place/south", retired=True)])
    outdated = rules(follows={"suggest": "topic/oil"}, outdated={"never": "place/south"})
    async with store_of(newsroom) as store:
        await store.write([vocabulary_fact(vocabulary), rule_history.fact_for(outdated)])
    await newsroom.caught_up()

    assert await counted(newsroom, 4) == {"subject/markets": 2, "place/north": 2, "topic/cocoa": 0, "other": 0}
    assert await by_label(newsroom, "wirecoder_code_precision", "code") == {"subject/markets": 0.5, "place/north": 1}
    assert (await by_label(newsroom, "wirecoder_precision", "scheme", sample="reviewed")).keys() == {
        "all",
        "subject",
        "place",
    }
    assert [await newsroom.metric(f"wirecoder_{name}") for name in ("rules", "outdated_rules")] == [2, 1]
    exported = {each["id"]: each["codes"] for each in await asyncio.to_thread(printed, "export", *reach(newsroom))}
    assert (set(exported["a"]), sorted(exported["both"])) == (
        {"subject/markets", "place/north"},
        ["place/south", "subject/markets"],
    )
