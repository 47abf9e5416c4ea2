"""No work is lost or written wrongly at the desk, in Chromium."""

import asyncio
import re

from playwright.async_api import expect

from tests.browser import (
    accessibility_faults,
    button,
    fail_once,
    follow,
    go_to,
    open_desk,
    press_enter,
    stop_polling,
    type_without_pause,
)
from tests.newsroom import archive, eventually, story
from tests.web.desk_tools import in_force, load_vocabulary
from wirecoder.domain.vocabulary import Concept


async def add(page, typed, offer):
    await page.keyboard.press("a")
    await page.keyboard.type(typed)
    await expect(page.get_by_role("listbox", name="Codes").get_by_role("option", selected=True)).to_contain_text(offer)
    await page.keyboard.press("Enter")
    await expect(page.locator(".code.added", has_text=offer)).to_be_visible()


async def test_typing_never_edits_a_story(running):
    await running.code(story("a", "topic/oil", "place/south"))
    async with open_desk(running, "search") as page:
        await page.keyboard.type("crude\n")
        await expect(page.locator(".code").first).to_be_visible()
        await page.keyboard.type(" 1987\n")
        await expect(page.get_by_label("Words")).to_have_value("crude 1987")
        await expect(page).to_have_url(re.compile(r"#search\?q=crude\+1987&open=old-\d+$"))

        await go_to(page, "review?open=a")
        await expect(button(page, "Remove topic/oil")).to_be_visible()
        for stray in ("1987\n", "uk budget 12\n", "12 people\n"):
            await type_without_pause(page, stray)
            await expect(page.get_by_role("status")).to_contain_text("Typing does nothing here")
            await expect(page.locator(".code.removed")).to_have_count(0)
            await page.keyboard.press("Escape")
        await page.keyboard.type("21")
        await page.keyboard.press("Control+z")
        await expect(page.locator(".code.removed")).to_have_count(1)
        await page.keyboard.press("Control+Enter")
        await expect(page.get_by_role("status")).to_contain_text("Saved.")
    (only,) = await eventually(lambda: in_force(running))
    assert (only.story_id, len(only.remove)) == ("a", 1)


async def test_a_number_whose_digits_all_name_codes_saves_nothing(running):
    await running.code(story("a", "topic/oil", "place/south"))
    await running.correct({"story_id": "a", "add": [f"org/{n}" for n in range(7)]})
    async with open_desk(running, "search") as page:
        await page.keyboard.type("crude")
        await button(page, "Search").click()
        await expect(page.locator(".code").first).to_be_visible()
        await page.keyboard.type(" 1987\n")
        await expect(page.get_by_label("Words")).to_have_value("crude 1987")

        await go_to(page, "wire")
        await page.locator(".stories li").click()
        await expect(page.locator(".code")).to_have_count(9)
        await type_without_pause(page, " 1987\n")
        await expect(page.get_by_role("status")).to_contain_text("Typing does nothing here")
        await page.keyboard.press("Escape")
        for stray in ("1987", "9"):
            await page.keyboard.type(stray)
            await page.reload()
            await expect(page.locator(".code.removed")).to_have_count(len(stray))
            await press_enter(page)
            await expect(page.get_by_role("dialog")).to_contain_text(re.compile(r"They removed .*org/6"))
            await page.keyboard.press("Enter")
            await expect(page.locator(".code.removed")).to_have_count(0)
        await page.keyboard.type("12")
        await expect(button(page, "Save changes")).to_have_attribute("aria-keyshortcuts", "Control+Enter")
        await press_enter(page)
        await expect(page.get_by_role("dialog")).to_be_visible()
        await page.keyboard.press("Control+Enter")
        await expect(page.get_by_role("status")).to_contain_text("Saved.")
    await running.until(lambda store: store.count_corrections() == 2)
    assert [len(each.remove) for each in in_force(running)] == [0, 2]


