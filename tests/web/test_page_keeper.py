"""The keeper's views of codes, edits, rules and suspects, in Chromium."""

import asyncio
import re
from pathlib import Path

from playwright.async_api import expect

from tests.analysis.test_suspects import miscoded
from tests.browser import (
    accessibility_faults,
    button,
    fail_once,
    follow,
    go_to,
    leaving_view,
    open_desk,
    open_page,
    press_enter,
    type_without_pause,
)
from tests.newsroom import archive, story
from tests.web.desk_tools import in_force, load_rules
from tests.web.keeping import OPENAPI, call, edit, load, volumes
from tests.web.test_sign_on_proxy import HEADER, behind
from wirecoder.analysis.suspects import Suspect
from wirecoder.domain.messages import Neighbour
from wirecoder.domain.vocabulary import Concept
from wirecoder.runtime import fitting
from wirecoder.web import pages

GOODS = (
    Concept("topic/goods", ("Goods",)),
    Concept("topic/oil", ("Petroleum",), ("topic/goods",)),
    Concept("topic/cocoa", ("Cocoa",), ("topic/goods",)),
    Concept("topic/rates", ("Rates",)),
)


def link(within, name):
    return within.get_by_role("link", name=name, exact=True)


async def choose(page, control):
    """A link or button that leads to another view, by keyboard."""
    async with leaving_view(page):
        await control.press("Enter")


async def kinds_of_edits(room):
    return [each["kind"] for each in reversed(await call(room, "vocabulary/history"))]


def test_the_keepers_types_name_only_fields_that_the_service_sends():
    declared = (Path(pages.__file__).parent / "page/keeper.d.ts").read_text()
    for name, body in re.findall(r"interface (\w+)[^{]*\{(.*?)\n\}", declared, re.DOTALL):
        used = set(re.findall(r"^  (\w+)\??:", body, re.MULTILINE))
        assert used and used <= OPENAPI["components"]["schemas"][name]["properties"].keys(), name


async def test_a_codes_page_is_reached_from_the_tree_quality_history_rules_and_a_story(running):
    await load(running, *GOODS)
    await load_rules(running, '[[rule]]\nname = "Check oil"\nnever = "topic/oil"\nwhen.words = ["olive"]')
    await running.code(story("a", "topic/oil", "place/south", headline="Slip"))
    await running.correct({"story_id": "a", "remove": ["topic/oil"]})
    async with open_desk(running, "history") as page:
        heading = page.get_by_role("heading", level=1)
        await type_without_pause(page, "gv")
        await button(page, "Narrower than Goods").press("Enter")
        await expect(button(page, "Narrower than Goods")).to_be_focused()
        await expect(page.locator("tbody a")).to_have_text(
            ["place/north", "place/south", "Goods", "Cocoa", "Petroleum", "Rates"]
        )
        assert await accessibility_faults(page) == []
        await page.keyboard.type("/petrol")
        await expect(page.locator("tbody tr")).to_have_count(1)

        await choose(page, link(page, "Petroleum"))
        await expect(heading).to_have_text("Petroleumtopic/oil")
        starts = {"rules": "Petroleum", "quality": "About Petroleum", "history": "Petroleum", "wire": "Petroleum"}
        await running.code(story("b", "topic/oil"))
        for view, name in starts.items():
            await go_to(page, view)
            await expect(link(page, name)).to_be_visible()
            assert view != "rules" or await accessibility_faults(page) == []
            await choose(page, link(page, name))
            await expect(heading).to_have_text("Petroleumtopic/oil")
        for shown in ("Goods", "30stories", "0 right, 1 wrong", "SlipWrongly given", "Check oil"):
            await expect(page.locator(".page")).to_contain_text(shown)
        await expect(page.locator(".columns li")).to_have_count(6)
        await page.emulate_media(color_scheme="dark")
        assert await accessibility_faults(page) == []

        await running.code({"id": "a", "status": "withheld"})
        await expect(page.locator("body")).not_to_contain_text("Slip")


async def test_an_edit_counts_once_through_a_double_click_a_lost_answer_and_a_clash(running):
    await load(running, *GOODS)
    async with open_desk(running, "code?code=topic/oil") as page:
        dialog, heading, notice = page.get_by_role("dialog"), page.locator("h1"), page.locator("#notice")
        await button(page, "Rename…").dblclick()
        await dialog.get_by_label("Code").fill("crude")
        await expect(dialog).to_contain_text("outside the scheme “topic”")
        await dialog.get_by_label("Code").fill("topic/oil")
        await expect(dialog).not_to_contain_text("outside the scheme")
        await dialog.get_by_label("Label").fill("Crude")
        await fail_once(page, "vocabulary/rename", arrives=True)
        await page.keyboard.press("Enter")
        await expect(dialog).to_contain_text("The service cannot be reached.")
        assert await accessibility_faults(page) == []
        await button(dialog, "Rename").dblclick()
        await expect(dialog).to_have_count(0)
        await expect(heading).to_contain_text("Crude")

        await button(page, "Retire…").press("Enter")
        await edit(running, "rename", "topic/oil", label="Brent")
        refreshes = asyncio.Queue()
        await page.route("**/v1/desk/vocabulary/code?*", lambda route: refreshes.put_nowait(route), times=1)
        await button(dialog, "Retire").click()
        overtaken = await refreshes.get()
        await page.evaluate("import('./page/work/writes.js').then(({ announce }) => announce([]))")
        await expect(heading).to_contain_text("Brent")
        await overtaken.continue_()
        await expect(notice).to_contain_text("topic/oil has been changed since you opened it")

        await button(page, "Merge…").press("Enter")
        await expect(dialog.get_by_role("combobox")).to_be_focused()
        await page.keyboard.type("coco\n")
        await expect(dialog).to_contain_text("Cocoa (topic/cocoa) takes its 30 stories")
        async with leaving_view(page):
            for key in ("Enter", "Tab", "Tab", "Enter"):
                await page.keyboard.press(key)
        await expect(heading).to_contain_text("Cocoa")
        assert (await volumes(running))["topic/cocoa"] == 60

        await choose(page, link(page, "Edits"))
        rows = page.locator(".events li")
        await expect(rows.last).to_contain_text("depends on it: undo that first")
        assert await accessibility_faults(page) == []
        await fail_once(page, "vocabulary/undo", arrives=False)
        await button(rows.first, "Undo").click()
        await expect(notice).to_contain_text("cannot be reached")
        await button(rows.first, "Undo").dblclick()
        await expect(rows.nth(1)).to_contain_text("Undone")
        await expect(rows.first).to_contain_text("Undid the merge of Brent")
        assert (await volumes(running))["topic/cocoa"] == 30
        await button(page, "Redo…").click()
        await button(dialog, "Merge").click()
        await expect(rows).to_have_count(5)

        await go_to(page, "code?code=topic/rates")
        await button(page, "Retire…").click()
        await button(dialog, "Retire").click()
        await expect(page.get_by_text("This code is retired.")).to_be_visible()
        await expect(dialog).to_have_count(0)
        await page.keyboard.press("Control+z")
        await expect(button(page, "Retire…")).to_be_visible()

        await go_to(page, "split?code=topic/oil")
        await expect(page.get_by_text("This code is retired.")).to_be_visible()
    assert await kinds_of_edits(running) == ["rename", "rename", "merge", "undo", "merge", "retire", "undo"]


