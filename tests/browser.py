"""Headless Chromium, with no network."""

import re
import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), ""
)
BLUE, ORANGE = (67, 147, 195), (230, 97, 1)  # for a label, and against it
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def open_page(browser):
    """Opens an address. Any error in the page, or request to another host, fails the test."""
    faults = []

    def only_local(route):
        is_local = route.request.url.startswith(("http://127.0.0.1:", "file:"))
        faults.extend([] if is_local else [route.request.url])
        (route.continue_ if is_local else route.abort)()

    with closing(browser.new_context()) as context:
        context.route("**", only_local)

        def open_page(address, width=1200):
            page = context.new_page()
            page.on("pageerror", lambda error: faults.append(error))
            page.set_viewport_size({"width": width, "height": 800})
            page.goto(address)
            return page

        yield open_page
    assert faults == []


def shade_of(mark):
    """The colour behind an element, and its opacity."""
    *colour, opacity = re.findall(
        r"[\d.]+", mark.evaluate("e => getComputedStyle(e).backgroundColor")
    )
    return tuple(map(int, colour)), float(opacity)


def hidden_in(page):
    """The starts of the texts that are cut off, or must be scrolled to."""
    return page.evaluate("""[...document.querySelectorAll("body *")]
        .filter(e => getComputedStyle(e).overflow !== "visible" && !e.closest("svg"))
        .filter(e => e.scrollWidth > e.clientWidth + 1 || e.scrollHeight > e.clientHeight + 1)
        .map(e => e.textContent.trim().slice(0, 20))""")


def right_end(locator):
    """Where the last line of an element's text ends on the right."""
    return locator.evaluate("""e => {
        const range = document.createRange();
        range.selectNodeContents(e);
        const boxes = [...range.getClientRects()];
        const last = boxes.filter(b => b.top === boxes.at(-1).top);
        return Math.max(...last.map(box => box.right));
    }""")