async def test_a_clash_is_shown_and_both_sets_of_changes_survive(running):
    sent = story("a", "topic/oil", "place/south")
    await running.code(sent)
    async with open_desk(running, "wire") as page:
        news = page.locator(".news")
        await button(page, "Remove place/south").click()
        await stop_polling(page)
        await running.correct({"story_id": "a", "add": ["topic/rates"], "editor": "day-desk"})
        await press_enter(page)
        await expect(news).to_contain_text("Judged meanwhile by day-desk. Added: topic/rates.")
        await expect(news).to_contain_text("Nothing is saved yet")

        await running.code(sent | {"version": 2, "headline": "Update"})
        await press_enter(page)
        await expect(news).to_contain_text("A new version has arrived.")
        await expect(page.locator(".story h2")).to_have_text("Update")
        assert len(in_force(running)) == 1

        await press_enter(page)
        await expect(news).to_be_empty()
        await running.until(lambda store: store.count_corrections() == 2)
    assert running.stored()["a"].codes == ["topic/oil", "topic/rates"]


async def test_a_draft_outlasts_all_that_happens_to_its_story(running):
    sent = story("a", "topic/oil", "place/south", headline="zebrafish scoop")
    await running.code(sent)
    async with open_desk(running, "wire") as page:
        kept = page.locator(".code.removed", has_text="place/south")
        await button(page, "Remove place/south").click()
        await running.code(sent | {"id": "b", "replaces": "a"})
        await running.correct({"story_id": "b", "confirm": True, "editor": "day-desk"})
        await expect(page.locator(".news")).to_contain_text("A new version has arrived. Judged meanwhile by day-desk.")
        await expect(kept).to_be_visible()

        await running.code(sent | {"id": "b", "version": 2, "embargo_until": "2100-01-01T00:00:00Z"})
        await expect(page.locator(".pane .empty")).to_contain_text("Your changes are kept.")
        await follow(page, "Try it")
        await page.get_by_role("textbox", name="Story", exact=True).fill("chocolate pods")
        await follow(page, "1 unsaved story")
        await expect(kept).to_be_visible()
        await follow(page, "Try it")
        await expect(page.get_by_role("textbox", name="Story", exact=True)).to_have_value("chocolate pods")
        await page.go_back()
        await page.reload()
        await expect(kept).to_be_visible()
        await press_enter(page)
        await expect(page.locator(".news")).to_contain_text("Nothing is saved yet")

        under_way = asyncio.get_running_loop().create_future()
        await page.route("**/v1/desk/save", under_way.set_result, times=1)
        await press_enter(page)
        request = await under_way
        await add(page, "rates", "topic/rates")
        await request.continue_()
        await expect(page.get_by_role("status")).to_contain_text("Saved.")
        await expect(page.locator(".code.added")).to_contain_text("topic/rates")

        await fail_once(page, "save", arrives=True)
        await press_enter(page)
        await expect(page.get_by_role("status")).to_have_text("Could not save. The service cannot be reached.")
        await running.until(lambda store: store.count_corrections() == 3)
        await press_enter(page)
        await expect(page.get_by_role("status")).to_contain_text("Saved.")
    await running.settled()
    assert [(each.add, each.remove) for each in in_force(running)[1:]] == [([], ["place/south"]), (["topic/rates"], [])]