async def test_suspects_are_marked_by_key_and_saved_once_and_can_be_undone_and_redone(newsroom, monkeypatch):
    odd = [miscoded(name, "topic/oil", "place/south", "topic/cocoa") | {"headline": f"Odd {name}"} for name in "abcd"]
    await newsroom.import_stories([*archive(), *odd])
    await newsroom.start()
    found = [Suspect(name, "topic/cocoa", "wrong", 0.9, [Neighbour("old-1", 0.5)]) for name in "abcd"]

    searched = asyncio.Event()

    async def search(*_):
        await searched.wait()
        return fitting.Found(position=10**6, suspects=found)

    monkeypatch.setattr(fitting, "in_subprocess", search)
    async with open_desk(newsroom, "suspects") as page:
        rows, notice = page.get_by_role("list", name="Suspects").locator("li"), page.locator("#notice")
        await expect(page.get_by_text("Looking for suspects…")).to_be_visible()
        searched.set()
        await expect(page.locator(".story h2")).to_have_text("Odd a")
        await type_without_pause(page, "no way\n")
        await expect(button(page, "Save 0 verdicts")).to_be_disabled()
        await page.keyboard.press("Escape")
        await page.keyboard.type("yjnjyj")
        await expect(page.locator(".story h2")).to_have_text("Odd d")
        assert await accessibility_faults(page) == []
        await choose(page, link(page, "Rules"))
        await page.reload()
        await choose(page, link(page, "3 unsaved verdicts"))
        await expect(rows.get_by_role("button", pressed=True)).to_have_text(["Remove it", "Keep it", "Remove it"])
        await press_enter(page)
        await expect(page.get_by_role("dialog")).to_contain_text("They marked 3 suspects.")
        await page.keyboard.press("Escape")
        await expect(page.get_by_role("dialog")).to_have_count(0)
        await newsroom.code({"id": "d", "status": "canceled"})
        await expect(page.locator("body")).not_to_contain_text("Odd d")

        other = {"correction_id": "x", "story_id": "c", "code": "topic/cocoa", "kind": "wrong", "accept": False}
        await call(newsroom, "suspects/verdicts", [other])
        await press_enter(page, "Control+Enter")
        await expect(notice).to_contain_text("Nothing was saved")
        await fail_once(page, "suspects/verdicts", arrives=True)
        await button(page, "Save 2 verdicts").click()
        await expect(notice).to_contain_text("cannot be reached")
        await button(page, "Save 2 verdicts").dblclick()
        await expect(page.get_by_text("No suspects")).to_be_visible()
        assert sorted((each.story_id, bool(each.remove)) for each in in_force(newsroom)) == [
            ("a", True),
            ("b", False),
            ("c", False),
        ]

        await page.keyboard.press("Control+z")
        await expect(rows).to_have_count(2)
        await follow(page, "History")
        await button(page.locator(".events li", has_text="Odd b"), "Redo").click()
        await expect(notice).to_contain_text("Redid 1 correction.")
        async with leaving_view(page):
            await page.go_back()
        await expect(rows).to_contain_text(["Odd a"])
        await expect(rows).to_have_count(1)


async def test_a_sign_on_proxys_name_is_shown_and_signs_corrections_and_edits(newsroom):
    await newsroom.import_stories(archive())
    await newsroom.start(**behind("127.0.0.0/8"))
    await newsroom.code(story("a", "topic/oil"))
    async with open_page(extra_http_headers={HEADER: "signed-on"}) as page:
        await page.add_init_script("localStorage.setItem('editor', 'claimed')")
        await page.goto(newsroom.address)
        await expect(page.locator(".account")).to_have_text("signed-on")
        await expect(page.locator(".account button")).to_have_count(0)
        await button(page, "Confirm").click()
        await newsroom.until(lambda store: store.count_corrections())
        await choose(page, link(page, "topic/oil"))
        await button(page, "Retire…").click()
        await button(page, "Retire").click()
        await expect(page.locator(".events li")).to_contain_text("signed-on")
    assert [each.editor for each in in_force(newsroom)] == ["signed-on"]
