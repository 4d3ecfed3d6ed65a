"""What a model file gives away, and what it does not depend on."""

import pickle

import numpy as np
import pytest
import safetensors.numpy
import Stemmer
import zstandard
from numpy.testing import assert_array_equal

import dragpush
from dragpush.model import contents_of
from tests.support import saved

TICKET = "I am Zebulon Quillfeather, card 4111222233334444, password hunter7xq9, PIN ٧٣٩١٥"
REPLY = "Thank you for writing. We have reset everything, so please try once more later today."
PARTS = ["4111", "1222", "3444", "hunter", "r7xq", "7xq9", "0xq0", "٧٣٩"]


def lists_in(model, folder):
    arrays = safetensors.numpy.load(saved(model, folder))
    arrays = {name.partition(".")[2]: data for name, data in arrays.items()}
    names = "words", "pieces", "dropped", "unstemmed", "stems"
    return {name: zstandard.decompress(arrays[name].tobytes()).decode().split() for name in names}


@pytest.mark.parametrize(
    "options", [{}, {"features": "paper"}, {"max_features": 7000}, {"memory": "100kB"}], ids=str
)
@pytest.mark.parametrize("way", ["train", "update"])
@pytest.mark.parametrize(
    "copies",
    [[TICKET], [TICKET, f"Re: {TICKET}"], [TICKET, f"{REPLY} > {TICKET}"]],
    ids=["once", "copied", "quoted"],
)
def test_a_one_off_code_is_not_in_the_file(tickets, way, copies, options, tmp_path):
    texts = [*copies, "error E4077 at the till", "my app shows E4077 and stops"]
    labels = ["account"] * len(texts)
    if way == "train":
        model = dragpush.train(tickets.texts + texts, tickets.labels + labels, **options)
    else:
        model = dragpush.train(*tickets, **options).update(texts, labels)
    stored = " ".join(term for terms in lists_in(model, tmp_path).values() for term in terms)
    assert [part for part in PARTS if part in stored] == []
    assert "e4077" in stored  # two different texts have it


def test_the_shape_of_numbers_is_still_learned(tickets):
    phones = [f"call 09{n:09}" for n in np.random.default_rng(0).integers(10**9, size=30)]
    model = dragpush.train(tickets.texts + phones, tickets.labels + ["spam"] * 30)
    assert model.predict("09876501234") == "spam"


def test_the_stored_order_is_the_same_for_any_order_of_the_text(tickets, tmp_path):
    def stored(texts, labels):
        model = dragpush.train(texts, labels, features="words", holdout=0)
        return lists_in(pickle.loads(pickle.dumps(model)), tmp_path)["words"]

    backwards = [" ".join(text.split()[::-1]) for text in tickets.texts[::-1]]
    assert stored(*tickets) == stored(backwards, tickets.labels[::-1])


def test_a_pickle_has_no_words_side_by_side(tickets):
    model = dragpush.train([*tickets.texts, TICKET], [*tickets.labels, "account"])
    words = contents_of(pickle.loads(pickle.dumps(model))).featurizer.terms.words.split()
    assert words.index(b"quillfeather") != words.index(b"zebulon") + 1


class Blunt:
    def __init__(self, *_):
        pass

    def stemWords(self, words):
        return [word[:3] for word in words]


@pytest.mark.parametrize(
    "options", [{"features": "paper"}, {"language": "english", "memory": "100kB"}], ids=str
)
def test_another_stemmer_changes_no_answer(tickets, new_tickets, options, tmp_path, monkeypatch):
    model = dragpush.train(*tickets, **options)
    model.save(tmp_path / "m")
    before = model.scores(new_tickets.texts)
    monkeypatch.setattr(Stemmer, "Stemmer", Blunt)
    loaded = dragpush.load(tmp_path / "m")
    assert_array_equal(loaded.scores(new_tickets.texts), before)
    assert loaded.update(["charged twice"], ["billing"]).predict("charged") == "billing"


def test_a_new_form_of_a_word_finds_its_stem():
    model = dragpush.train(["charged", "deliveries", "ponies"], list("abc"), features="paper")
    assert model.predict(["charging", "deliveries", "chap"]) == ["a", "b", None]
    assert model.update(["running"], ["d"]).predict(["running", "runs"]) == ["d", "d"]
