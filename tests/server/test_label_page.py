"""Chromium, driving the real command."""

import csv
import json
import re
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path

import pytest
from playwright.sync_api import expect

import dragpush
from tests.browser import hidden_in, right_end
from tests.labelling.test_labelling import QUEUES
from tests.server.served import listening

MARKUP = '<img src=x onerror="document.title=1"> <b>bold</b>'
ARABIC = "أين طلبي؟ لم يصل الطرد بعد"


@pytest.fixture
def start(run):
    run("example")
    Path("queues.txt").write_text("\n".join(QUEUES))
    with Path("tickets.csv").open("a", encoding="utf-8", newline="") as pile:
        csv.writer(pile).writerows([["T-1", "xss", MARKUP, ""], ["T-2", "", ARABIC, ""]])
    with ExitStack() as stack:

        def start(*options, port=0):
            command = ["label", "tickets.csv", "--names", "queues.txt", "--port", port]
            return stack.enter_context(listening(*command, *options))

        yield start


@pytest.fixture
def tab(open_page):
    def tab(server, width=1200):
        page = open_page(server.address, width)
        expect(page.locator("#about")).to_contain_text("Row")
        return page

    return tab


def on_disk():
    with Path("labelled.csv").open(encoding="utf-8", newline="") as file:
        return {int(row["row"]): row["label"] for row in csv.DictReader(file)}


def shown(page):
    return int(re.search(r"\d+", page.inner_text("#about"))[0])


def press(page, key, notice):
    page.keyboard.press(key)
    expect(page.locator("#notice")).to_contain_text(notice)


def mark(page, key="1"):
    row, label = shown(page), page.inner_text(f'#choices [data-key="{key}"] bdi')
    press(page, key, f"Row {row}: {label}")
    return {row: label}


def test_marks_survive_undo_two_tabs_and_a_kill(start, tab):
    page = tab(server := start())
    marks = mark(page) | mark(page, "3")
    assert on_disk() == marks
    (undone,) = mark(page)
    press(page, "u", "taken back")
    assert (shown(page), on_disk()) == (undone, marks)

    page.keyboard.type("/such 1 gift")
    press(page, "Enter", "such 1 gift")
    marks[undone] = "such 1 gift"
    for key, notice, cell in (("s", "skipped", ""), ("0", "none of these", "none of these")):
        marks[shown(page)] = cell
        press(page, key, notice)

    other = tab(server)
    for each in (page, other):
        each.keyboard.type("fxss")
        each.locator("#found button").first.click()
        expect(each.locator("#about")).to_contain_text("Row 271")
    page.keyboard.type("/ship")
    press(page, "Enter", "shipping")
    other.keyboard.type("/bill")
    press(other, "Enter", "Another tab")
    marks[271] = "shipping"
    assert on_disk() == marks

    server.process.kill()
    server.process.wait()
    press(other, "2", "has stopped")
    page = tab(start(port=server.port))
    assert shown(page) not in marks
    expect(page.locator("#counts")).to_contain_text("such 1 gift1")
    marks |= mark(page)
    assert on_disk() == marks

    page.keyboard.type("msuch 1 gift")
    expect(page.locator("#found button")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#about")).to_contain_text("now such 1 gift")
    page.keyboard.type("/returns")
    press(page, "Enter", "returns")
    assert on_disk() == marks | {undone: "returns"}

    page.click("#save")
    expect(page.locator("#saved")).to_contain_text(
        "dragpush predict labelled.dragpush", timeout=90_000
    )
    assert dragpush.load("labelled.dragpush").labels == [*QUEUES, "none of these"]


def test_several_labels_in_a_narrow_window(start, tab):
    page = tab(start("--multilabel"), width=340)
    row, labels = shown(page), page.locator("#choices bdi").all_inner_texts()
    page.keyboard.type("132")
    page.keyboard.press("3")
    press(page, "Enter", f"Row {row}")
    assert json.loads(on_disk()[row]) == sorted(labels[:2])

    for query, text in (("xss", MARKUP), ("الطرد", ARABIC)):
        page.click("#to-search")
        page.fill("#query", query)
        page.locator("#found button", has_text=text).click()
        expect(page.locator("#text")).to_contain_text(text)
        assert page.locator("main img, main b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
    box = page.locator("#text").bounding_box()
    assert right_end(page.locator("#text")) == pytest.approx(box["x"] + box["width"], abs=2)

    page.emulate_media(media="print")
    assert (hidden_in(page), page.locator("#actions").is_visible()) == ([], False)


def test_only_its_own_page_may_write_and_only_one_process(start, run):
    server = start()

    def status(route, **headers):
        with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
            body, kind = '{"row": 0, "label": "billing"}', {"Content-Type": "application/json"}
            connection.request("POST", route, body, kind | headers)
            return connection.getresponse().status

    assert [status(route, Origin="http://example.test") for route in ("/mark", "/undo")] == [
        403
    ] * 2
    assert (status("/mark", Origin="null"), status("/mark", Host="example.test")) == (403, 400)
    assert not Path("labelled.csv").exists()
    assert (status("/mark"), on_disk()) == (200, {1: "billing"})
    assert "Another dragpush" in run("label", "tickets.csv", "--port", 0).error
