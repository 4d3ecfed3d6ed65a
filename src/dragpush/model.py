"""A trained classifier."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from dragpush.decision.answers import decide, spell_out
from dragpush.decision.scoring import NO_ANSWER, score
from dragpush.features.vectorizer import BLOCK_BYTES
from dragpush.files.model_file import FORMAT, Columns, Contents, read_model, write_model
from dragpush.inputs.labels import Label, encode_labels, match_labels, usable_rows
from dragpush.inputs.texts import Documents, Texts, as_texts, one_text
from dragpush.metrics import Evaluation, evaluate
from dragpush.options import checked
from dragpush.runtime.arrays import Floats, Integers
from dragpush.runtime.errors import listed, notices
from dragpush.runtime.label_sets import LabelSets, join_sets
from dragpush.runtime.progress import tracked
from dragpush.runtime.text_block import TextBlock
from dragpush.runtime.threads import map_in_order


class Model:
    """Made by `train` or `load`. It never changes, so threads may share it; it also pickles.

    Wherever a method takes `texts`, that is a list, any iterable, or a NumPy, pandas, Polars or
    Arrow column. None and NaN are empty texts. `threads` defaults to all usable cores.
    """

    def __init__(self, contents: Contents) -> None:
        self.contents = contents  # for the rest of this package; not a public interface

    @property
    def labels(self) -> list[Label]:
        """In the order of the columns of `scores`, with the types that they had in training."""
        return list(self.contents.labels)

    @property
    def multilabel(self) -> bool:
        """Whether `predict` gives a list of labels for each text."""
        return self.contents.multilabel

    @property
    def columns(self) -> Columns:
        """The columns that the command line reads by default: those of the training file."""
        return self.contents.origin.columns

    def with_columns(
        self, text: Sequence[str], label: Sequence[str], label_separator: str | None = None
    ) -> "Model":
        columns = Columns(tuple(text), tuple(label), label_separator)
        return Model(self.contents._replace(origin=replace(self.contents.origin, columns=columns)))

    def predict(self, texts: Documents, *, threads: int | None = None) -> Any:
        """Each text's best label or, if the model is multi-label, a list with the best first.

        A text with no word that the model knows gets None, or an empty list. One string is one
        document, and gets one answer.
        """
        labels, multilabel = self.contents[:2]
        if not isinstance(texts, str):
            return spell_out(self._decide(as_texts(texts), threads), labels, multilabel)
        scores, best = self._score(one_text(texts))
        if multilabel:
            return spell_out(decide(scores, best, multilabel), labels, multilabel)[0]
        return None if best[0] == NO_ANSWER else labels[best[0]]

    def scores(self, texts: Documents, *, threads: int | None = None) -> Floats:
        """A documents × labels array, or one row for one string. These are not probabilities."""
        if isinstance(texts, str):
            return self._score(one_text(texts))[0]
        return self.score_texts(as_texts(texts), threads)[0]

    def evaluate(
        self, texts: Documents, labels: Iterable[Any], *, threads: int | None = None
    ) -> Evaluation:
        """How often `predict` gives these labels.

        Unless the model is multi-label, documents without a label are skipped.
        """
        documents = as_texts(texts)
        truth = match_labels(encode_labels(labels, len(documents)), self.contents.labels)
        if unknown := truth.names[len(self.contents.labels) :]:
            notices.warning("The model has never seen these labels: %s.", listed(unknown))
        rows = usable_rows(truth, self.multilabel)
        predicted = self._decide(documents, threads)
        return evaluate(truth.names, truth.sets.take(rows), predicted.take(rows))

    def info(self) -> dict[str, Any]:
        """What the model is and how it was trained, in JSON's types."""
        return {
            "format": FORMAT,
            "terms": len(self.contents.vectorizer.is_word),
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

    def score_texts(self, texts: Texts, threads: int | None) -> tuple[Floats, Integers]:
        """For the rest of this package: the scores, and each text's best label or NO_ANSWER."""
        table = np.empty((len(texts), len(self.contents.labels)), np.float32)
        best = np.empty(len(texts), np.int64)
        for span, (scores, answers) in self._score_blocks(texts, threads):
            table[span], best[span] = scores.reshape(-1, table.shape[1]), answers
        return table, best

    def _score(self, texts: TextBlock) -> tuple[Floats, Integers]:
        vectorizer, linear = self.contents.vectorizer, self.contents.linear
        return score(vectorizer.transform(texts), linear, vectorizer.is_word)

    def _score_blocks(
        self, texts: Texts, threads: int | None
    ) -> Iterator[tuple[slice, tuple[Floats, Integers]]]:
        spans = texts.spans(BLOCK_BYTES)
        workers = None if threads is None else checked("threads", threads)
        results = map_in_order(lambda span: self._score(texts.block(span)), spans, workers)
        return zip(spans, tracked("Predicting", results, len(spans)), strict=True)

    def _decide(self, texts: Texts, threads: int | None) -> LabelSets:
        scored = self._score_blocks(texts, threads)
        return join_sets([decide(*block, self.multilabel) for _, block in scored])


def load(path: str | os.PathLike[str]) -> Model:
    """Read a saved model. Loading runs no code from the file, and refuses a damaged one."""
    return Model(read_model(Path(path)))
