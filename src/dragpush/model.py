"""A trained classifier."""

import io
import math
import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from dragpush.decision.answers import (
    Answers,
    Policy,
    answer,
    decide,
    join_answers,
    likeliest,
    probabilities_of,
    spell_out,
)
from dragpush.decision.explanation import Explanation, contributions_to
from dragpush.decision.predictor import Scorer
from dragpush.decision.scoring import NO_ANSWER, Scored
from dragpush.decision.strongest import strongest_terms
from dragpush.decision.thresholds import MinConfidence, thresholds_for
from dragpush.errors import DragpushError, counted, listed, notices
from dragpush.execution.progress import tracked
from dragpush.execution.threads import Result, map_in_order
from dragpush.features.featurizer import BLOCK_BYTES
from dragpush.inputs.documents import Documents, as_texts
from dragpush.inputs.labels import (
    Label,
    encode_labels,
    find_label,
    match_labels,
    rows_with_labels,
    usable_rows,
)
from dragpush.inputs.texts import Texts
from dragpush.jit.arrays import Doubles, Floats
from dragpush.metrics import Estimate, Evaluation, evaluate_answers
from dragpush.options import checked
from dragpush.sparse.id_lists import join_lists
from dragpush.storage.model_file import (
    FORMAT,
    Columns,
    Contents,
    model_bytes,
    model_from,
    read_model,
    write_model,
)


