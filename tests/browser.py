"""Headless Chromium, for the tests of the desk."""

import asyncio
import os
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from playwright.async_api import async_playwright, expect

from tests import needs

expect.set_options(timeout=30_000)

_AXE = Path(__file__).parents[1] / "node_modules/axe-core/axe.min.js"

_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

# The desk polls every two seconds. Here it does so at once, unless `window.polls` is false.
_QUICK_POLLS = """
const wait = setTimeout;
window.polls = true;
function pollUnlessStopped(work) {
  if (window.polls) return work();
  dispatchEvent(new Event("stopped"));
  wait(pollUnlessStopped, 20, work);
}
window.setTimeout = (work, time) => (time === 2000 ? wait(pollUnlessStopped, 150, work) : wait(work, time));
"""

_STOP_POLLS = """
window.polls = false;
new Promise((resolve) => addEventListener("stopped", () => resolve(), { once: true }));
"""

_STOP_KEY_CLOCK = """
void Object.defineProperty(KeyboardEvent.prototype, "timeStamp", { value: performance.now(), configurable: true });
"""


@asynccontextmanager
async def open_page(**options):
    """Fails if the page throws, or breaks its security policy."""
    program = needs.program("chromium", "chromium-browser", "google-chrome")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program, args=_OFFLINE)
        page = await browser.new_page(**options)
        faults = []
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.on("dialog", lambda dialog: dialog.accept())
        await page.add_init_script(_QUICK_POLLS)
        try:
            yield page
        finally:
            await browser.close()
        assert not faults, faults


@asynccontextmanager
async def open_desk(room, view, editor="night-desk", **options):
    """A view, for an editor who has given their name."""
    async with open_page(**options) as page:
        await page.add_init_script(f"localStorage.setItem('editor', {editor!r})")
        await page.goto(f"{room.address}/#{view}")
        yield page


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


@asynccontextmanager
async def leaving_view(page):
    """Ends once the view has gone. The browser announces a new address late, and a locator would match the old view."""
    await page.locator("main > *").first.evaluate("element => element.toggleAttribute('data-left')")
    yield
    await expect(page.locator("[data-left]")).to_have_count(0)


async def go_to(page, view):
    """To an address other than the present one."""
    async with leaving_view(page):
        await page.goto(f"{page.url.partition('#')[0]}#{view}")


async def follow(page, name):
    """A link of the header."""
    async with leaving_view(page):
        await page.get_by_role("banner").get_by_role("link", name=name, exact=True).click()


async def press_enter(page, keys="Enter"):
    """After a moment's reading, since the desk takes two in quick succession for one."""
    await asyncio.sleep(0.31)
    await page.keyboard.press(keys)


async def type_without_pause(page, text):
    """The desk tells typing from shortcuts by the pauses, which a slow machine would put in."""
    await page.evaluate(_STOP_KEY_CLOCK)
    await page.keyboard.type(text)
    await page.evaluate("delete KeyboardEvent.prototype.timeStamp")


async def stop_polling(page):
    """Once the poll under way has ended, the page hears of a change only when it writes."""
    await page.evaluate(_STOP_POLLS)


async def fail_once(page, path, *, arrives):
    """The next request to an endpoint gets no answer, whether or not it `arrives`."""

    async def lose(route):
        if arrives:
            await route.fetch()
        await route.abort()

    await page.route(f"**/v1/desk/{path}", lose, times=1)


async def accessibility_faults(page):
    """What axe finds in the page as it is now, by every rule that it has on by default."""
    if not _AXE.exists():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs axe-core: run `npm ci`")
    if not await page.evaluate("'axe' in window"):
        await page.evaluate(_AXE.read_text())
    found = await page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")
    return [(fault["id"], node["html"][:200]) for fault in found["violations"] for node in fault["nodes"]]
