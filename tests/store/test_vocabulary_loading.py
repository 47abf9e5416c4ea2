import asyncio
from contextlib import AsyncExitStack
from dataclasses import replace

import pytest

from tests.commands import wirecoder
from tests.store.stores import ask
from wirecoder.domain.vocabulary import Concept, Vocabulary
from wirecoder.domain.vocabulary_load import Load
from wirecoder.domain.vocabulary_merge import Entry
from wirecoder.domain.vocabulary_report import changes_in, doubts_about
from wirecoder.store.training_store import open_training_store
from wirecoder.store.vocabulary_loading import load_vocabulary
from wirecoder.support.errors import BadInput

HOUSE = Vocabulary(
    [
        Concept("topic/gossip", ("Gossip",), blocked=True),
        Concept("topic/telex", retired=True),
        Concept("topic/air", ("Air",)),
        Concept("topic/canals", ("Canals",), ("topic/water",), aliases=("CAN",)),
        Concept("topic/water", ("Water",)),
    ]
)


def load_of(*concepts, **options):
    return Load([[Entry(concept) for concept in concepts]], **options)


def test_a_small_file_leaves_other_codes_and_blocks_as_they_are():
    load = load_of(Concept("topic/locks", ("Locks",), ("CAN",)), Concept("topic/gossip", ("Rumour",)))
    change = load.applied_to(HOUSE, ())
    assert list(change.new.labels()) == ["topic/air", "topic/canals", "topic/locks", "topic/water"]
    assert change.new.concept("topic/locks").parents == ("topic/canals",)
    assert changes_in(change) == ["1 new: topic/locks", "1 with another label or synonyms: topic/gossip"]
    assert doubts_about(load, change) == ["codes that stay blocked; --unblock lifts that (1): topic/gossip"]
    assert load.applied_to(change.new, ()).new.concepts == change.new.concepts


def test_a_later_load_moves_codes_and_aliases():
    new = load_of(
        Concept("topic/water", (), ("topic/canals",), aliases=("CAN",)), Concept("topic/canals", (), ("topic/air",))
    )
    vocabulary = new.applied_to(HOUSE, ()).new
    assert (vocabulary.concept("topic/canals").parents, vocabulary.resolve("CAN")) == (("topic/air",), "topic/water")


def test_the_first_code_of_a_scheme_shuts_out_none_that_stories_have():
    in_use = {"place/oslo", "place/Lima", "topic/unknown", "org/un"}
    change = load_of(Concept("place/lima", ("Lima",))).applied_to(HOUSE, in_use)
    change.new.check(["place/oslo", "place/Lima", "org/un"])
    assert change.kept == ["place/Lima", "place/oslo"] and change.new.lacks("topic/unknown")
    assert changes_in(change)[-1].endswith("in these schemes: place")

    joined = load_of(Concept("place/lima", aliases=("place/Lima",))).applied_to(change.new, in_use).new
    assert joined.resolve("place/Lima") == "place/lima"


def test_replacing_says_what_goes():
    load = load_of(Concept("topic/air", ("Air",)), replaces=True)
    change = load.applied_to(HOUSE, {"topic/water"})
    assert changes_in(change) == [
        "2 taken out: topic/canals, topic/water",
        "1 no longer blocked: topic/gossip",
        "1 no longer retired: topic/telex",
    ]
    assert "editors can no longer give, as the vocabulary lacks them (1): topic/water" in doubts_about(load, change)[0]


def test_unblocking():
    blocks = load_of(*(Concept(code, blocked=True) for code in ("place/oslo", "topic/*", "topic/kites")))
    lifting = Load(unblock=["place/oslo", "topic/*", "topic/kites", "topic/gossip"])
    new = lifting.applied_to(blocks.applied_to(HOUSE, ()).new, ()).new
    new.check(["place/oslo", "place/lima", "topic/kites", "topic/gossip"])
    assert "topic/*" not in new
    with pytest.raises(BadInput, match="'topic/gosip' cannot be unblocked"):
        Load(unblock=["topic/gosip"]).applied_to(HOUSE, ())


