"""Labelled text in, a model out."""

import unicodedata
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from dragpush import __version__
from dragpush.features.corpus import count_corpus
from dragpush.files.model_file import Contents, Origin
from dragpush.fitting.tuning import tune
from dragpush.fitting.validation import learn
from dragpush.inputs.examples import gather
from dragpush.inputs.labels import encode_labels
from dragpush.inputs.texts import Documents, as_texts
from dragpush.inputs.weights import ClassWeight
from dragpush.model import Model
from dragpush.options import options_from
from dragpush.runtime.errors import counted, notices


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
    examples = gather(encoded, settings.multilabel, sample_weight, class_weight, documents.blank())
    if len(examples.rows) < len(documents):
        documents = documents.take(examples.rows)
    corpus = count_corpus(documents, settings)
    learned = learn(corpus, examples, settings)
    if empty := int((np.diff(learned.weighed.rows.offsets) == 0).sum()):
        notices.warning("Found no term to learn from in %s.", counted(empty, "document"))
    policy, estimate = tune(learned, examples, corpus.keys)

    recorded = {name: value for name, value in asdict(learned.options).items() if name != "threads"}
    support = np.bincount(examples.labels.ids).tolist()
    versions = __version__, unicodedata.unidata_version
    origin = Origin(*versions, recorded, len(documents), support, estimate)
    vectorizer = learned.weighed.vectorizer()
    model = Model(Contents(examples.names, vectorizer, learned.linear, policy, origin))
    model.predict_proba([""])  # on a first run, compiles the rest now, so that there is one pause
    return model
