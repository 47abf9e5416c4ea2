"""Editors in Chromium, at two replicas on Apache Kafka. The first has every role, and the second is a desk alone."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

from playwright.async_api import expect

from tests.browser import button, go_to, open_desk, open_page, press_enter, stop_polling
from tests.faults.replica import Replica
from tests.newsroom import archive, eventually, open_newsroom, story
from tests.web.desk_tools import in_force
from tests.web.test_guard import TOKEN
from tests.web.test_page_keeps_work import add
from tests.web.test_sign_in import tls_proxy


@asynccontextmanager
async def two_replicas(folder, kafka, **settings):
    """The second is a process of its own."""
    async with open_newsroom(folder / "first", kafka) as room:
        process = Replica(folder / "second", ["--kafka", kafka, "--prefix", room.connection.prefix], "--role", "desk")
        await room.import_stories(archive())
        process.start()
        try:
            await room.start(**settings)
            await asyncio.to_thread(process.wait_until_ready)
            yield room, SimpleNamespace(address="http://{}:{}".format(*process.address), process=process)
        finally:
            process.kill()


async def until_shown(page, replica, count):
    """A replica has a correction a moment after another has stored it."""

    async def has_them():
        headers = {"Authorization": f"Bearer {TOKEN}"}
        response = await page.request.get(f"{replica.address}/v1/desk/history", headers=headers)
        return len(await response.json()) == count

    await eventually(has_them)


async def test_two_editors_at_two_replicas(tmp_path, kafka):
    sent = story("a", "topic/oil", "place/south", headline="zebrafish scoop")
    async with two_replicas(tmp_path, kafka) as (room, second):
        await room.code(sent)
        async with open_desk(room, "wire", "day-desk") as day, open_desk(second, "wire", "night-desk") as night:
            for step in (a_clash, an_undo_at_the_other, saves_that_cross, a_kill_in_mid_save):
                await step(room, second, day, night)

            await add(night, "cocoa", "topic/cocoa")
            await room.code(sent | {"version": 2, "status": "withheld"})
            for page in (day, night):
                await expect(page.locator("body")).not_to_contain_text("zebrafish")
            await expect(night.locator(".pane .empty")).to_contain_text("Your changes are kept.")
            await go_to(night, "review?open=a")
            await expect(night.locator(".code.added")).to_contain_text("topic/cocoa")


async def a_clash(room, _, day, night):
    """The second save follows the first at once, with no time for a learner to store it."""
    await button(night, "Remove place/south").click()
    await expect(button(day, "Confirm")).to_be_visible()
    await add(day, "rates", "topic/rates")
    await stop_polling(night)
    async with day.expect_response("**/v1/desk/save"):
        await press_enter(day)
    await night.keyboard.press("Enter")
    await expect(night.locator(".news")).to_contain_text("Judged meanwhile by day-desk. Added: topic/rates.")
    await expect(night.locator(".news")).to_contain_text("Nothing is saved yet")
    await night.evaluate("window.polls = true")
    await press_enter(night)
    await expect(day.locator(".news")).to_contain_text("Judged meanwhile by night-desk. Removed: place/south.")
    assert room.stored()["a"].codes == ["topic/oil", "topic/rates"]


async def an_undo_at_the_other(room, second, day, night):
    await go_to(night, "history?by=day")
    await night.locator(".events li").get_by_role("button", name="Undo").click()
    await expect(day.locator(".news")).to_contain_text("A correction has been undone.")
    assert [each.editor for each in in_force(room)] == ["night-desk"]
    assert room.stored()["a"].codes == ["topic/oil"]


async def saves_that_cross(room, second, day, night):
    """Whichever way they cross, an editor hears of it, and neither change is lost."""
    await go_to(night, "wire")
    await day.reload()
    for page, code in ((day, "place/north"), (night, "place/south")):
        await expect(button(page, "Confirm")).to_be_visible()
        await add(page, code, code)
    await asyncio.gather(stop_polling(day), stop_polling(night))
    async with day.expect_response("**/save") as days, night.expect_response("**/save") as nights:
        await asyncio.gather(press_enter(day), press_enter(night))
    told = []
    for page, response in ((day, await days.value), (night, await nights.value)):
        if response.status == 409:
            await expect(page.locator(".news")).to_contain_text("Nothing is saved yet")
            await press_enter(page)
            told.append(page)
        elif (await response.json())["also_by"]:
            await expect(page.get_by_role("status")).to_contain_text("judged at the same moment by")
            told.append(page)
        await page.evaluate("window.polls = true")
    assert told
    await room.until(lambda store: store.count_corrections() == 4)
    assert room.stored()["a"].codes == ["place/north", "place/south", "topic/oil"]


async def a_kill_in_mid_save(room, second, _, night):
    """The correction is on the topic, and the editor gets no answer."""

    async def die(route):
        await route.fetch()
        second.process.kill()
        await route.continue_()

    await until_shown(night, second, 4)
    await night.reload()
    await button(night, "Remove place/north").click()
    await night.route("**/v1/desk/save", die, times=1)
    await press_enter(night)
    await expect(night.get_by_role("status")).to_have_text("Could not save. The service cannot be reached.")
    await expect(night.locator(".code.removed")).to_contain_text("place/north")
    await room.until(lambda store: store.count_corrections() == 5)

    second.process.start()
    await asyncio.to_thread(second.process.wait_until_ready)
    await press_enter(night)
    await expect(night.get_by_role("status")).to_contain_text("Saved.")
    await room.settled()
    assert [each.remove for each in in_force(room)].count(["place/north"]) == 1


async def test_an_editor_works_behind_tls_and_a_prefix(tmp_path, kafka, monkeypatch):
    """The proxy sends each request to the other replica from the last."""
    monkeypatch.setenv("WIRECODER_TOKEN", TOKEN)
    async with (
        two_replicas(tmp_path, kafka, token=TOKEN) as (room, second),
        tls_proxy(tmp_path, [room.address, second.address]) as address,
        open_page(ignore_https_errors=True) as page,
    ):
        status, strays = page.get_by_role("status"), []
        page.on("request", lambda request: request.url.startswith(address) or strays.append(request.url))
        await room.code(story("a/1 ü", "topic/oil", "place/south", headline="zebrafish scoop"))
        await page.add_init_script("localStorage.setItem('editor', 'night-desk')")
        await page.goto(f"{address}#wire")
        await page.get_by_label("Token").fill(TOKEN)
        await page.keyboard.press("Enter")

        await button(page, "Remove place/south").click()
        await add(page, "rates", "topic/rates")
        await press_enter(page)
        await expect(status).to_contain_text("Saved.")
        await page.keyboard.press("Control+z")
        await expect(status).to_contain_text("Undid 1 correction.")
        await page.keyboard.press("Control+Shift+z")
        await expect(status).to_contain_text("Redid 1 correction.")
        for replica in (room, second):
            await until_shown(page, replica, 2)
        await page.get_by_role("link", name="Corrections").click()
        await expect(page.locator(".events li")).to_have_count(2)

        for link in await page.get_by_role("navigation").get_by_role("link").all():
            await link.click()
            await expect(link).to_have_attribute("aria-current", "page")
        await go_to(page, "search?q=zebrafish")
        await expect(button(page, "Remove topic/rates")).to_be_visible()
        await button(page, "Sign out").click()
        await expect(page.get_by_label("Token")).to_be_visible()
        assert page.url.startswith(address) and not strays
        (only,) = await eventually(lambda: in_force(room))
    assert (only.editor, only.add, only.remove) == ("night-desk", ["topic/rates"], ["place/south"])
