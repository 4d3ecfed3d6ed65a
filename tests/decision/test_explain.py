import json
import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dragpush
from dragpush.decision.explanation import Contribution, Explanation
from dragpush.learners import LEARNERS
from tests.terminal import on_terminal
from tests.test_multilabel import TOPICS, TRAINING

FRAGMENTS = st.sampled_from(
    [
        "Charged",
        " twice",
        "refunds",
        "my order",
        "é",
        "e\u0301",
        "İ",
        "½",
        "中文",
        "กขคง",
        "👍",
        "$5",
        "\u00ad",
        " ",
        "\n",
    ]
)


@pytest.fixture(
    scope="module", params=[{}, {"features": "paper"}, {"language": "english"}], ids=str
)
def any_model(request, tickets):
    texts = [*tickets.texts, *["中文 กขคง é 1 👍"] * 2]
    return dragpush.train(texts, [*tickets.labels, "product", "product"], **request.param)


@given(st.lists(FRAGMENTS | st.characters(), max_size=12).map("".join))
def test_contributions_and_bias_add_up_to_the_score(any_model, text):
    explanation = any_model.explain(text, "billing")
    total = math.fsum([explanation.bias, *(each.value for each in explanation.contributions)])
    assert [total, explanation.score] == pytest.approx([any_model.scores(text)[1]] * 2, abs=1e-5)
    assert "".join(stretch for stretch, _ in explanation.highlights()) == text
    assert all(text[slice(*each.spans[0])] == each.text for each in explanation.contributions)


def test_a_words_contribution_is_its_part_of_the_cosine():
    """All words have one idf. The centroid has four, at 1/2 each; the text three, at 1/√3."""
    texts = ["red pink rose plum", "green"]
    model = dragpush.train(texts, ["warm", "cool"], method="centroid", features="paper")
    explanation, part = model.explain("red green plum", "warm"), 1 / (2 * math.sqrt(3))
    found = {each.text: each.value for each in explanation.contributions}
    assert found == pytest.approx({"red": part, "plum": part, "green": 0}, abs=1e-3)
    assert (explanation.score, explanation.bias) == pytest.approx((2 * part, 0), abs=1e-3)


@pytest.mark.parametrize("method", LEARNERS)
def test_words_appear_as_the_user_spelled_them_with_their_pieces(tickets, method):
    explanation = dragpush.train(*tickets, method=method).explain("My PASSWORDD, my PassWordd!")
    assert (explanation.label, explanation.contributions[0].text) == ("account", "PASSWORDD")
    assert explanation.contributions[0].spans == [(3, 12), (17, 26)]


def test_phrases_and_other_scripts_are_readable():
    model = dragpush.train(["मेरा पैसा वापस", "请退款 not good"] * 2, ["hindi", "other"] * 2)
    found = {each.text for each in model.explain("पैसा 退款 Not  good", "other").contributions}
    assert found == {"पैसा", "退", "款", "退款", "款 Not", "Not", "Not  good", "good"}


def test_nothing_to_explain(model):
    assert (model.explain("где").label, model.explain("").contributions) == (None, [])


def test_strongest_terms_are_each_labels_own_words():
    strongest = dragpush.train(*TRAINING).strongest_terms(4)
    stems = {label: [term[:3] for term in terms] for label, terms in strongest.items()}
    assert stems == {topic: [topic] * 4 for topic in TOPICS}


def test_the_command(trained, model):
    command = ["explain", "tickets.dragpush", "--say", "I was CHARGED twice\x07"]
    assert trained(*command).out.splitlines()[1].startswith("for: CHARGED +")
    assert json.loads(trained(*command, "--json").out)["score"] == model.explain(command[-1]).score
    shown = on_terminal(*command)
    assert (bool(re.search(r"\x1b\[1;4[;\d]*mCHARGED", shown)), "\x07" in shown) == (True, False)
    assert "password" in trained("info", "tickets.dragpush").out


def test_highlights_show_a_whole_contribution_at_each_of_its_places():
    word, pair = Contribution("ab", 2.0, [(0, 2), (6, 8)]), Contribution("cd ab", -0.4, [(3, 8)])
    stretches = Explanation("ab cd ab!", "x", 1.0, 1.5, 0.0, [word, pair]).highlights()
    assert stretches == [("ab", 1.0), (" ", 0.0), ("cd ", -0.2), ("ab", 0.8), ("!", 0.0)]


def test_a_character_that_folds_to_a_repeated_token_stands_once():
    model = dragpush.train(["wait...", "go now"], ["slow", "quick"])
    found = {each.text: each.spans for each in model.explain("wait… …").contributions}
    assert found["…"] == [(4, 5), (6, 7)]


def test_a_phrase_keeps_spans_that_start_together():
    model = dragpush.train(["wait...", "go now"] * 2, ["slow", "quick"] * 2)
    spans = [each.spans for each in model.explain("wait……").contributions]
    assert [(4, 5), (4, 6), (5, 6)] in spans


def test_strongest_terms_have_phrases_but_no_pieces_punctuation_or_edges():
    model = dragpush.train(["Running late!", "early"] * 2, ["late", "early"] * 2)
    assert sorted(model.strongest_terms(10**12)["late"]) == ["late", "running", "running late"]
