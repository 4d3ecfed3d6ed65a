from pathlib import Path

import numpy as np
import pytest

import dragpush
from tests.support import from_columns
from tests.tables.test_exports import lines

LABELS = ["art", "law", "sea", "war"]


def spelled(number):
    return "".join(chr(ord("a") + int(digit)) for digit in f"{number:03}")


def traffic(count, seed, shares=(0.4, 0.3, 0.2, 0.1), language="x"):
    """Words follow Zipf's law. Some go with the label, and most are filler of one `language`."""
    random = np.random.default_rng(seed)
    labels = random.choice(LABELS, count, p=shares).tolist()
    words = np.minimum(random.zipf(1.3, (count, 10)), 10**5)
    texts = [
        " ".join((label if n < 3 else language * 3) + spelled(word) for n, word in enumerate(own))
        for label, own in zip(labels, words, strict=True)
    ]
    return texts, labels


@pytest.fixture(scope="module")
def watched():
    return from_columns(dragpush.train(*traffic(3000, 0)), "text", "label")


@pytest.mark.parametrize("size", [20, 200, 3000])
def test_more_of_the_same_is_no_drift(watched, size):
    assert sum(watched.drift(traffic(size, seed)[0]).detected for seed in range(1, 21)) == 0


def test_other_wording_with_the_same_labels(watched):
    drift = watched.drift(traffic(400, 1)[0] + traffic(200, 2, language="q")[0])
    assert (drift.in_words, drift.in_labels) == (True, [])
    assert drift.usually_unfamiliar == pytest.approx(0.1, abs=0.01)
    assert 1 / 3 <= drift.unfamiliar < 0.45


def test_other_labels_with_the_same_wording(watched):
    texts, labels = traffic(600, 1, shares=(0.2, 0.2, 0.1, 0.5))
    drift = watched.evaluate(texts, labels).drift
    grown = drift.in_labels[0]
    assert (drift.in_words, drift.detected, grown.label) == (False, True, "war")
    assert (grown.share, grown.usual) == pytest.approx((0.5, 0.1), abs=0.04)
    assert drift == watched.drift(texts)


def test_blank_texts_and_a_few_odd_ones_are_no_drift(watched):
    drift = watched.drift([*traffic(50, 1)[0], *["", " ", None] * 50])
    assert (drift.texts, drift.detected) == (50, False)
    assert [watched.drift(["где"] * n).detected for n in (0, 19, 20)] == [False, False, True]


def test_texts_of_one_template_are_no_drift():
    def orders(numbers):
        texts = [f"Order {n * 7919 % 10**6} was {('paid', 'lost')[n % 2]}" for n in numbers]
        return texts, [n % 2 for n in numbers]

    model = dragpush.train(*orders(range(1000, 1600)))
    assert not model.drift(orders(range(2000, 2600))[0]).detected


@pytest.mark.parametrize("by_time", [False, True])
def test_many_copies_of_one_text_are_no_drift_if_training_had_them(by_time):
    def with_copies(count, seed):
        pairs = list(zip(*traffic(count, seed), strict=True))
        pairs[::4] = [("warbbb warccc call me back", "war")] * len(pairs[::4])
        return list(map(list, zip(*pairs, strict=True)))

    model = dragpush.train(*with_copies(4000, 0), time=range(4000) if by_time else None)
    assert not model.drift(with_copies(2000, 1)[0]).detected
    assert model.drift(traffic(2000, 1)[0]).in_labels[0].label == "war"  # which has shrunk


@pytest.mark.parametrize("options", [{"features": "words"}, {"min_df": 2}], ids=str)
def test_a_model_that_overlooks_unknown_words_does_not_vouch_for_the_wording(options):
    drift = dragpush.train(*traffic(3000, 0), **options).drift(traffic(500, 1)[0])
    assert (drift.in_words, drift.detected, "may not see" in str(drift)) == (None, False, True)


def test_the_baseline_follows_saving_merging_and_new_labels(watched, tmp_path):
    texts = traffic(1000, 1)[0]
    watched.save(tmp_path / "m")
    assert dragpush.load(tmp_path / "m").drift(texts) == watched.drift(texts)

    merged = watched.rename({"war": "law"})
    assert not merged.drift(texts).detected
    moved = merged.drift(traffic(500, 2, (0, 0, 0.2, 0.8))[0]).in_labels
    grown = max(moved, key=lambda shift: shift.share)
    assert (grown.label, grown.usual) == ("law", pytest.approx(0.4, abs=0.04))

    new = [text.replace("art", "zoo") for text in traffic(700, 3, (1, 0, 0, 0))[0]]
    wider = watched.update(new[:400], ["zoo"] * 400)
    assert not wider.drift(texts + new[400:]).detected
    assert not wider.rename({"art": "zoo"}).drift(texts).detected


def test_without_a_hold_out_there_is_no_telling():
    assert dragpush.train(*traffic(100, 0), holdout=0).drift(["где"] * 50) is None


@pytest.mark.parametrize(
    "options",
    [
        "-o out.csv",
        "-o out/",
        "--keep war --keep-top 5% -o out.csv",
        "--keep war --keep-top 5% -o out/",
    ],
)
def test_predict_ends_with_a_notice_for_all_its_files(run, watched, options):
    watched.save("m")
    for name, language in (("a", "x"), ("b", "x"), ("c", "q")):
        texts = traffic(200, ord(name), language=language)[0]
        Path(f"{name}.jsonl").write_text(lines({"text": text} for text in texts))
    Path("empty.jsonl").touch()
    calm = run("predict", "m", "a.jsonl", "empty.jsonl", "b.jsonl", *options.split())
    assert (calm.status, "Drift" in calm.err) == (0, False)
    for _ in range(2):  # a folder's outputs are kept, and so is what they showed
        last = run("predict", "m", "a.jsonl", "b.jsonl", "c.jsonl", *options.split()).err
        assert last.splitlines()[-1][:8] in ("Drift: 3", "Drift: 4")
