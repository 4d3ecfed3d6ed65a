"""Labelled text in, a model out."""

import unicodedata
from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from dragpush.features.corpus import count_corpus
from dragpush.features.memory import Memory, moments_of
from dragpush.files.model_file import Contents, Origin
from dragpush.fitting.tuning import tune
from dragpush.fitting.validation import learn
from dragpush.inputs.examples import Examples, gather
from dragpush.inputs.labels import encode_labels
from dragpush.inputs.texts import Documents, Texts, as_texts
from dragpush.inputs.weights import ClassWeight
from dragpush.model import Model
from dragpush.options import Options, options_from
from dragpush.runtime.errors import counted, notices
from dragpush.runtime.threads import both
from dragpush.runtime.version import VERSION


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
    documents, examples = prepare(texts, labels, settings, sample_weight, class_weight)
    corpus = count_corpus(documents, settings)
    learned = learn(corpus, examples, settings)
    if empty := int((np.diff(learned.weighed.rows.offsets) == 0).sum()):
        notices.warning("Found no term to learn from in %s.", counted(empty, "document"))
    tuned, moments = both(
        partial(tune, learned, examples, corpus.keys),
        partial(moments_of, learned.weighed.rows, learned.weighed.terms),
        settings.threads,
    )

    policy, estimate, _ = tuned
    recorded = {name: value for name, value in asdict(learned.options).items() if name != "threads"}
    support = np.bincount(examples.labels.ids).tolist()
    versions = VERSION, unicodedata.unidata_version
    origin = Origin(*versions, recorded, len(documents), support, estimate)
    vectorizer = learned.weighed.vectorizer()
    memory = Memory(moments, learned.weighed.dropped)
    model = Model(Contents(examples.names, vectorizer, learned.linear, policy, memory, origin))
    model.predict_proba([""])  # on a first run, compiles the rest now, so that there is one pause
    return model


def prepare(
    texts: Documents,
    labels: Iterable[Any],
    options: Options,
    sample_weight: Iterable[float] | None = None,
    class_weight: ClassWeight = None,
) -> tuple[Texts, Examples]:
    """The documents that can teach something, and their labels and weights."""
    documents = as_texts(texts)
    encoded = encode_labels(labels, len(documents))
    examples = gather(encoded, options.multilabel, sample_weight, class_weight, documents.blank())
    return documents if len(examples.rows) == len(documents) else documents.take(
        examples.rows
    ), examples
