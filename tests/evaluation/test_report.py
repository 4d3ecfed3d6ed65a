"""The page of `evaluate --report`, in Chromium."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import dragpush
from tests.browser import BLUE, ORANGE, hidden_in, shade_of
from tests.support import from_columns
from tests.tables.test_exports import lines

MARKUP = '<img src=x onerror="alert(1)"></blockquote>'
LONG_NAMES = [f"balance_not_updated_after_cheque_or_cash_deposit_{n}" for n in range(76)] + [MARKUP]
TOPICS = [f"topic{chr(97 + n // 9)}{chr(97 + n % 9)} {MARKUP} {'x' * 300}" for n in range(77)]


def save(texts, labels, name="m"):
    from_columns(model := dragpush.train(texts, labels), "text", "label").save(name)
    return model


def write(texts, labels, name="test.jsonl"):
    rows = ({"text": text, "label": label} for text, label in zip(texts, labels, strict=True))
    Path(name).write_text(lines(rows), "utf-8")


@pytest.fixture
def report(run, open_page):
    def report(*arguments, width=1200):
        outcome = run("evaluate", *(arguments or ["m", "test.jsonl"]), "--report", "report.html")
        assert outcome.status == 0, outcome.err
        return open_page(Path("report.html").absolute().as_uri(), width)

    return report


def rows_of(page, table):
    return [row.split("\t") for row in page.locator(f"#{table} tbody tr").all_inner_texts()]


@pytest.mark.parametrize("width", [360, 1400])
def test_77_long_names_are_whole_on_screen_and_on_paper(report, width):
    save(TOPICS, LONG_NAMES)
    write(TOPICS * 2, LONG_NAMES + LONG_NAMES[1:] + LONG_NAMES[:1])
    page = report(width=width)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("img, script, link").count() == 0
    assert MARKUP in page.locator("blockquote").first.text_content()
    cells = page.locator("#matrix td").all_text_contents()
    assert (len(cells), sum(int(cell or 0) for cell in cells)) == (77 * 77, 154)
    for part in ("#labels tbody th", "#matrix tbody th", "#matrix thead th:has(bdi)"):
        assert sorted(page.locator(part).all_text_contents()) == sorted(LONG_NAMES)
    assert len(hidden_in(page)) == 3  # the long tables scroll, and no name is cut

    page.emulate_media(media="print")
    page.set_viewport_size({"width": 980, "height": 700})  # Letter paper, across, less its margins
    assert hidden_in(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 980
    # Without this, browsers leave backgrounds off the paper.
    keeps_colour = "e => getComputedStyle(e).printColorAdjust"
    for part in ("blockquote mark", "#matrix .wrong"):
        assert page.locator(part).first.evaluate(keeps_colour) == "exact"


def test_it_tells_which_confidence_gives_a_share_right(report, trained, new_tickets):
    page = report("tickets.dragpush", "test.csv", "--min-confidence", "0.9")
    best = dragpush.load("tickets.dragpush").top(new_tickets.texts, 1)
    sureness = np.array([share for ((_, share),) in best])
    right = np.array([label for ((label, _),) in best]) == new_tickets.labels
    targets = {row[0]: row[1:] for row in rows_of(page, "targets")}
    level, shown_sorted, shown_right = targets["98%"]
    passes = sureness >= float(level)
    assert (shown_sorted, shown_right) == (f"{passes.mean():.1%}", f"{right[passes].mean():.1%}")
    assert right[passes].mean() >= 0.98 > right[sureness >= sureness[~passes].max()].mean()

    terminal = trained("evaluate", "tickets.dragpush", "test.csv").out
    assert rows_of(page, "coverage") == list(
        map(list, re.findall(r"^(0\.\d+) +(\S+%) +(\S+%)$", terminal, re.MULTILINE))
    )
    assert rows_of(page, "accepted")[0][:4] == [
        "(all)",
        "0.9",
        "60",
        f"{np.mean(sureness >= 0.9):.1%}",
    ]


def test_it_explains_its_figures_and_shares_its_colours_with_the_other_pages(report, trained):
    page = report("tickets.dragpush", "test.csv")
    assert page.inner_text("h1") == "tickets.dragpush on test.csv"
    assert "few labels are missed" in page.inner_text("dl > div:has(dt:text-is('Micro-F1'))")
    assert "right 9 times in 10" in page.inner_text("dl > div:has(dt:text('Calibration'))")

    write(["charged twice for the parcel"], ["shipping"])
    page = report("tickets.dragpush", "test.jsonl", "--text", "text", "--label", "label")
    shades = {
        each.inner_text(): shade_of(each)[0] for each in page.locator("blockquote mark").all()
    }
    assert (shades["charged"], shades["parcel"]) == (
        BLUE,
        ORANGE,
    )  # for the label given, and against


def test_rows_have_their_files_and_texts_without_a_label_show(report):
    save(["red", "blue"], ["warm", "cool"])
    save(["red", "blue sea"], ["cool", "warm"], "old")
    Path("private").mkdir()
    write(["red", "red", "blue"], ["warm", None, "cool"], "private/a.jsonl")
    write(["где", "blue"], ["cool", "warm"], "private/b.jsonl")
    page = report("m", "private/a.jsonl", "private/b.jsonl", "--against", "old")
    assert "private" not in page.content()
    assert page.locator("#mistakes article .quiet").all_inner_texts() == ["b.jsonl, row 2"]
    assert page.inner_text("#unanswered article").split("\n\n") == [
        "b.jsonl, row 1",
        "True: cool. The text has no word that the model knows.",
        "где",
    ]
    assert sorted(rows_of(page, "confusions")) == [
        ["cool", "(no label)", "1"],
        ["warm", "cool", "1"],
    ]
    assert sum(int(cell or 0) for cell in page.locator("#matrix td").all_text_contents()) == 4
    assert "for want of a true label: 1 more" in page.inner_text("dl")

    against = page.inner_text("#against")
    assert "Accuracy went from 25.0% to 50.0%" in against
    assert "Now right: 2 a.jsonl, row 1, 3\n\nNow wrong: 1 b.jsonl, row 2" in against


def test_a_folder_of_documents_names_each_file(report):
    save(["red", "blue"], ["warm", "cool"])
    for name, text in {"cool/a": "blue", "warm/b": "red", "warm/c": "blue"}.items():
        Path("docs", name).parent.mkdir(parents=True, exist_ok=True)
        Path("docs", f"{name}.txt").write_text(text)
    assert report("m", "docs").inner_text("#mistakes article .quiet") == "warm/c.txt, row 1"


def test_with_several_labels_a_right_one_is_not_said_to_be_missed(report):
    cues = {"thanks": ["gratitude"], "great": ["admiration"], "the": []}
    model = save([*cues] * 9, [*cues.values()] * 9)
    assert sorted(model.predict("thanks great")) == ["admiration", "gratitude"]
    write(["thanks great", "the"], [["gratitude"], ["admiration"]])
    page = report()
    assert re.search(
        r"True: gratitude\. Wrongly given: admiration, at .*%\. Also given: gratitude\.",
        page.inner_text("#mistakes article"),
    )
    assert rows_of(page, "confusions") == [["admiration", "(no label)", "1"]]
    assert "No label was likely enough" in page.inner_text("#unanswered")


def test_arabic_names_keep_their_sides_and_chinese_ones_stand_upright(report):
    true, given = "الشحن", "الفواتير"
    save(["parcel", "bill", "news"], [true, given, "娱乐新闻"])
    write(["bill", "news"], [true, "娱乐新闻"])
    page = report()
    for part in ("#confusions", "#mistakes article"):
        first, second = (
            page.locator(f"{part} bdi", has_text=n).bounding_box() for n in (true, given)
        )
        assert first["x"] < second["x"]
    assert page.locator("#confusions th").all_inner_texts()[:2] == ["true label", "given instead"]

    tops = page.locator("#matrix thead bdi", has_text="娱乐").evaluate("""e => [0, 3].map(place => {
        const range = document.createRange();
        range.setStart(e.firstChild, place);
        range.setEnd(e.firstChild, place + 1);
        return range.getBoundingClientRect().top;
    })""")
    assert tops[0] < tops[1]


def test_drift_shows_in_the_page_and_in_json(report, trained):
    Path("far.csv").write_text("subject,message,queue\n" + "где,мой заказ,billing\n" * 30, "utf-8")
    assert "100% of these texts" in report("tickets.dragpush", "far.csv").inner_text("#drift")
    assert report("tickets.dragpush", "test.csv").locator("#drift").count() == 0
    drift = json.loads(trained("evaluate", "tickets.dragpush", "far.csv", "--json").out)["drift"]
    assert (drift["detected"], drift["texts"]) == (True, 30)


def test_the_page_is_not_written_over_data(trained):
    command = ["evaluate", "tickets.dragpush", "test.csv", "--report", "test.csv"]
    assert "a name for data" in trained(*command).error
