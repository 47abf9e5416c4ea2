"""The desk's views, in Chromium."""

import textwrap

from playwright.async_api import expect

from tests.browser import (
    accessibility_faults,
    button,
    go_to,
    leaving_view,
    open_desk,
    open_page,
    press_enter,
    type_without_pause,
)
from tests.newsroom import archive, coded, eventually, story
from tests.web.desk_tools import in_force, load_rules, load_vocabulary
from wirecoder.domain.vocabulary import Concept

HOSTILE = '<img/src=x onerror="document.title=1"> <b>crude'  # The readers take this for plain text.
RULES = """
[[rule]]
name = "Check oil"
suggest = "topic/oil"

[[rule]]
name = "No south"
never = "place/south"
"""


async def test_an_editor_signs_in_and_works_through_the_queue_from_the_keyboard(newsroom):
    await newsroom.import_stories(archive())
    await newsroom.start(audit_share=1, token="sesame")
    await newsroom.code(story("second", "topic/cocoa", "place/north"))
    await newsroom.code(story("first", "topic/oil", "place/south", headline=HOSTILE))

    async with open_page() as page:
        await page.goto(f"{newsroom.address}/#review")
        await page.get_by_label("Token").fill("sesame")
        await page.keyboard.press("Enter")
        await expect(page.locator(".story h2")).to_have_text(HOSTILE)
        await expect(page.locator(".story .body mark").first).to_be_visible()
        await expect(page.locator(".precedents a").first).to_be_visible()
        assert await page.locator("main img").count() == 0

        await press_enter(page)
        await expect(page.get_by_role("textbox", name="Your name")).to_be_focused()
        await page.keyboard.type("night-desk\n")
        await expect(page.locator(".story .dateline")).to_contain_text("second")
        numbers = await page.locator(".code-name b").all_inner_texts()
        await page.keyboard.type(f"{numbers.index('place/north') + 1}arat\n")
        await expect(page.locator(".code-name b")).to_have_text([*numbers, "topic/rates"])
        await press_enter(page, "Control+Enter")
        await expect(page.get_by_text("All caught up")).to_be_visible()

        await newsroom.until(lambda store: store.count_corrections() == 2)
        assert newsroom.stored()["first"].codes == ["place/south", "topic/oil"]
        assert newsroom.stored()["second"].codes == ["topic/cocoa", "topic/rates"]

        await page.context.clear_cookies()
        await expect(page.locator("#trouble")).to_contain_text("You have been signed out.")
        await page.get_by_role("button", name="Sign in").click()
        await page.get_by_label("Token").fill("sesame")
        await page.keyboard.press("Enter")
        await page.get_by_role("button", name="Sign out").click()
        await expect(page.get_by_label("Token")).to_be_visible()


async def test_review_keeps_its_place_and_its_numbers(newsroom):
    await newsroom.import_stories(archive())
    await newsroom.start(audit_share=1)
    for number in range(4):
        await newsroom.code(story(f"s{number}", "topic/oil", "place/south"))
    async with open_desk(newsroom, "review") as page:
        dateline, names = page.locator(".story .dateline"), page.locator(".code-name b")
        await expect(dateline).to_contain_text("s3")
        await page.keyboard.press("j")
        await expect(dateline).to_contain_text("s2")
        first, second = await names.all_inner_texts()
        await newsroom.correct({"story_id": "s2", "remove": [first], "editor": "day-desk"})
        await expect(page.locator(".code.removed")).to_contain_text(first)
        await expect(page.get_by_role("button", name=f"Remove {second}")).to_have_attribute("aria-keyshortcuts", "2")

        await page.keyboard.press("j")
        await expect(dateline).to_contain_text("s1")
        await newsroom.code(*(story(f"flood{n}", "topic/cocoa") for n in range(70)))
        await expect(page.get_by_role("button", name="Newer stories")).to_be_visible()
        await type_without_pause(page, "gq")
        await expect(page.get_by_role("heading", name="Quality")).to_be_visible()
        await type_without_pause(page, "gr")
        await expect(page.get_by_role("button", name="Newer stories")).to_be_visible()
        await expect(dateline).to_contain_text("s1")
        await press_enter(page)
        await expect(dateline).to_contain_text("s0")
        await press_enter(page)
        await expect(dateline).to_contain_text("flood")
        await button(page, "Show more").click()
        await expect(button(page, "Show more")).to_be_hidden()
        await expect(page.get_by_role("listbox", name="Review")).to_be_focused()


