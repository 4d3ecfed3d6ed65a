"""Models that a release saved, with the answers that it gave. These files never change."""

import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import dragpush
from dragpush.storage.model_file import FORMAT

FOLDER = Path(__file__).parent.parent / "models"
MODELS = sorted(FOLDER.glob("*.dragpush"))


def test_every_format_has_a_model():
    assert {int(path.name.split("-")[1]) for path in MODELS} == set(range(1, FORMAT + 1))


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_it_opens_whole_and_answers_as_it_did(path):
    model, then = dragpush.load(path), json.loads(path.with_suffix(".json").read_bytes())
    assert model.predict(then["texts"]) == then["predicted"]
    assert_allclose(model.predict_proba(then["texts"])[:, :6], then["probabilities"], atol=1e-5)
    assert model.info()["options"].items() >= then["options"].items()
    drift = model.drift(then["texts"] * 4)
    assert (drift and drift.unfamiliar) == then.get("unfamiliar")
    label = ["a new label"] if model.multilabel else "a new label"
    assert model.update(["zebra crossing"], [label]).predict("zebra crossing") == label