async def test_a_new_code_is_made_only_on_purpose(newsroom):
    await newsroom.import_stories(archive())
    await newsroom.start()
    await newsroom.code(story("a", "topic/oil"))
    await load_vocabulary(
        newsroom,
        Concept("topic/oil", ("Petroleum",)),
        Concept("topic/cocoa", ("Cocoa",)),
        Concept("topic/rates", ("Interest rates",)),
        Concept("topic/cacao", ("Theobroma",), retired=True, replaced_by="topic/cocoa"),
    )
    async with open_desk(newsroom, "wire") as page:
        box, offers = page.get_by_label("Add a code"), page.get_by_role("listbox", name="Codes")
        await box.fill("Intrest rates")
        await page.locator(".actions .main").click()
        await expect(offers.get_by_role("option", selected=True)).to_contain_text("Interest rates")
        await page.keyboard.press("Enter")
        await add(page, "Theobroma", "Cocoa")

        await page.keyboard.type("atopic/zzyzx")
        await offers.get_by_role("option", name="Make a new code “topic/zzyzx”").click()
        await expect(page.get_by_role("status")).to_contain_text("Unknown code 'topic/zzyzx'")
        await box.fill("org/zzyzx")
        await page.keyboard.type("\n\n")
        await expect(offers).to_contain_text("No code is like that")
        await page.keyboard.press("ArrowDown")
        await page.keyboard.press("Enter")
        await button(page, "Make the code").click()
        await expect(page.locator(".code.added")).to_have_count(3)
        assert not in_force(newsroom)
        await page.keyboard.press("Enter")
        (only,) = await eventually(lambda: in_force(newsroom))
    assert only.add == ["org/zzyzx", "topic/cocoa", "topic/rates"]


async def test_undo_takes_back_only_what_was_meant_and_can_be_redone(running):
    def corrected():
        return sorted(each.story_id for each in in_force(running))

    await running.code(story("a", "topic/oil"), story("b", "topic/cocoa"))
    async with open_desk(running, "wire") as page:
        status = page.get_by_role("status")
        for story_id in "ab":
            await go_to(page, f"search?like={story_id}&open={story_id}")
            await button(page, "Confirm").dblclick()
            await expect(page.locator(".story .dateline")).to_contain_text("judged")
        await running.until(lambda store: store.count_corrections() == 2)
        await fail_once(page, "history/undo", arrives=True)
        await page.keyboard.press("Control+z")
        await expect(status).to_contain_text("Could not undo that.")
        await page.keyboard.press("Control+z")
        await expect(status).to_contain_text("undone already")
        assert corrected() == ["a"]
        await page.keyboard.press("Control+Shift+z")
        await expect(status).to_contain_text("Redid 1 correction.")
        assert corrected() == ["a", "b"]

        await follow(page, "History")
        await expect(page.locator(".events li")).to_have_count(3)
        await running.correct({"story_id": "old-0", "add": ["topic/oil"], "editor": "day-desk"})
        await expect(button(page, "Show newer corrections")).to_be_visible()
        top = page.locator(".events li").first
        await top.get_by_role("button").click()
        await expect(top).to_contain_text("Redo")
        await top.get_by_role("button").dispatch_event("click", {"detail": 2})
        await expect(page.locator(".events li")).to_have_count(3)
        assert corrected() == ["a", "old-0"]
        await top.get_by_role("button", name="Redo").click()
        await expect(top).to_contain_text("Undone, then redone")
    assert corrected() == ["a", "b", "old-0"]


async def test_undo_all_lists_what_it_will_undo_and_undoes_no_more(running):
    await running.code(story("held", "topic/oil", status="withheld"))
    said = {"add": ["topic/x"], "editor": "Zoë Lund"}
    await running.correct(*({"story_id": f"old-{n % 90}", **said} for n in range(120)), {"story_id": "held", **said})
    await running.correct({"story_id": "old-0", "confirm": True, "editor": "day-desk"})
    async with open_desk(running, "history?by=zoe") as page:
        await expect(page.locator(".events li")).to_have_count(100)
        await button(page, "Show older corrections").click()
        await expect(page.locator(".events li")).to_have_count(120)
        await button(page, "Undo all of these…").click()
        await expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_count(120)
        assert await accessibility_faults(page) == []
        await running.correct({"story_id": "old-1", **said})
        await button(page, "Undo 120 corrections").click()
        await expect(page.get_by_role("status")).to_contain_text("Undid 120 corrections.")
    assert sorted(each.story_id for each in in_force(running)) == ["held", "old-0", "old-1"]


