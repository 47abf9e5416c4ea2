from tests.discover.test_novelty import on_bitcoin
from tests.web.keeping import call


async def test_a_new_subject_is_offered_without_its_judged_held_and_killed_stories(running):
    await running.code(*(on_bitcoin(f"new-{n}") for n in range(12)))
    await running.correct({"story_id": "new-0", "confirm": True})
    await running.code({"id": "new-1", "status": "withheld"}, {"id": "new-2", "status": "canceled"})
    for options, scheme in (({}, "topic"), ({"clusters": 1}, None)):
        (group,) = await call(running, "clusters", **options)
        assert ({card["id"] for card in group["stories"]}, group["scheme"]) == (
            {f"new-{n}" for n in range(3, 12)},
            scheme,
        )
