"""The pages of `dragpush serve`, in Chromium."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

import dragpush
from tests.browser import BLUE, hidden_in, shade_of
from tests.server.served import serving

MARKUP = '<img src=x onerror="document.title=1">'
CUES = {"gratitude": "thanks", "anger": "angry", "sadness": "sad", MARKUP: "markup"}
FILLER = ["but", "so", "and", "about", "this", "today", "again", "really"]


@pytest.fixture(scope="module")
def feelings():
    """Each label has one word, and is given a little less often than that occurs."""
    random, texts, labels = np.random.default_rng(0), [], []
    for _ in range(600):
        felt = [label for label in CUES if random.random() < 0.25]
        words = [*map(CUES.get, felt), *random.choice(FILLER, 4)]
        texts.append(" ".join(random.permutation(words)))
        labels.append([each for each in felt if each != "anger" or random.random() < 0.8])
    return dragpush.train(texts, labels)


@pytest.fixture(scope="module")
def server(feelings, tmp_path_factory):
    with serving(feelings, tmp_path_factory.mktemp("served") / "feelings.dragpush") as server:
        yield server


@pytest.fixture
def page(open_page, server):
    return open_page(server.address)


def cards_for(page, text):
    page.fill("#text", text)
    expect(page.locator("#answer article").first).to_be_visible()
    return page.locator("#answer article").all()


def test_each_label_has_its_own_percentage_and_words(page, feelings):
    text = "Thanks, but so angry about this"
    cards, top = cards_for(page, text), feelings.top(text, 2)
    assert [label for label, _ in top] == ["gratitude", "anger"]
    headings = [card.locator("h2").inner_text() for card in cards]
    assert headings == [f"{label} {min(share, 0.99):.0%}" for label, share in top]
    assert headings[0][-3:] != headings[1][-3:]
    for card, word in zip(cards, ("Thanks", "angry"), strict=True):
        marks = card.locator(".quote mark").all()
        deepest = max(marks, key=lambda mark: shade_of(mark)[1])
        assert (deepest.inner_text(), shade_of(deepest)[0]) == (word, BLUE)
        assert card.locator(".words bdi").first.inner_text() == word


def test_a_repeated_deciding_word_is_shaded_deepest(page):
    card = cards_for(page, "sad " * 30 + "today thanks")[0]
    assert card.locator("h2 bdi").inner_text() == "sadness"
    shades = [(shade_of(mark)[1], mark.inner_text()) for mark in card.locator(".quote mark").all()]
    assert "sad" in max(shades)[1]
    assert min(s for s, word in shades if "sad" in word) > max(
        (s for s, word in shades if "sad" not in word), default=0
    )


def test_no_label_has_a_reason(page):
    (card,) = cards_for(page, "где")
    assert card.inner_text().split("\n\n") == [
        "No label",
        "The text has no word that the model knows.",
    ]
    (card,) = cards_for(page, "so really about this")
    assert "None of the labels is likely enough" in card.inner_text()
    expect(page.locator("#answer")).to_contain_text("The nearest: ")


def test_an_old_answer_goes_at_once_and_a_late_failure_is_ignored(page):
    cards_for(page, "thanks")
    held = []
    page.route("**/try", lambda route: held.append(route), times=1)
    with page.expect_request("**/try"):
        page.fill("#text", "angry")
    assert page.inner_text("#answer") == ""

    cards_for(page, "sad")
    with page.expect_event("requestfailed"):
        held[0].abort()
    page.evaluate("new Promise(done => setTimeout(done, 100))")
    assert page.locator("#answer h2 bdi").all_inner_texts() == ["sadness"]

    page.route("**/try", lambda route: route.abort())
    page.fill("#text", "angry")
    expect(page.locator("#answer")).to_contain_text("The server does not answer")


def test_back_brings_the_answer_back(page):
    cards_for(page, "so sad")
    page.click("text=API docs")
    expect(page.locator(".opblock").first).to_be_visible()
    page.go_back()
    expect(page.locator("#answer h2 bdi")).to_have_text("sadness")


@pytest.mark.parametrize("width", [340, 1400])
def test_it_names_the_model_and_its_labels_as_text_and_fits(open_page, server, width):
    page = open_page(server.address, width)
    expect(page.locator("h1")).to_have_text("feelings.dragpush")
    assert sorted(page.locator("#labels li").all_inner_texts()) == sorted(CUES)
    text = f"markup {MARKUP} {'x' * 300} " + "markup today " * 200
    assert cards_for(page, text)[0].locator(".quote").text_content() == text
    assert (page.locator("img").count(), page.title()) == (0, "feelings.dragpush · dragpush")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert hidden_in(page)
    page.emulate_media(media="print")
    assert hidden_in(page) == []


@pytest.mark.parametrize("route", ["predict", "explain"])
def test_the_docs_need_no_network_and_their_request_works(open_page, server, route):
    page = open_page(f"{server.address}/docs")
    block = page.locator(".opblock", has_text=f"/{route}").first
    block.locator("button.opblock-summary-control").click()
    expect(block).to_contain_text("In the order of the texts.")
    assert block.locator("tbody .response-col_status").all_inner_texts() == ["200", "413", "422"]
    block.get_by_role("button", name="Try it out").click()
    block.get_by_role("button", name="Execute").click()
    expect(block.locator(".live-responses-table tbody .response-col_status")).to_have_text("200")


def test_every_field_is_described(server):
    fields = []

    def collect(node):
        fields.extend(node.get("properties", {}).items())
        return node

    json.loads(json.dumps(server("/openapi.json")[1]), object_hook=collect)
    assert {"texts", "precision", "spans", "checksum", "usual", "detail"} <= dict(fields).keys()
    assert [name for name, field in fields if not field.get("description")] == []
