"""Each kind of work, done once on a little text, so that every kernel is compiled."""

import zlib
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

import numpy as np

from dragpush.encoders.encoder import Encoder, EncoderSettings, TextVector, VectorCache
from dragpush.evaluation.audit import audit
from dragpush.execution.progress import listening, tracked
from dragpush.inputs.context import Context
from dragpush.inputs.documents import as_texts
from dragpush.jit.arrays import Floats
from dragpush.labelling.state import Labelling
from dragpush.model import Model, load
from dragpush.options import Method, Options
from dragpush.prediction.columns import Request
from dragpush.prediction.streams import predict_files
from dragpush.search.index import Index
from dragpush.storage.contents import Columns
from dragpush.tables.reading import Batches, read_sheets
from dragpush.tables.sheet import cells_of
from dragpush.training import train, train_with

_TICKETS = Path(str(files("dragpush") / "example" / "tickets.csv"))
_MANY_LABELS = 500  # for a sparse table


def warm_up() -> None:
    """Train and use each kind of model, and read and write each kind of file."""
    (sheet,) = read_sheets([_TICKETS])
    texts, labels = (list(cells_of(sheet, name)) for name in ("message", "queue"))
    many = [f"{labels[row % 50]} {row % _MANY_LABELS}" for row in range(10 * len(texts))]
    distinct = [f"{text} {label}" for text, label in zip(texts * 10, many, strict=True)]
    kinds: list[dict[str, Any]] = [
        *({"method": method} for method in get_args(Method)),
        {"method": "tangent", "rotation": "alternating", "features": "paper"},
        {"max_features": 100, "memory": 1000, "language": "english"},
    ]
    with TemporaryDirectory() as folder:
        use = partial(_use_model, Path(folder, "model"))
        jobs: list[Callable[[], None]] = [
            *(
                partial(use, texts, labels, multilabel=m, **k)
                for k, m in product(kinds, (False, True))
            ),
            *(partial(use, distinct, many, multilabel=m) for m in (False, True)),
            partial(_use_encoder, texts, labels),
            partial(_use_encoder, distinct, many),
            partial(_use_files, Path(folder), texts, labels),
            partial(_use_pile, texts, labels),
        ]
        for job in tracked("Compiling", jobs, len(jobs)):
            with listening(None):
                job()


def _use_model(path: Path, texts: list[str], labels: list[Any], **options: Any) -> None:
    train(texts, labels, **options).save(path)
    _ask(load(path), texts, labels)


def _ask(model: Model, texts: list[str], labels: list[Any]) -> None:
    for asked in (texts[0], texts):
        for method in (model.predict, model.predict_proba, model.scores, model.top):
            method(asked)
        model.predict(asked, min_confidence=0.5)
    model.evaluate(texts, labels)
    model.explain(texts[0])
    model.strongest_terms()
    model.update([texts[0], "words never seen"], [model.labels[0], "new"])
    model.rename({model.labels[0]: model.labels[1]})


def _use_encoder(texts: list[str], labels: list[Any]) -> None:
    job = Options(holdout=0), as_texts(texts), labels, None, Columns(), Context(), None
    _ask(train_with(*job, cache=VectorCache(_Hashing())), texts, labels)


def _use_files(folder: Path, texts: list[str], labels: list[Any]) -> None:
    model, source = train(texts, labels, multilabel=True), _TICKETS
    for name in ("a.csv", "b.jsonl", "c.json", "d.parquet", "e.csv"):
        predict_files(model, Batches([source]), ["message"], Request(), [folder / name], None)
        source = folder / name


def _use_pile(texts: list[str], labels: list[Any]) -> None:
    audit(texts, labels)
    Index(texts).search(texts[0], relevant=[1], irrelevant=[2])
    for labelling, marks in (
        (Labelling(texts, names=sorted(set(labels))), labels),
        (Labelling(texts, query=texts[0]), [label == labels[0] for label in labels]),
    ):
        for _ in range(2):
            for row in labelling.next(20):
                labelling.mark(row, marks[row])
        labelling.model()


class _Hashing(Encoder):
    """Gives each text a random vector. Kernels see only the types, so no download is needed."""

    def __init__(self) -> None:
        self.settings, self.width = EncoderSettings("hashing"), 4

    def read(self, text: str) -> TextVector:
        vector = self._run(text.encode())[2]
        return TextVector(vector, vector[None], np.array([[0, len(text)]]))

    def _run(self, data: bytes | memoryview) -> tuple[Any, Floats, Floats]:
        vector = np.random.default_rng(zlib.crc32(data)).random(self.width, np.float32)
        return None, vector[None], vector
