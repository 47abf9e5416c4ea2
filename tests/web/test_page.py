"""The desk's main paths, in Chromium."""

from playwright.async_api import expect

from tests.browser import open_page
from tests.newsroom import archive, eventually, story

expect.set_options(timeout=30_000)

HOSTILE = '<img src=x onerror="document.title=1"> <b>crude</b>'


async def test_an_editor_works_through_the_queue_from_the_keyboard(newsroom):
    await newsroom.import_stories(archive())
    await newsroom.start(audit_share=1)
    await newsroom.code(story("second", "topic/cocoa", "place/north"))
    await newsroom.code(story("first", "topic/oil", "place/south", headline=HOSTILE))

    async with open_page() as page:
        await page.goto(f"{newsroom.address}/#review")
        await expect(page.locator(".story h2")).to_have_text(HOSTILE)
        await expect(page.locator(".story .body mark").first).to_be_visible()
        await expect(page.locator(".precedents a").first).to_be_visible()
        assert await page.locator("main img").count() == 0

        await page.keyboard.press("Enter")
        await page.get_by_label("Your name").fill("night-desk")
        await page.keyboard.press("Enter")
        await expect(page.locator(".story .dateline")).to_contain_text("second")
        await page.keyboard.press("a")
        await page.keyboard.type("rat")
        await expect(page.get_by_role("option", name="topic/rates")).to_be_visible()
        await page.keyboard.press("Enter")
        await page.get_by_role("button", name="Remove place/north").click()
        await page.keyboard.press("Enter")
        await expect(page.get_by_text("All caught up")).to_be_visible()

        await newsroom.until(lambda store: store.count_corrections() == 2)
        assert newsroom.stored()["first"].codes == ["place/south", "topic/oil"]
        assert newsroom.stored()["second"].codes == ["topic/cocoa", "topic/rates"]

        await page.get_by_role("link", name="Quality").click()
        await expect(page.locator(".numbers").first).to_contain_text("place")
        await page.get_by_role("link", name="History").click()
        await page.locator(".events li", has_text="topic/rates").get_by_role("button", name="Undo").click()
        await newsroom.until_state("second", "uncoded")

        await page.get_by_role("link", name="Try it").click()
        await page.get_by_label("Story").fill(story("draft", "topic/rates", "place/north")["body"])
        await expect(page.locator(".code-list")).to_contain_text("topic/rates")

        await page.get_by_role("link", name="Search").click()
        await page.get_by_label("Words").fill("chocolate pods")
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("option").first).to_contain_text("topic/cocoa")


async def test_a_cluster_becomes_a_new_code_behind_a_token(newsroom):
    await newsroom.import_stories([each | {"codes": []} for each in archive(6)])
    await newsroom.start(token="sesame")
    await newsroom.code(*(story(f"new-{n}", ("topic/oil", "topic/cocoa")[n % 2]) for n in range(12)))

    async with open_page(http_credentials={"username": "any", "password": "sesame"}) as page:
        await page.goto(f"{newsroom.address}/#discover")
        group = page.locator(".group").first
        await expect(group).to_be_visible()
        ticked = await group.locator("input:checked").count()
        await group.get_by_label("New code").fill("topic/found")
        await group.get_by_role("button", name="Give this code").click()
        await page.get_by_label("Your name").fill("day-desk")
        await page.keyboard.press("Enter")
        await eventually(lambda: sum("topic/found" in each.codes for each in newsroom.stored().values()) == ticked > 1)