async def test_a_rewritten_story_returns_to_review(running):
    await running.code(story("a", "topic/oil", "place/south"))
    await running.correct({"story_id": "a", "confirm": True})
    async with open_desk(running, "review") as page:
        await expect(page.get_by_text("All caught up")).to_be_visible()
        await running.code(story("a", "topic/cocoa", "place/north", version=2))
        await expect(page.locator(".story .dateline")).to_contain_text("Rewritten since it was judged")
        await page.keyboard.press("Enter")
        await expect(page.get_by_text("All caught up")).to_be_visible()
        await running.until(lambda store: store.count_corrections() == 2)
        await page.reload()
        await expect(page.get_by_text("All caught up")).to_be_visible()


async def test_nothing_is_left_of_a_story_that_is_held_or_killed(newsroom):
    await newsroom.import_stories([each | {"codes": []} for each in archive(6)])
    await newsroom.start()
    await newsroom.code(*(story(f"other{n}", "topic/cocoa") for n in range(5)))
    await newsroom.code(*(story(f"l{n}", "topic/oil", headline=f"zebrafish libel{n}") for n in range(5)))
    async with open_desk(newsroom, "discover") as page:

        async def vanishes(number, status):
            await expect(page.locator("main")).to_contain_text(f"libel{number}")
            await newsroom.code({"id": f"l{number}", "status": status})

            async def is_gone():
                return f"libel{number}" not in await page.content()

            await eventually(is_gone, 30)

        await vanishes(0, "canceled")
        await go_to(page, "search?q=zebrafish")
        await vanishes(1, "withheld")
        await newsroom.correct({"story_id": "l2", "add": ["topic/oil"]})
        await go_to(page, "history")
        await vanishes(2, "canceled")
        await go_to(page, "wire")
        await page.get_by_role("option", name="libel3").click()
        await expect(page.locator(".story h2")).to_contain_text("libel3")
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("status")).to_contain_text("Confirmed.")
        await vanishes(3, "withheld")
        await go_to(page, "review?open=l4")
        await page.get_by_label("Add a code").fill("oil")
        await vanishes(4, "canceled")
        await button(page, "Discard changes").click()
        await page.keyboard.press("j")
        await expect(page.locator(".story h2")).to_be_visible()


async def test_a_cluster_gives_its_code_to_the_stories_seen_and_ticked_once(newsroom):
    await newsroom.import_stories([each | {"codes": []} for each in archive(6)])
    await newsroom.start()
    await newsroom.code(*(story(f"new-{n}", ("topic/oil", "topic/cocoa")[n % 2]) for n in range(16)))
    async with open_desk(newsroom, "discover?clusters=2") as page:
        group = page.locator(".group").first
        await expect(group.get_by_role("button", name="Show 3 more")).to_be_visible()
        await group.get_by_role("checkbox").first.uncheck()
        await follow(page, "Wire")
        await follow(page, "Discover")
        await expect(group.locator("input:checked")).to_have_count(4)
        ticked = await group.locator("li:has(:checked)").evaluate_all("rows => rows.map(row => row.dataset.story)")

        await group.get_by_role("combobox").fill("topic/found")
        await group.get_by_role("option", name="Make a new code").click()
        await button(page, "Make the code").click()
        await fail_once(page, "corrections", arrives=True)
        await group.get_by_role("button", name="Give to 4 stories").click()
        await expect(page.get_by_role("status")).to_have_text("The service cannot be reached.")
        await newsroom.until(lambda store: store.count_corrections() == 4)
        await group.get_by_role("button", name="Give to 4 stories").click()
        await expect(page.get_by_role("status")).to_contain_text("Gave the code to 4 stories.")
    await newsroom.correct({"story_id": ticked[0], "confirm": True})
    assert sorted(each.story_id for each in in_force(newsroom) if each.add) == sorted(ticked)
