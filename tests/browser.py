"""Headless Chromium, for the tests of the desk."""

from contextlib import asynccontextmanager

from playwright.async_api import async_playwright

from tests import needs

_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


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
        try:
            yield page
        finally:
            await browser.close()
        assert not faults, faults
