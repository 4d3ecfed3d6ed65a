"""A trained classifier."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, overload

import numpy as np
from msgspec.structs import asdict, replace

from dragpush.decision.scoring import score
from dragpush.files.model_file import FORMAT, Contents, read_model, write_model
from dragpush.inputs.labels import Label, encode_labels, match_labels, notice_unlabelled
from dragpush.inputs.texts import Documents, Texts, as_texts, one_text
from dragpush.metrics import Evaluation, evaluate
from dragpush.options import checked
from dragpush.runtime.arrays import Floats, Integers
from dragpush.runtime.progress import tracked
from dragpush.runtime.text_block import TextBlock
from dragpush.runtime.threads import map_in_order

_BLOCK_BYTES = 2**18  # so that a block's tokens and rows stay in the processor's cache


class Model:
    """Made by `train` or `load`. It never changes, so threads may share it; it also pickles.

    Wherever a method takes `texts`, that is a list, any iterable, or a NumPy, pandas, Polars or
    Arrow column. None and NaN are empty texts. `threads` defaults to all usable cores.
    """

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._answers = [*contents.labels, None]  # NO_ANSWER, which is -1, picks the last

    @property
    def labels(self) -> list[Label]:
        """In the order of the columns of `scores`, with the types that they had in training."""
        return list(self._contents.labels)

    @property
    def text_columns(self) -> list[str]:
        """The columns of the training file that held the text, if it was trained from a file."""
        return list(self._contents.origin.text_columns)

    @property
    def label_column(self) -> str | None:
        return self._contents.origin.label_column

    def with_columns(self, text: Sequence[str], label: str) -> "Model":
        """A copy that tells the command line which columns of a file to read."""
        origin = replace(self._contents.origin, text_columns=list(text), label_column=label)
        return Model(self._contents._replace(origin=origin))

    @overload
    def predict(self, texts: str, *, threads: int | None = None) -> Label | None: ...
    @overload
    def predict(self, texts: Documents, *, threads: int | None = None) -> list[Label | None]: ...
    def predict(
        self, texts: Documents, *, threads: int | None = None
    ) -> Label | list[Label | None] | None:
        """The best label for each text, or None for a text with no word that the model knows.

        One string is one document, and gets one answer.
        """
        if isinstance(texts, str):
            return self._answers[int(self._score(one_text(texts))[1][0])]
        return np.array(self._answers, object)[self._best(as_texts(texts), threads)].tolist()  # type: ignore[no-any-return]

    def scores(self, texts: Documents, *, threads: int | None = None) -> Floats:
        """A documents × labels array, or one row for one string. These are not probabilities."""
        if isinstance(texts, str):
            return self._score(one_text(texts))[0]
        documents = as_texts(texts)
        table = np.empty((len(documents), len(self._contents.labels)), np.float32)
        for span, (scores, _) in self._score_blocks(documents, threads):
            table[span] = scores.reshape(-1, table.shape[1])
        return table

    def evaluate(
        self, texts: Documents, labels: Iterable[Any], *, threads: int | None = None
    ) -> Evaluation:
        """How often `predict` gives these labels. Documents without a label are skipped."""
        documents = as_texts(texts)
        truth = encode_labels(labels, len(documents))
        labelled = notice_unlabelled(truth)
        names, places = match_labels(truth.names, self._contents.labels)
        return evaluate(
            names, places[truth.ids[labelled]], self._best(documents, threads)[labelled]
        )

    def info(self) -> dict[str, Any]:
        """What the model is and how it was trained, in JSON's types."""
        labels, vectorizer, _, origin = self._contents
        return {
            "format": FORMAT,
            "documents": sum(origin.support),
            "terms": len(vectorizer.is_word),
            "labels": list(labels),
            **asdict(origin),
            "options": dict(origin.options),
            "support": list(origin.support),
            "text_columns": self.text_columns,
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as one file. If that fails, a file already there stays as it was."""
        write_model(self._contents, Path(path))

    def __repr__(self) -> str:
        return (
            "<dragpush.Model: {options[method]} on {options[features]}, {count:,} labels, "
            "{terms:,} terms>"
        ).format(**self.info(), count=len(self._contents.labels))

    def _score(self, texts: TextBlock) -> tuple[Floats, Integers]:
        _, vectorizer, linear, _ = self._contents
        return score(vectorizer.transform(texts), linear, vectorizer.is_word)

    def _score_blocks(
        self, texts: Texts, threads: int | None
    ) -> Iterator[tuple[slice, tuple[Floats, Integers]]]:
        spans = texts.spans(_BLOCK_BYTES)
        workers = None if threads is None else checked("threads", threads)
        results = map_in_order(lambda span: self._score(texts.block(span)), spans, workers)
        return zip(spans, tracked("Predicting", results, len(spans)), strict=True)

    def _best(self, texts: Texts, threads: int | None) -> Integers:
        best = np.empty(len(texts), np.int64)
        for span, (_, answers) in self._score_blocks(texts, threads):
            best[span] = answers
        return best


def load(path: str | os.PathLike[str]) -> Model:
    """Read a saved model. Loading runs no code from the file, and refuses a damaged one."""
    return Model(read_model(Path(path)))