@pytest.mark.parametrize(
    ("concept", "doubt"),
    [
        (Concept("topic/*", blocked=True), "* is no wildcard"),
        (Concept("topic/watr", blocked=True), "blocks that match no other entry and no stored story (1): topic/watr"),
        (Concept("topic/watr", aliases=("W",)), "no stored story (1): W -> topic/watr"),
        (Concept("topic/telex", retired=True, aliases=("T",)), "aliases that map to nothing"),
        (Concept("topic/water", aliases=("topic/air",)), "use replaced_by (1): topic/air -> topic/water"),
        (Concept("topic/Air", ("Air",)), "topic/Air ~ topic/air"),
        (Concept("CAN", blocked=True), None),
        (Concept("place/oslo", blocked=True), None),
        (Concept("place/oslo", aliases=("OSL",)), None),
    ],
)
def test_likely_mistakes_are_reported(concept, doubt):
    load = load_of(concept)
    doubts = doubts_about(load, load.applied_to(HOUSE, {"place/oslo"}))
    assert doubt in "\n".join(doubts) if doubt else doubts == []


async def loaded_at_once(room, *loads):
    """On Kafka each has a data folder of its own, and all have read the store before any writes."""
    all_have_read = asyncio.Barrier(len(loads))

    def hold_first_write(store):
        async def write(new):
            del store.write
            await all_have_read.wait()
            await store.write(new)

        store.write = write

    async with AsyncExitStack() as stack:
        stores = []
        for number in range(len(loads)):
            connection = room.connection
            connection = replace(connection, data=connection.data / str(number)) if connection.kafka else connection
            stores.append(await stack.enter_async_context(open_training_store(room.broker, connection)))
            if connection.kafka:
                hold_first_write(stores[-1])
        return await asyncio.gather(*map(load_vocabulary, stores, loads), return_exceptions=True)


async def test_loads_at_the_same_time_all_count(either_newsroom):
    await loaded_at_once(either_newsroom, load_of(*HOUSE.concepts))
    adding = (load_of(Concept(f"topic/{name}")) for name in "xyz")
    await loaded_at_once(
        either_newsroom, *adding, load_of(Concept("CAN", blocked=True)), Load(unblock=["topic/gossip"])
    )
    vocabulary = await ask(either_newsroom, lambda snapshot: snapshot.vocabulary())
    assert set(vocabulary.labels()) == {f"topic/{name}" for name in ("air", "gossip", "water", *"xyz")}


async def test_of_two_loads_that_make_a_cycle_together_one_is_refused(either_newsroom):
    await loaded_at_once(either_newsroom, load_of(Concept("a"), Concept("b")))
    loads = load_of(Concept("a", parents=("b",))), load_of(Concept("b", parents=("a",)))
    assert sum(isinstance(outcome, BadInput) for outcome in await loaded_at_once(either_newsroom, *loads)) == 1
    vocabulary = await ask(either_newsroom, lambda snapshot: snapshot.vocabulary())
    assert sum(len(concept.parents) for concept in vocabulary.concepts) == 1


def test_the_command_adds_previews_and_reads_back_what_it_prints():
    def load(text, *options):
        return wirecoder("vocabulary", "-", *options, given=text).stderr

    house = "code,label,synonyms,parent,blocked,aliases\nt/a,A,Ay,,,AA\nt/b,B,,t/a,yes,\n"
    assert "1 code would be in force" in load(house, "--dry-run")
    assert "there is no training store" in wirecoder("vocabulary", status=1).stderr
    load(house)
    printout = wirecoder("vocabulary").stdout
    assert "1 no longer blocked: t/b" in load("code\nt/c\n", "--replace", "--dry-run")
    assert load(printout, "--replace") == "The vocabulary is unchanged.\n"
    assert load("code\nt/c\n").startswith("2 codes are in force.\n  1 new: t/c\n  2 that the files leave out stay")
    assert wirecoder("vocabulary", "--unblock", "t/b").stderr.startswith("3 codes are in force.")