async def test_review_leads_on_from_a_story_that_was_judged_long_ago(newsroom):
    await newsroom.import_stories(archive())
    await newsroom.start(audit_share=1)
    await newsroom.code(story("judged-one", "topic/oil"))
    await newsroom.correct({"story_id": "judged-one", "confirm": True})
    await newsroom.code(*(story(f"due{n}", "topic/cocoa") for n in range(20)))
    async with open_desk(newsroom, "review?open=judged-one") as page:
        await expect(page.get_by_role("option")).to_have_count(21)
        await expect(page.get_by_role("option", selected=True)).to_be_in_viewport()
        await button(page, "Keys").click()
        await button(page, "Close").click()
        await page.keyboard.press("j")
        await expect(page.locator(".story .dateline")).to_contain_text("due")

        await page.keyboard.press("Enter")
        await button(page, "Undo").click()
        await expect(page.get_by_role("status")).to_contain_text("Undid 1 correction.")
        await expect(page.get_by_role("listbox", name="Review")).to_be_focused()


async def test_a_rule_is_named_and_its_suggestion_is_accepted_with_one_key(running):
    await load_rules(running, RULES)
    await running.code(story("a", "topic/oil", "place/south"))
    async with open_desk(running, "review") as page:
        await expect(page.locator(".code.suggested")).to_contain_text("Rule: Check oil")
        await expect(page.locator(".codes")).to_contain_text("place/south was taken away by the rule “No south”.")
        assert await accessibility_faults(page) == []
        await page.keyboard.press("s")
        await page.keyboard.press("Control+Enter")
        (only,) = await eventually(lambda: in_force(running))
    assert (only.add, only.remove) == (["topic/oil"], [])


async def test_search_goes_by_words_by_label_or_by_local_days(newsroom):
    late = coded("late", "topic/oil", headline="Late zebrafish", published="2020-03-02T03:00:00Z")
    await newsroom.import_stories([*archive(), late, coded("day", "topic/rates", published="2020-03-02T15:00:00Z")])
    await newsroom.start()
    await load_vocabulary(newsroom, Concept("topic/oil", ("Petroleum",)), Concept("topic/rates"))
    async with open_desk(newsroom, "search", timezone_id="America/New_York", locale="en-US") as page:
        heading, rows = page.get_by_role("heading", name="Results"), page.locator(".stories li")
        await page.get_by_role("combobox", name="Code", exact=True).fill("petrolium")
        await page.keyboard.press("Enter")
        await expect(heading).to_contain_text("31 stories")
        await page.get_by_role("button", name="Stop filtering by Petroleum").click()

        await page.get_by_label("From").fill("2020-03-01")
        await page.get_by_label("To", exact=True).fill("2020-03-01")
        await page.get_by_role("button", name="Search").click()
        await expect(rows).to_contain_text(["Mar 1, 2020"])
        await expect(heading).to_contain_text("1 story")

        await page.get_by_label("Words").fill("ZEBRAFISH")
        await page.keyboard.press("Enter")
        await expect(page.locator("mark.found")).to_have_text(["zebrafish", "zebrafish"])
        await page.get_by_label("From").fill("2021-01-01")
        await page.get_by_role("button", name="Search").click()
        await expect(page.get_by_role("status")).to_have_text("The period ends before it begins.")

        await go_to(page, "search?like=absent")
        await expect(page.locator("#trouble")).to_have_text("There is no story 'absent' to show.")
        await page.get_by_label("Words").fill("chocolate pods " * 1000)
        await page.keyboard.press("Enter")
        await expect(rows.first).to_contain_text("topic/cocoa")


