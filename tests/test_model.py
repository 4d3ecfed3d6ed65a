import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn import metrics

import dragpush


def test_predict_picks_the_label_with_the_best_score(model, new_tickets):
    scores = model.scores(new_tickets.texts)
    assert model.labels == ["account", "billing", "product", "returns", "shipping", "technical"]
    assert model.predict(new_tickets.texts) == [model.labels[k] for k in scores.argmax(axis=1)]


def test_one_string_is_one_document(model):
    assert model.predict("I was charged twice") == "billing"
    assert_array_equal(model.scores("charged twice"), model.scores(["charged twice"])[0])


def test_no_texts_get_no_answers(model):
    assert model.predict([]) == []
    assert model.scores([]).shape == (0, 6)


@pytest.mark.parametrize("text", ["", " \n", "?!", "$", "где заказ?"])
def test_a_text_with_no_known_word_gets_no_label(model, text):
    assert model.predict(text) is None


def test_symbols_and_emoji_tell_texts_apart():
    texts = ["I use C", "I use C++", "I use C#", "👍", "👎", "really?", "really!"]
    assert dragpush.train(texts, texts).predict(texts) == texts


def test_large_inputs_keep_their_order_on_any_number_of_threads(model, tickets):
    expected = np.tile(model.scores(tickets.texts), (40, 1))
    for threads in (1, 8):
        assert_array_equal(model.scores(tickets.texts * 40, threads=threads), expected)


def test_threads_can_share_a_model(model, tickets):
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(model.predict, tickets.texts * 5)) == model.predict(tickets.texts) * 5


def test_a_model_pickles(model, tickets):
    copy = pickle.loads(pickle.dumps(model))
    assert_array_equal(copy.scores(tickets.texts), model.scores(tickets.texts))


def test_evaluate_agrees_with_scikit_learn(model, new_tickets):
    texts, truth = [*new_tickets.texts, "", "my card"], [*new_tickets.labels, "billing", "legal"]
    predicted = [label or "none" for label in model.predict(texts)]
    names = [*model.labels, "legal"]
    scored = {"labels": names, "zero_division": 0}
    result = model.evaluate(texts, truth)
    assert (result.documents, result.unanswered) == (62, 1)
    assert result.accuracy == pytest.approx(metrics.accuracy_score(truth, predicted))
    for average, found in (("micro", result.micro_f1), ("macro", result.macro_f1)):
        assert found == pytest.approx(metrics.f1_score(truth, predicted, average=average, **scored))
    expected = np.transpose(metrics.precision_recall_fscore_support(truth, predicted, **scored))
    found = [list(result.as_dict()["labels"][name].values()) for name in names]
    np.testing.assert_allclose(found, expected)


def test_evaluate_matches_labels_across_types_and_case():
    model = dragpush.train(["red", "green", "blue"], ["1", "2", "Other"])
    assert model.evaluate(["red", "green", "blue"], [1, 2.0, "other "]).accuracy == 1


@given(st.lists(st.text(max_size=200) | st.binary(max_size=50), max_size=5))
def test_any_text_gets_sound_probabilities(model, texts):
    table = model.predict_proba(texts)
    assert ((table >= 0) & (table <= 1)).all()
    np.testing.assert_allclose(table.sum(axis=1), 1)


def test_a_final_line_break_changes_nothing(model):
    assert_array_equal(*model.predict_proba(["charged twice", "charged twice\r\n"]))


@pytest.mark.parametrize(
    ("texts", "new"),
    [
        (["मेरा पैसा वापस करो", "मेरा पार्सल कहाँ है"], ["पैसा वापस", "पार्सल नहीं आया"]),
        (["నా డబ్బు తిరిగి ఇవ్వండి", "నా పార్శిల్ ఎక్కడ ఉంది"], ["డబ్బు కావాలి", "పార్శిల్ రాలేదు"]),
        (["请给我退款", "我的包裹在哪里"], ["退款还没到", "包裹丢了"]),
        (["ขอเงินคืนหน่อย", "พัสดุอยู่ที่ไหน"], ["อยากได้เงินคืน", "พัสดุยังไม่มา"]),
    ],
    ids=["Hindi", "Telugu", "Chinese", "Thai"],
)
def test_other_scripts_need_no_segmenter(texts, new):
    assert dragpush.train(texts, ["refund", "parcel"]).predict(new) == ["refund", "parcel"]


def test_a_table_that_would_not_fit_is_refused_before_it_is_made():
    texts = [" ".join(f"{row}x{n}" for n in range(9)) for row in range(30_000)]
    texts = [text.translate(str.maketrans("0123456789", "abcdefghij")) for text in texts]
    with pytest.raises(dragpush.DragpushError, match=r"GiB of weights.*max_features"):
        dragpush.train(texts, [row // 3 for row in range(30_000)], features="words", method="lmdp")


@pytest.mark.parametrize(
    ("known", "given"),
    [
        (["0", "1"], ["0.0", "1.0"]),
        ([False, True], ["0", "1"]),
        (["+ve", "-ve"], ["'+ve", "'-ve"]),
        (["1", "1.0"], ["1", "1.0"]),
    ],
)
def test_labels_that_another_program_respelled_still_match(known, given):
    model = dragpush.train(["red", "green"], known)
    assert model.evaluate(["red", "green"], given).accuracy == 1
    assert model.update(["red", "green"], given).labels == known


def test_a_word_processors_quotes_and_dashes_are_the_typed_ones(model):
    assert_array_equal(*model.scores(["I can’t “log in” – why", 'I can\'t "log in" - why']))


@pytest.mark.parametrize("multilabel", [False, True])
def test_a_short_list_gets_the_answers_of_a_long_one(tickets, multilabel):
    labels = [[label, "all"] for label in tickets.labels] if multilabel else tickets.labels
    model = dragpush.train(tickets.texts, labels)
    few = ["", tickets.texts[0], "é 中 \ud83d refund", "?!", "", tickets.texts[1]]
    for call in (model.predict, model.top, partial(model.predict, min_confidence=0.7)):
        assert call(few) == call(few * 100)[: len(few)] == [call(text) for text in few]
    for call in (model.scores, model.predict_proba):
        np.testing.assert_array_equal(call(few), call(few * 100)[: len(few)], strict=True)
        np.testing.assert_array_equal(call(few[1:2])[0], call(few[1]), strict=True)


def test_top_orders_every_label_as_a_stable_sort_does(model, tickets):
    texts = tickets.texts[:20]
    order = np.argsort(-model.scores(texts), kind="stable")
    found = [[label for label, _ in pairs] for pairs in model.top(texts, k=10**9)]
    assert found == np.array(model.labels)[order].tolist()
