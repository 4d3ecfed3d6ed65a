"""The training documents whose labels are most likely wrong."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from dragpush.decision.answers import answer, probabilities_of, spell_out
from dragpush.decision.scoring import Scored
from dragpush.features.corpus import count_corpus
from dragpush.fitting.tuning import tune
from dragpush.fitting.validation import learn
from dragpush.inputs.texts import Documents
from dragpush.options import options_from
from dragpush.runtime.errors import DragpushError
from dragpush.training import prepare

_BYTES_PER_SCORE = 32


class Doubt(NamedTuple):
    row: int  # from 0
    label: Any
    suggested: Any
    confidence: float  # in the suggestion


def audit(texts: Documents, labels: Iterable[Any], **options: Any) -> list[Doubt]:
    """The documents that a model trained on the others labels differently, most doubtful first.

    It takes the arguments and the options of `train`.
    """
    settings = options_from(options)
    documents, examples = prepare(texts, labels, settings)
    needed = _BYTES_PER_SCORE * len(documents) * len(examples.names)
    if needed > max(settings.budget.usable, 2**28):
        raise DragpushError(
            f"Auditing {len(documents):,} documents with {len(examples.names):,} labels needs "
            f"{needed / 1e9:,.1f} GB. Audit a part at a time, or raise memory."
        )
    corpus = count_corpus(documents, settings)
    learned = learn(corpus, examples, settings, every_document=True)
    if not len(learned.held_out):
        raise DragpushError("There are too few documents to check their labels against each other.")
    policy, _, scores = tune(learned, examples, corpus.keys)
    scored = Scored(scores.ravel(), scores.argmax(axis=1), np.ones(len(scores), np.float32))
    table, given = probabilities_of(scored, policy), examples.labels.take(learned.held_out)
    answers = answer(scored, policy, table)

    has = np.zeros(table.shape, bool)
    has[given.owners, given.ids] = True
    # The least likely claim of the labels: that one applies or, with several, that one does not.
    likelihood = np.where(has, table, 1 - table if policy.multilabel else 1).min(axis=1)
    differs = np.flatnonzero(~answers.labels.same_as(given))
    order = differs[np.argsort((likelihood / answers.confidence)[differs], kind="stable")]
    spelled = (
        spell_out(s.take(order), examples.names, policy.multilabel) for s in (given, answers.labels)
    )
    rows = examples.rows[learned.held_out[order]].tolist()
    return list(map(Doubt, rows, *spelled, answers.confidence[order].tolist()))
