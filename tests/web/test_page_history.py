"""What History says that a correction did, in Chromium."""

from playwright.async_api import expect

from tests.browser import open_desk
from tests.web.keeping import call

VERDICTS = {
    "Kept place/south": ("place/south", "wrong", False),
    "Did not add topic/rates": ("topic/rates", "missing", False),
    "− topic/oil": ("topic/oil", "wrong", True),
    "+ topic/cocoa": ("topic/cocoa", "missing", True),
}


async def test_a_rejected_suspect_is_shown_as_no_change(running):
    for code, kind, accept in VERDICTS.values():
        verdict = {"correction_id": code, "story_id": "old-1", "code": code, "kind": kind, "accept": accept}
        await call(running, "suspects/verdicts", [verdict])
    await running.until(lambda store: store.count_corrections() == len(VERDICTS))
    async with open_desk(running, "history") as page:
        await expect(page.locator(".events .chip")).to_have_text(list(reversed(VERDICTS)))
