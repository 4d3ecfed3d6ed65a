"""Models with the real encoder."""

import json
import math
import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dragpush
from dragpush import DragpushError
from dragpush.encoders.encoder import Encoder
from dragpush.model import predictor_of
from dragpush.sklearn import TextClassifier
from tests.encoders.toy import toy_folder
from tests.storage.test_model_file import forged, load_bytes
from tests.support import saved

KINDS = {
    "animal": "dog cat horse cow sheep tiger lion wolf rabbit goat zebra monkey deer fox bear",
    "fruit": "apple pear plum cherry grape melon peach mango lemon banana fig lime apricot kiwi",
    "vehicle": "car bus truck train tram van bicycle scooter taxi tractor ferry jeep lorry wagon",
}
# No two texts share a word, so words alone can learn nothing.
NOUNS = [word for words in KINDS.values() for word in words.split()]
LABELS = [kind for kind, words in KINDS.items() for _ in words.split()]
UNSEEN = {"giraffe": "animal", "papaya": "fruit", "motorbike": "vehicle"}
ODD = ["", None, "???", "12345", "\ud83d", "qwrt zxcv", "charged " * 5000, "Où est le colis ?"]


@pytest.fixture(scope="module")
def nouns():
    return dragpush.train(NOUNS, LABELS, encoder="english")


@pytest.fixture(scope="module")
def joint(tickets):
    return dragpush.train(*tickets, encoder="english")


@pytest.fixture
def encoded(monkeypatch):
    """The texts that the encoder has run on."""
    seen, run = [], Encoder._run
    monkeypatch.setattr(Encoder, "_run", lambda self, data: seen.append(data) or run(self, data))
    return seen


def test_it_knows_words_that_it_was_never_taught(nouns):
    assert nouns.predict(list(UNSEEN), min_confidence=0.6) == list(UNSEEN.values())
    assert nouns.estimate.value > 0.85
    assert nouns.info()["encoder"]["words_estimate"]["value"] < 0.6
    assert nouns.predict(["", None, "???", "12345"]) == [None] * 4


def test_too_few_texts_for_a_hold_out_still_get_the_encoder():
    model = dragpush.train(["dog", "apple", "bus"], list(KINDS), encoder="english")
    assert model.predict(["puppy", "pear", "truck"]) == list(KINDS)


def test_only_doubtful_texts_are_encoded(joint, model, new_tickets, encoded):
    assert joint.evaluate(*new_tickets).accuracy >= model.evaluate(*new_tickets).accuracy
    assert len(encoded) / 60 == pytest.approx(joint.info()["encoder"]["share"], abs=0.25)
    encoded.clear()
    sure = new_tickets.texts[model.predict_proba(new_tickets.texts).max(axis=1).argmax()]
    assert (joint.top(sure), encoded) == (model.top(sure), [])


def test_a_request_for_runners_up_is_encoded_once(joint, new_tickets, encoded):
    expected, once = joint.top(new_tickets.texts, 2), len(encoded)
    answers, top = predictor_of(joint).answers_and_top(new_tickets.texts, 2)
    assert (top, len(encoded)) == (expected, 2 * once)
    assert answers.confidence.tolist() == [pairs[0][1] for pairs in expected]


def test_an_encoder_that_does_not_help_is_left_out(tickets, model, tmp_path, caplog):
    useless = dragpush.train(*tickets, encoder=toy_folder(tmp_path))
    assert "does not clearly help" in caplog.text
    assert saved(useless, tmp_path) == saved(model, tmp_path)


def test_a_repeated_small_word_does_not_gather_the_meaning(joint):
    explanation = joint.explain("a man in a van left a crate at a gate by a shed")
    assert explanation.contributions[0].text in ("van", "crate", "gate", "left")


def test_an_answer_depends_on_neither_batch_nor_threads(joint, new_tickets):
    texts = [*new_tickets.texts, *ODD]
    alone = [joint.predict_proba(text or "", threads=1) for text in texts]
    assert_array_equal(joint.predict_proba(iter(texts), threads=4), alone)
    assert_allclose(np.sum(alone, axis=1), 1)
    assert joint.predict(texts) == [joint.predict(text or "") for text in texts]


def test_threads_do_not_change_the_model(nouns, tmp_path):
    alone = dragpush.train(NOUNS, LABELS, encoder="english", threads=1)
    assert saved(alone, tmp_path) == saved(nouns, tmp_path)


def test_another_subject_gets_little_confidence(joint):
    texts = ["Jupiter has many moons", "The senate passed the bill", "asdf qwer zxcv"]
    assert joint.predict(texts, min_confidence=0.8) == [None] * 3


def test_explanations_add_up_to_the_score(joint, new_tickets):
    for text in [*new_tickets.texts[:15], *filter(None, ODD)]:
        for place, label in list(enumerate(joint.labels))[:2]:
            explanation = joint.explain(text, label)
            total = math.fsum([explanation.bias, *(c.value for c in explanation.contributions)])
            assert total == pytest.approx(joint.scores(text)[place], abs=1e-4)


def test_meaning_is_credited_to_the_word_that_has_it(nouns):
    text = "Yesterday at noon, é, we saw some Giraffes there"
    first = nouns.explain(text, "animal").contributions[0]
    assert (first.text, first.spans) == ("Giraffes", [(34, 42)])


