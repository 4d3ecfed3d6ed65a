"""Labelled text in, a model out."""

import unicodedata
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from dragpush import __version__
from dragpush.features.vocabulary import fit_vectorizer
from dragpush.files.model_file import Contents, Origin
from dragpush.fitting.passes import fit
from dragpush.inputs.examples import gather
from dragpush.inputs.labels import encode_labels
from dragpush.inputs.texts import Documents, as_texts
from dragpush.inputs.weights import ClassWeight
from dragpush.learners.learner import Block, Task
from dragpush.model import Model
from dragpush.options import options_from
from dragpush.runtime.errors import counted, notices
from dragpush.runtime.rows import concatenate


def train(
    texts: Documents,
    labels: Iterable[Any],
    *,
    sample_weight: Iterable[float] | None = None,
    class_weight: ClassWeight = None,
    **options: Any,
) -> Model:
    """Learn to give each text its label.

    Args:
        texts: A list, any iterable, or a NumPy, pandas, Polars or Arrow column. The columns of a
            data frame are joined with line breaks. None and NaN are empty texts.
        labels: A string, number or boolean for each text; texts without one are skipped. Or a list
            of them for each text, which makes the model multi-label.
        sample_weight: How much each document counts.
        class_weight: "balanced", or a dict from label to a factor on its documents' weights.
        **options: `method`, `features` and the other fields of `dragpush.options.Options`.
    """
    settings = options_from(options)
    documents = as_texts(texts)
    encoded = encode_labels(labels, len(documents))
    examples = gather(encoded, settings.multilabel, sample_weight, class_weight)
    if len(examples.rows) < len(documents):
        documents = documents.take(examples.rows)
    vectorizer, parts = fit_vectorizer(documents, examples.labels, settings)
    # In memory, one block: only then is the shuffle fair to input that is sorted by label.
    block = Block(concatenate(parts), examples.labels, examples.weights)
    del parts
    if empty := int((np.diff(block.rows.offsets) == 0).sum()):
        notices.warning("Found no term to learn from in %s.", counted(empty, "document"))
    shape = len(vectorizer.is_word), len(examples.names)
    linear = fit([block], Task(*shape, examples.multilabel, examples.label_weights), settings)

    recorded = {name: value for name, value in asdict(settings).items() if name != "threads"}
    support = np.bincount(examples.labels.ids).tolist()
    origin = Origin(__version__, unicodedata.unidata_version, recorded, len(documents), support)
    model = Model(Contents(examples.names, examples.multilabel, vectorizer, linear, origin))
    model.predict("")  # on a first run, compiles the rest now, so that there is only one pause
    return model
