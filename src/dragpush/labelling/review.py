"""Finding the relevant documents in a pile, one mark at a time."""

import numpy as np

from dragpush.jit.arrays import Floats, Integers
from dragpush.learners.exact import Ascent, AscentRule
from dragpush.learners.learner import Block, Task
from dragpush.options import Feedback
from dragpush.search.index import Index
from dragpush.sparse.id_lists import one_each
from dragpush.sparse.rows import Row, take_rows
from dragpush.sparse.table import Linear, zero_table

Marks = dict[int, bool | None]  # by row, in the order made: relevant, not, or skipped

_ENOUGH_OF_EACH = 3  # marks, from which a classifier does better than Rocchio's formula
_PRESUMED_IRRELEVANT = 100  # unread rows, which show the classifier what the pile is like
_PRIOR_LENGTH, _COST, _PASSES = 2.0, 0.25, 2


def next_row(index: Index, query: str, marks: Marks) -> int | None:
    """The unmarked row most likely to be relevant. It depends on nothing else, so a review that
    is resumed or undone goes on as it would have."""
    if len(marks) >= len(index):
        return None
    relevant, irrelevant = (
        np.array([row for row, mark in marks.items() if mark is kind], np.int64)
        for kind in (True, False)
    )
    vector = index.rocchio(query, relevant, irrelevant, Feedback())[1]
    if min(len(relevant), len(irrelevant)) >= _ENOUGH_OF_EACH:
        vector = _classifier(index, vector, relevant, irrelevant)
    scores = index.scores(vector)
    scores[list(marks)] = -np.inf
    return int(scores.argmax())


def _classifier(index: Index, rocchio: Row, relevant: Integers, irrelevant: Integers) -> Row:
    """Exact DragPushing, regularised towards Rocchio's query."""
    random = np.random.default_rng(len(relevant) + len(irrelevant))
    presumed = random.integers(len(index), size=min(_PRESUMED_IRRELEVANT, len(index) // 10))
    rows = np.concatenate([relevant, irrelevant, np.setdiff1d(presumed, relevant)])
    labels = one_each(np.where(np.arange(len(rows)) < len(relevant), 0, -1))
    block = Block(take_rows(index.rows, rows), labels, np.ones(len(rows), np.float32))

    table = zero_table(index.terms, 1)
    linear = Linear(table, np.full(1, -1, np.float32))
    weights: Floats = table.matrix[:, 0]
    weights[rocchio.terms] = _PRIOR_LENGTH * rocchio.values / (np.linalg.norm(rocchio.values) or 1)
    ascent = Ascent(
        Task(index.terms, 1, True, np.ones(1, np.float32)), AscentRule(_COST, 0.01), _PASSES
    )
    for _ in range(_PASSES):
        ascent.step(linear, block, random.permutation(len(rows)))
    terms = np.flatnonzero(weights)
    return Row(terms.astype(np.uint32), weights[terms])