async def test_quality_sorts_refreshes_and_leads_to_a_codes_errors(running):
    await running.code(story("a", "topic/oil", "place/south", headline="Slip"), story("b", "topic/oil", "place/north"))
    await running.correct({"story_id": "b", "add": [f"org/{n}" for n in range(210)]})
    async with open_desk(running, "quality") as page:
        codes = page.get_by_role("table", name="Codes")
        await page.get_by_role("button", name="Show all 212 codes").click()
        await expect(codes.locator("tbody tr")).to_have_count(212)
        await running.correct({"story_id": "a", "remove": ["place/south"]})
        await page.evaluate("{ let now = Date.now(); Date.now = () => (now += 60_000); } null")
        await expect(codes.locator("tbody tr")).to_have_count(213)
        await codes.get_by_role("button", name="Precision").press("Enter")
        await expect(codes.get_by_role("button", name="Precision")).to_be_focused()
        await expect(codes.locator("tbody tr").first).to_contain_text("place/south")
        async with leaving_view(page):
            await codes.get_by_role("link", name="1 error").first.click()
        await expect(page.get_by_role("option")).to_contain_text(["Wrongly given"])
        await expect(page.locator(".story h2")).to_have_text("Slip")
        await page.go_back()
        await expect(codes.locator("tbody tr").first).to_be_in_viewport()


async def test_every_view_passes_axe_in_light_and_dark(newsroom):
    await newsroom.import_stories(archive())
    await newsroom.start(audit_share=1)
    await newsroom.code(story("held", "topic/oil", status="withheld"), story("a", "topic/oil", "place/south"))
    await newsroom.code(*({"id": f"odd{n}", "body": f"{('walrus tusk', 'comet tail')[n % 2]} {n}"} for n in range(6)))
    await newsroom.correct({"story_id": "a", "codes": ["topic/oil", "topic/rates"], "editor": "day-desk"})
    views = {
        "wire": ".sheet",
        "search?q=crude&code=topic/oil": ".code",
        "discover": ".groups > :not(p)",
        "try": ".empty",
        "quality": ".chart",
        "errors?code=place/south": ".code",
        "history?by=day": ".events",
        "review?open=held": ".code",
    }
    async with open_desk(newsroom, "try") as page:
        for number, (view, drawn) in enumerate(views.items()):
            await page.emulate_media(color_scheme=("light", "dark")[number % 2])
            await go_to(page, view)
            await expect(page.locator(drawn).first).to_be_visible()
            assert await accessibility_faults(page) == [], view
        await page.emulate_media(color_scheme="light")
        await page.keyboard.type("1atopic")
        await expect(page.get_by_role("listbox", name="Codes")).to_be_visible()
        assert await accessibility_faults(page) == []
        await page.get_by_role("option", name="Make a new code “topic”").click()
        await expect(page.get_by_role("dialog")).to_be_visible()
        assert await accessibility_faults(page) == []


async def test_long_codes_and_wrapped_text_fit_a_desk_and_a_phone(running):
    paragraph = story("a", "topic/oil")["body"] * 20
    await running.code({"id": "a", "body": "\n    ".join([textwrap.fill(paragraph, 63)] * 3)})
    uri = "http://cv.example/newscodes/" + "mediatopic/" * 6 + "04000000"
    await running.correct({"story_id": "a", "add": [uri]})

    async with open_page(viewport={"width": 1280, "height": 760}) as page:
        await page.goto(f"{running.address}/#search?like=a&open=a")
        await expect(page.get_by_role("button", name=f"Remove {uri}")).to_be_in_viewport(ratio=1)
        lines = (await page.locator(".story .body").inner_text()).splitlines()
        assert [line.strip() for line in lines] == [paragraph, "", paragraph, "", paragraph]
        await page.set_viewport_size({"width": 800, "height": 700})
        await button(page, f"Remove {uri}").click()
        await expect(page.get_by_role("link", name="Vocabulary")).to_be_in_viewport(ratio=1)
        await button(page, "Discard changes").click()
        await page.set_viewport_size({"width": 375, "height": 700})
        await expect(page.get_by_role("button", name="Confirm")).to_be_in_viewport(ratio=1)
        assert await accessibility_faults(page) == []
