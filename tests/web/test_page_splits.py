"""Splitting a code, in Chromium."""

import asyncio

from playwright.async_api import expect

from tests.browser import accessibility_faults, button, fail_once, follow, go_to, open_desk, stop_polling
from tests.web.keeping import call, edit, volumes
from tests.web.test_page_keeper import choose
from tests.web.test_splits import GOODS, room, stored  # noqa: F401
from wirecoder.web.keeper import proposals

STORIES = ".worklist > ol > li"


async def add_part(page, code, words):
    await page.get_by_role("combobox").fill(code)
    await page.get_by_role("option", name="Make a new code").click()
    await button(page, "Make the code").click()
    await page.get_by_role("group", name=code).get_by_label("Words").fill(words)


async def propose(page):
    await add_part(page, "topic/oil", "crude, barrels, refinery, pipeline, drilling")
    await add_part(page, "topic/cocoa", "whales")
    await page.get_by_role("checkbox").uncheck()
    await button(page, "Propose the split").click()
    await expect(page.locator("form [role=alert]")).to_contain_text("No story points to topic/cocoa")
    words = page.get_by_role("group", name="topic/cocoa").get_by_label("Words")
    await words.fill("cocoa, beans, harvest, grinders, pods")
    assert await accessibility_faults(page) == []
    await button(page, "Propose the split").dblclick()
    await expect(page.get_by_text("1 to 50 of 60")).to_be_visible()


async def test_a_split_is_reviewed_kept_applied_once_undone_and_redone(room):  # noqa: F811
    before = stored(room)
    async with open_desk(room, f"code?code={GOODS}") as page:
        rows, dialog, notice = page.locator(STORIES), page.get_by_role("dialog"), page.locator("#notice")
        await choose(page, button(page, "Split…"))
        await propose(page)
        none, both, changed = [await rows.nth(n).get_attribute("data-story") for n in range(3)]
        for key in ("0", "j", "1", "Tab", "Tab", "Space", "j", "0"):
            await page.keyboard.press(key)
        await expect(page.locator(".story .dateline")).to_contain_text(changed)
        assert await accessibility_faults(page) == []

        await page.get_by_role("combobox", name="Part", exact=True).select_option("topic/oil")
        await page.get_by_label("The part to give them to").select_option("topic/cocoa")
        await page.get_by_role("button", name="Give all").click()
        await expect(page.locator(".bar .chip").first).to_have_text("topic/oil0")
        await page.keyboard.press("Control+z")
        await page.get_by_role("combobox", name="Part", exact=True).select_option("")
        await page.get_by_label("Placed").select_option("chosen")
        await expect(rows).to_have_count(3)

        await follow(page, "Vocabulary")
        await page.reload()
        await choose(page, page.get_by_role("link", name="Unfinished split"))
        await expect(rows).to_have_count(3)

        await room.correct({"story_id": changed, "add": ["topic/rates"]})
        await button(page, "Apply the split…").click()
        await button(dialog, "Apply").click()
        await expect(notice).to_contain_text("Nothing was applied")
        await expect(rows).to_have_count(1)
        await expect(rows).to_have_attribute("data-story", changed)

        await button(page, "Apply the split…").click()
        await fail_once(page, "vocabulary/split", arrives=True)
        await button(dialog, "Apply").click()
        await expect(dialog).to_contain_text("cannot be reached")
        await button(dialog, "Apply").dblclick()
        await expect(page.get_by_text("This code is retired.")).to_be_visible()
        after = stored(room)
        assert after[none] == before[none] - {GOODS} and after[both] > {"topic/oil", "topic/cocoa"}
        assert len(await call(room, "vocabulary/history")) == 1

        await go_to(page, "history?since=2000-01-01T00:00")
        await expect(page.locator(".events li")).to_have_count(2)
        await button(page, "Undo all of these…").click()
        await expect(dialog).to_contain_text("Undo 1 correction?")
        await expect(dialog).to_contain_text("A split is left as it is")
        await page.keyboard.press("Escape")
        await expect(dialog).to_have_count(0)
        await choose(page, page.get_by_role("link", name="Undo it in Edits"))
        await button(page.locator(".events"), "Undo").click()
        await expect(button(page, "Redo…")).to_be_visible()
        assert stored(room) == before | {changed: before[changed] | {"topic/rates"}}

        await choose(page, button(page, "Redo…"))
        await button(page, "Apply the split…").click()
        await button(dialog, "Apply").click()
        await expect(page.get_by_text("This code is retired.")).to_be_visible()
        assert stored(room) == after


async def test_a_split_shows_no_story_that_has_been_held_and_yields_to_another_keeper(room):  # noqa: F811
    async with open_desk(room, f"split?code={GOODS}") as page:
        rows = page.locator(STORIES)
        await propose(page)
        listed = await rows.evaluate_all("rows => rows.map(row => row.dataset.story)")
        unlisted = min({id for id, codes in stored(room).items() if GOODS in codes}.difference(listed))
        await room.code({"id": listed[0], "status": "withheld"})
        await expect(page.locator(f"[data-story={listed[0]}]")).to_have_count(0)
        await expect(page.get_by_text("1 to 50 of 59")).to_be_visible()
        await stop_polling(page)
        await room.code({"id": unlisted, "status": "canceled"})
        await button(page, "Next").click()
        await expect(page.get_by_text("51 to 58 of 58")).to_be_visible()
        await expect(page.locator(f"[data-story={unlisted}]")).to_have_count(0)

        checks = asyncio.Queue()
        await page.route("**/v1/desk/gone", lambda route: checks.put_nowait(route), times=1)
        await page.get_by_role("combobox", name="Part", exact=True).select_option("topic/oil")
        check, give_all = await checks.get(), page.get_by_role("button", name="Give all")
        await rows.first.press("0")
        await expect(page.locator(".bar .chip").last).to_have_text("No part1")
        await expect(give_all).to_be_disabled()
        await check.continue_()
        await expect(give_all).to_be_enabled()

        await edit(room, "retire", GOODS)
        await button(page, "Apply the split…").click()
        await button(page, "Apply").click()
        await expect(page.locator("form [role=alert]")).to_contain_text("topic/goods is retired")
        await button(page, "Discard").click()
        await button(page.get_by_role("dialog"), "Discard").click()
        await expect(page.get_by_text("This code is retired.")).to_be_visible()
        await expect(page.get_by_role("link", name="Unfinished split")).to_have_count(0)


async def test_a_large_code_is_reviewed_a_batch_at_a_time(room, monkeypatch):  # noqa: F811
    monkeypatch.setattr(proposals, "MOST_MOVES", 40)
    async with open_desk(room, f"split?code={GOODS}") as page:
        await add_part(page, "topic/oil", "crude, barrels")
        await page.keyboard.press("Enter")
        for batch in (40, 20):
            await button(page, f"Give all {batch} to").click()
            await button(page, "Apply the split…").click()
            await button(page, "Apply").click()
        await expect(page.locator(".events li")).to_have_count(2)
    assert (await volumes(room))["topic/oil"] == 60
