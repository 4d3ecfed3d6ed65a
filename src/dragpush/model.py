"""A trained classifier."""

import io
import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from dragpush.decision.answers import spell_out
from dragpush.decision.drift import Drift
from dragpush.decision.explanation import (
    Explanation,
    contributions_to,
    meaning_for,
    strongest_terms,
)
from dragpush.decision.predictor import Predictor
from dragpush.decision.thresholds import MinConfidence
from dragpush.errors import DragpushError, counted, notices
from dragpush.inputs.documents import Documents, as_texts
from dragpush.inputs.labels import Label, encode_labels, find_label, rows_with_labels
from dragpush.jit.arrays import Doubles, Floats
from dragpush.metrics import Estimate, Evaluation, evaluate_batches
from dragpush.options import checked, checked_threads
from dragpush.storage.atomic import replacing
from dragpush.storage.contents import Contents
from dragpush.storage.model_file import FORMAT, model_bytes, model_from


class Model:
    """Made by `train` or `load`. It never changes, so threads may share it; it also pickles.

    Wherever a method takes `texts`, that is a list, any iterable, or a NumPy, pandas, Polars or
    Arrow column. None and NaN are empty texts. `threads` defaults to all usable cores.
    """

    def __init__(self, contents: Contents) -> None:
        self._contents, held_out = contents, (contents.origin.precisions, contents.origin.baseline)
        self._predictor = Predictor(*contents[:4], *held_out, contents.joint)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (model_bytes(self._contents),)

    @property
    def labels(self) -> list[Label]:
        """In the order of the columns of `predict_proba`, with their types as given."""
        return list(self._contents.labels)

    @property
    def multilabel(self) -> bool:
        """Whether `predict` gives a list of labels for each text."""
        return self._contents.policy.multilabel

    @property
    def estimate(self) -> Estimate | None:
        """The quality on held-out documents; None with `holdout=0` or too few documents."""
        return self._contents.origin.estimate

    def predict(
        self,
        texts: Documents,
        *,
        min_confidence: MinConfidence | None = None,
        precision: float | None = None,
        threads: int | None = None,
    ) -> Any:
        """Each text's best label or, if the model is multi-label, a list with the best first.

        A text with no word that the model knows gets None, or an empty list. One string is one
        document, and gets one answer.

        Args:
            min_confidence: A label with a lower probability is withheld. It is one number, or a
                dict with one for each label named; the key None stands for all other labels.
            precision: Withhold labels under the confidence from which held-out answers were right
                this often.
        """
        if min_confidence is None and precision is None:
            given = self._predictor.labels(texts, threads)
        else:
            thresholds = self._predictor.thresholds(min_confidence, precision)
            answers = self._predictor.answers(texts, threads)
            given = answers.labels.filtered(answers.reach(thresholds))
        names = spell_out(given, self._predictor.names, self._predictor.multilabel)
        return names[0] if isinstance(texts, str) else names

    def predict_proba(self, texts: Documents, *, threads: int | None = None) -> Doubles:
        """A documents × labels array, or one row for one string.

        A row adds up to 1, unless the model is multi-label.
        """
        table = self._predictor.probabilities(texts, threads)
        return table[0] if isinstance(texts, str) else table

    def scores(self, texts: Documents, *, threads: int | None = None) -> Floats:
        """A documents × labels array of uncalibrated scores, or one row for one string."""
        table = self._predictor.scores(texts, threads)
        return table[0] if isinstance(texts, str) else table

    def top(self, texts: Documents, k: int = 3, *, threads: int | None = None) -> Any:
        """For each text its k likeliest labels, as (label, probability) pairs, best first.

        A text with no word that the model knows gets an empty list.
        """
        k = k if type(k) is int and k > 0 else checked("k", k)
        pairs = self._predictor.top(texts, threads, k)
        return pairs[0] if isinstance(texts, str) else pairs

    def evaluate(
        self,
        texts: Documents,
        labels: Iterable[Any],
        *,
        min_confidence: MinConfidence | None = None,
        precision: float | None = None,
        threads: int | None = None,
    ) -> Evaluation:
        """How often `predict` gives these labels.

        Unless the model is multi-label, documents without a label are skipped. What
        `min_confidence` and `precision` would do is in `accepted` and `accepted_by_label`.
        """
        documents = as_texts(texts)
        thresholds = self._predictor.thresholds(min_confidence, precision)
        batch = documents, encode_labels(labels, len(documents))
        return evaluate_batches(
            self._predictor, [batch], thresholds, checked_threads(threads)
        ).evaluation

    def drift(self, texts: Documents, *, threads: int | None = None) -> Drift | None:
        """Whether these texts differ clearly from the held-out ones; None if there were none."""
        documents, predictor = as_texts(texts), self._predictor
        answers = predictor.answers(documents, threads)
        return predictor.drift(predictor.traffic(answers.labels.ids, answers.support, documents))

    def explain(self, text: str, label: Label | None = None) -> Explanation:
        """The words and phrases for and against the text's best label, or the one named."""
        if not isinstance(text, str):
            raise DragpushError(f"explain takes one string, not a {type(text).__name__}.")
        labels, featurizer, linear = self._contents[:3]
        if label is None and not (top := self.top(text, 1)):
            return Explanation(text, None, None, 0.0, 0.0, [])
        place = labels.index(top[0][0]) if label is None else find_label(label, labels)
        confidence = top[0][1] if label is None else float(self.predict_proba(text)[place])
        joint = self._contents.joint if self._predictor.needs_encoder(text) else None
        meaning = meaning_for(place, text, joint.embedding, joint.linear.table) if joint else None
        linear = joint.linear if joint and meaning else linear
        found, bias = contributions_to(place, text, featurizer, linear, meaning)
        score = math.fsum([bias, *(each.value for each in found)])
        return Explanation(text, labels[place], confidence, score, bias, found)

    def strongest_terms(self, k: int = 10) -> dict[Label, list[str]]:
        """For each label, the words and phrases that count most for it."""
        labels, featurizer, linear = self._contents[:3]
        terms = strongest_terms(featurizer, linear.table, checked("k", k))
        return dict(zip(labels, terms, strict=True))

    def update(
        self, texts: Documents, labels: Iterable[Any], *, threads: int | None = None
    ) -> "Model":
        """A new model that has also learned these documents, with any new words and labels."""
        from dragpush.fitting.update import updated  # predicting does without the learners

        documents = as_texts(texts)
        given = encode_labels(labels, len(documents))
        new = Model(updated(self._contents, documents, given, threads))
        wrong = new._predictor.misses(documents, given, threads) & ~documents.blank()
        if count := int(wrong[rows_with_labels(given, self.multilabel)].sum()):
            notices.warning("The new model still gets %s wrong.", counted(count, "document"))
        return new

    def rename(self, names: Mapping[Any, Label]) -> "Model":
        """A new model with new names for these labels. Labels that get one name are merged."""
        from dragpush.fitting.renaming import renamed

        return Model(renamed(self._contents, names))

    def info(self) -> dict[str, Any]:
        """What the model is and how it was trained, in JSON's types."""
        return {
            "format": FORMAT,
            "terms": len(self._contents.featurizer),
            "labels": self.labels,
            "multilabel": self.multilabel,
            **msgspec.json.decode(msgspec.json.encode(self._contents.origin)),
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as one file. If that fails, a file already there stays as it was."""
        data = model_bytes(self._contents)
        with replacing(Path(path)) as stream:
            stream.write(data)

    def __repr__(self) -> str:
        return (
            "<dragpush.Model: {options[method]} on {options[features]}, {count:,} labels, "
            "{terms:,} terms>"
        ).format(**self.info(), count=len(self._contents.labels))


def contents_of(model: Model) -> Contents:
    """What a model is made of, for the rest of this package."""
    return model._contents


def predictor_of(model: Model) -> Predictor:
    """What applies a model, for the rest of this package."""
    return model._predictor


def load(path: str | os.PathLike[str]) -> Model:
    """Read a saved model. Loading runs no code from the file, and refuses a damaged one."""
    with Path(path).open("rb") as stream:
        return Model(model_from(stream, str(path)))


def _unpickled(data: bytes) -> Model:
    return Model(model_from(io.BytesIO(data), "The pickled model"))
