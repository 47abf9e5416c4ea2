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
window.setTimeout = (work, time) =>
  time === 2000 ? wait(function poll() { window.polls ? work() : wait(poll, 20); }, 150) : wait(work, time);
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


async def press_enter(page):
    """After a moment's reading, since the desk takes two in quick succession for one."""
    await asyncio.sleep(0.31)
    await page.keyboard.press("Enter")


async def stop_polling(page):
    """From now on the page hears of a change only when it writes."""
    await page.evaluate("window.polls = false")
    await asyncio.sleep(0.4)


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