def test_a_text_of_stop_words_is_explained():
    model = dragpush.train(NOUNS, LABELS, encoder="english", language="english")
    assert model.explain("the", "animal").score == pytest.approx(model.scores("the")[0], abs=1e-4)


def test_corrections_hold_and_new_labels_spread(nouns):
    tools = ["hammer", "wrench", "screwdriver", "saw", "drill", "chisel", "pliers", "spanner"]
    model = nouns.update([*tools, "giraffe"], [*["tool"] * 8, "vehicle"])
    assert model.predict([*tools, "giraffe"]) == [*["tool"] * 8, "vehicle"]
    assert model.predict(["mallet", "papaya", "leopard"]) == ["tool", "fruit", "animal"]
    assert pickle.loads(pickle.dumps(model)).top("mallet") == model.top("mallet")


def test_labels_merge(nouns):
    model = nouns.rename({"animal": "alive", "fruit": "alive"})
    assert model.predict(list(UNSEEN)) == ["alive", "alive", "vehicle"]


def test_several_labels():
    animals, fruit = KINDS["animal"].split(), KINDS["fruit"].split()
    pairs = [f"{a} and {b}" for a, b in zip(animals[:7], fruit[:7], strict=True)]
    texts = [*pairs, *animals[7:], *fruit[7:], *KINDS["vehicle"].split()]
    labels = [["animal", "fruit"]] * 7 + [["animal"]] * 8 + [["fruit"]] * 7 + [["vehicle"]] * 14
    model = dragpush.train(texts, labels, encoder="english")
    found = model.predict(["giraffe and papaya", "motorbike", ""])
    assert list(map(sorted, found)) == [["animal", "fruit"], ["vehicle"], []]


def test_training_from_disk(spills):
    model = dragpush.train(NOUNS, LABELS, encoder="english", memory="100kB")
    assert (spills, model.predict(list(UNSEEN))) == ([True], list(UNSEEN.values()))


def test_a_sparse_table(monkeypatch):
    monkeypatch.setattr("dragpush.execution.budget._SPARSE_LABELS", 2)
    model = pickle.loads(pickle.dumps(dragpush.train(NOUNS, LABELS, encoder="english")))
    assert model.update(["dog"], ["animal"]).predict(list(UNSEEN)) == list(UNSEEN.values())


def test_audit_finds_a_label_that_only_meaning_shows_to_be_wrong():
    doubt = dragpush.audit([*NOUNS, "giraffe"], [*LABELS, "vehicle"], encoder="english")[0]
    assert (doubt.row, doubt.suggested) == (len(NOUNS), "animal")


def test_scikit_learn():
    classifier = TextClassifier(encoder="english").fit(NOUNS, LABELS)
    assert classifier.predict(list(UNSEEN)).tolist() == list(UNSEEN.values())
    assert classifier.predict_proba(list(UNSEEN)).argmax(axis=1).tolist() == [0, 1, 2]
    assert not hasattr(classifier, "coef_")


@pytest.mark.parametrize("options", [{"method": "lmdp"}, {"max_size": "1MB"}])
def test_what_makes_no_sense_is_refused(options):
    with pytest.raises(DragpushError, match="Leave out"):
        dragpush.train(NOUNS, LABELS, encoder="english", **options)


def test_the_file_is_enough(joint, new_tickets, tmp_path):
    data = saved(joint, tmp_path)
    program = """
import dragpush, json, sys
sys.modules["huggingface_hub"] = None
print(json.dumps(dragpush.load(sys.argv[1]).predict_proba(json.load(sys.stdin)).tolist()))"""
    command = [sys.executable, "-c", program, tmp_path / "saved.dragpush"]
    out = subprocess.check_output(command, input=json.dumps(new_tickets.texts), text=True)
    assert_array_equal(json.loads(out), joint.predict_proba(new_tickets.texts))
    assert saved(load_bytes(data, tmp_path), tmp_path) == data


@pytest.mark.parametrize("name", ["mean", "moments", "counts", "bias", "graph", "tokenizer"])
def test_a_forged_file_is_refused(tmp_path, name):
    folder = toy_folder(tmp_path / "toy")
    model = dragpush.train(["red", "green"], ["r", "g"], encoder=folder)
    assert model.predict(["crimson", "lime"]) == ["r", "g"]
    assert str(tmp_path) not in str(model.info())

    def cut(_, arrays):
        arrays[f"joint.{name}"] = arrays[f"joint.{name}"][:-1]

    with pytest.raises(DragpushError, match=r"damaged|cannot run"):
        load_bytes(forged(saved(model, tmp_path), tmp_path, cut), tmp_path)


def test_the_commands(run, tmp_path):
    rows = [f"{text},{label}" for text, label in zip(NOUNS, LABELS, strict=True)]
    (tmp_path / "nouns.csv").write_text("\n".join(["text,label", *rows]))
    (tmp_path / "new.csv").write_text("\n".join(["text", *UNSEEN]))
    assert "Words alone give" in run("train", "nouns.csv", "--encoder", "english").out
    assert "giraffe,animal," in run("predict", "nouns.dragpush", "new.csv").out
    assert run("predict", "nouns.dragpush", "new.csv", "-o", "out/").status == 0
    assert "papaya,fruit," in (tmp_path / "out/new.csv").read_text("utf-8-sig")
    compared = run("compare", "nouns.csv", "--encoder", "english", "--folds", 2).out
    assert compared.index("exact + encoder") < compared.index("centroid")