class Model:
    """Made by `train` or `load`. It never changes, so threads may share it; it also pickles.

    Wherever a method takes `texts`, that is a list, any iterable, or a NumPy, pandas, Polars or
    Arrow column. None and NaN are empty texts. `threads` defaults to all usable cores.
    """

    def __init__(self, contents: Contents) -> None:
        self.contents = contents  # for the rest of this package; not a public interface
        self._scorer = Scorer(*contents[1:5])

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (model_bytes(self.contents),)

    @property
    def labels(self) -> list[Label]:
        """In the order of the columns of `predict_proba`, with their types as given."""
        return list(self.contents.labels)

    @property
    def multilabel(self) -> bool:
        """Whether `predict` gives a list of labels for each text."""
        return self.contents.policy.multilabel

    @property
    def estimate(self) -> Estimate | None:
        """The quality on held-out documents; None with `holdout=0` or too few documents."""
        return self.contents.origin.estimate

    @property
    def columns(self) -> Columns:
        """The columns that the command line reads by default: those of the training file."""
        return self.contents.origin.columns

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
        labels, policy = self.contents.labels, self.contents.policy
        thresholds = self.thresholds(min_confidence, precision)
        if isinstance(texts, str):
            return self.verdict(texts, thresholds)[0]
        if thresholds is None:
            given = join_lists(self.map_scores(decide, as_texts(texts), threads))
        else:
            given = self.answers(as_texts(texts), threads).split(thresholds)[0]
        return spell_out(given, labels, policy.multilabel)

    def predict_proba(self, texts: Documents, *, threads: int | None = None) -> Doubles:
        """A documents × labels array, or one row for one string.

        A row adds up to 1, unless the model is multi-label.
        """
        if isinstance(texts, str):
            return self._scorer.one(texts)[2]
        tables = self.map_scores(probabilities_of, as_texts(texts), threads)
        return np.concatenate([np.zeros((0, len(self.contents.labels))), *tables])

    def scores(self, texts: Documents, *, threads: int | None = None) -> Floats:
        """Like `predict_proba`, before calibration."""
        if isinstance(texts, str):
            return self._scorer.one(texts)[0]
        parts = self.map_scores(lambda scored, _: scored.scores, as_texts(texts), threads)
        return np.concatenate([np.zeros(0, np.float32), *parts]).reshape(
            -1, len(self.contents.labels)
        )

    def top(self, texts: Documents, k: int = 3, *, threads: int | None = None) -> Any:
        """For each text its k likeliest labels, as (label, probability) pairs, best first.

        A text with no word that the model knows gets an empty list.
        """
        labels, k = self.contents.labels, k if type(k) is int and k > 0 else checked("k", k)
        if isinstance(texts, str):
            scores, best, probabilities = self._scorer.one(texts)
            if best == NO_ANSWER:
                return []
            order = [best] if k == 1 else (-scores).argsort(kind="stable")[:k].tolist()
            return [(labels[place], probabilities.item(place)) for place in order]
        parts = self.map_scores(partial(likeliest, k=k, names=labels), as_texts(texts), threads)
        return list(chain.from_iterable(parts))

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
        documents, thresholds = as_texts(texts), self.thresholds(min_confidence, precision)
        truth = match_labels(encode_labels(labels, len(documents)), self.contents.labels)
        if unknown := truth.names[len(self.contents.labels) :]:
            notices.warning("The model has never seen these labels: %s.", listed(unknown))
        rows = usable_rows(truth, self.multilabel)
        answers = self.answers(documents, threads)
        return evaluate_answers(truth.names, truth.sets.take(rows), answers.take(rows), thresholds)

    def explain(self, text: str, label: Label | None = None) -> Explanation:
        """The words and phrases for and against the text's best label, or the one named."""
        if not isinstance(text, str):
            raise DragpushError(f"explain takes one string, not a {type(text).__name__}.")
        labels, featurizer, linear = self.contents[:3]
        _, best, probabilities = self._scorer.one(text)
        place = best if label is None else find_label(label, labels)
        if place == NO_ANSWER:
            return Explanation(text, None, None, 0.0, 0.0, [])
        found, bias = contributions_to(place, text, featurizer, linear), float(linear.bias[place])
        confidence = float(probabilities[place])
        score = math.fsum([bias, *(each.value for each in found)])
        return Explanation(text, labels[place], confidence, score, bias, found)

    def strongest_terms(self, k: int = 10) -> dict[Label, list[str]]:
        """For each label, the words and phrases that count most for it."""
        labels, featurizer, linear, _, memory, _ = self.contents
        terms = strongest_terms(featurizer, linear.table, memory.mass, checked("k", k))
        return dict(zip(labels, terms, strict=True))

    def update(
        self, texts: Documents, labels: Iterable[Any], *, threads: int | None = None
    ) -> "Model":
        """A new model that has also learned these documents, with any new words and labels."""
        from dragpush.fitting.update import updated  # predicting does without the learners

        documents = as_texts(texts)
        given = encode_labels(labels, len(documents))
        new = Model(updated(self.contents, documents, given, threads))
        truth = match_labels(given, new.contents.labels).sets
        wrong = ~new.answers(documents, threads).labels.same_as(truth) & ~documents.blank()
        if count := int(wrong[rows_with_labels(given, self.multilabel)].sum()):
            notices.warning("The new model still gets %s wrong.", counted(count, "document"))
        return new

    def rename(self, names: Mapping[Any, Label]) -> "Model":
        """A new model with new names for these labels. Labels that get one name are merged."""
        from dragpush.fitting.renaming import renamed

        return Model(renamed(self.contents, names))

    def info(self) -> dict[str, Any]:
        """What the model is and how it was trained, in JSON's types."""
        return {
            "format": FORMAT,
            "terms": len(self.contents.featurizer),
            "labels": self.labels,
            "multilabel": self.multilabel,
            **msgspec.json.decode(msgspec.json.encode(self.contents.origin)),
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as one file. If that fails, a file already there stays as it was."""
        write_model(self.contents, Path(path))

    def __repr__(self) -> str:
        return (
            "<dragpush.Model: {options[method]} on {options[features]}, {count:,} labels, "
            "{terms:,} terms>"
        ).format(**self.info(), count=len(self.contents.labels))

    # These serve the rest of this package, and are not a public interface.

    def thresholds(
        self, min_confidence: MinConfidence | None, precision: float | None
    ) -> Doubles | None:
        """For each label, the probability that it needs; None if nothing is asked."""
        if min_confidence is None and precision is None:
            return None
        labels, origin = self.contents.labels, self.contents.origin
        return thresholds_for(labels, origin.precisions, min_confidence or 0, precision)

    def verdict(self, text: str, thresholds: Doubles | None) -> tuple[Any, float | None, Any]:
        """For one text: what is predicted, the confidence, and what is withheld.

        It is `answer` without the arrays, which would take ten times as long as the scoring.
        """
        labels, policy = self.contents.labels, self.contents.policy
        scores, best, probabilities = self._scorer.one(text)
        if best == NO_ANSWER:
            return [] if policy.multilabel else None, None, None
        probability = probabilities.item
        if not policy.multilabel:
            confidence = probability(best)
            sure = thresholds is None or confidence >= thresholds[best]
            return (labels[best], confidence, None) if sure else (None, confidence, labels[best])
        above = sorted((scores > 0).nonzero()[0].tolist(), key=scores.item, reverse=True)
        given = above or [best] * policy.at_least_one
        doubted = [] if thresholds is None else [k for k in given if probability(k) < thresholds[k]]
        return (
            [labels[k] for k in given if k not in doubted],
            probability(given[-1]) if given else 1 - probability(best),
            [labels[k] for k in doubted] or None,
        )

    def verdicts(
        self, texts: list[str], thresholds: Doubles | None
    ) -> list[tuple[Any, float | None, Any]]:
        answers = self.answers(as_texts(texts), None)
        sure, withheld = (
            spell_out(lists, self.contents.labels, self.multilabel)
            for lists in answers.split(thresholds)
        )
        confidence = [None if math.isnan(each) else each for each in answers.confidence.tolist()]
        return list(zip(sure, confidence, [None if w == [] else w for w in withheld], strict=True))

    def answers(self, texts: Texts, threads: int | None) -> Answers:
        return join_answers(self.map_scores(answer, texts, threads))

    def map_scores(
        self, use: Callable[[Scored, Policy], Result], texts: Texts, threads: int | None
    ) -> list[Result]:
        """For each block of texts, what `use` makes of its scores."""

        def work(span: slice) -> Result:
            return use(self._scorer.block(texts.block(span)), self.contents.policy)

        # Each document of a block has a score and a probability for every label.
        spans = texts.spans(BLOCK_BYTES, overhead=len(self.contents.labels) // 8)
        workers = None if threads is None else checked("threads", threads)
        return list(tracked("Predicting", map_in_order(work, spans, workers), len(spans)))


def load(path: str | os.PathLike[str]) -> Model:
    """Read a saved model. Loading runs no code from the file, and refuses a damaged one."""
    return Model(read_model(Path(path)))


def _unpickled(data: bytes) -> Model:
    return Model(model_from(io.BytesIO(data), "The pickled model"))
