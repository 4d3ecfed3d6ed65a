"""Conversions between the product's types and plain ones."""

import unicodedata
from itertools import pairwise

import numpy as np
from msgspec.structs import replace
from scipy import sparse

from dragpush import Model
from dragpush.execution.partitions import Partitions
from dragpush.fitting.passes import Blocks, fit
from dragpush.inputs.documents import as_texts
from dragpush.learners.learner import Task
from dragpush.model import contents_of
from dragpush.options import Options
from dragpush.sparse.id_lists import lists_of_matrix, one_each
from dragpush.sparse.rows import Rows
from dragpush.storage.contents import Columns
from dragpush.text.alphabet import current_alphabet
from dragpush.text.folding import fold
from dragpush.text.tokens import split


def scan_block(block):
    tokens = split(fold(block, current_alphabet("meaningful")))
    found = [
        bytes(tokens.text[a:b]).decode() for a, b in zip(tokens.starts, tokens.ends, strict=True)
    ]
    return [found[start:stop] for start, stop in pairwise(tokens.offsets)]


def scan(texts):
    """The tokens of each text."""
    documents = as_texts(texts)
    return [
        tokens for span in documents.spans(2**16) for tokens in scan_block(documents.block(span))
    ]


def words_of(text):
    return [unicodedata.normalize("NFC", token) for token in scan([text])[0]]


def to_rows(matrix):
    csr = sparse.csr_array(matrix)
    return Rows(csr.indptr.astype(np.int64), csr.indices.astype(np.uint32), np.float32(csr.data))


def fitted(documents, labels, weights, parts=1, **options):
    """`labels` is a label for each document, or a 0/1 column for each label."""
    multilabel = labels.ndim == 2
    sets = lists_of_matrix(labels) if multilabel else one_each(labels)
    cuts = np.array_split(np.arange(len(labels)), parts)
    shelf = Partitions(
        [to_rows(documents[rows]) for rows in cuts].__getitem__, list(map(len, cuts))
    )
    blocks = Blocks(shelf, sets, np.float32(weights))
    count = labels.shape[1] if multilabel else int(labels.max()) + 1
    task = Task(documents.shape[1], count, multilabel, np.ones(count, np.float32))
    return fit(blocks, task, Options(**options)).linear


def to_dense(rows, terms):
    shape = (len(rows.offsets) - 1, terms)
    return sparse.csr_array((rows.values, rows.terms, rows.offsets), shape).toarray()


def saved(model, folder):
    model.save(folder / "saved.dragpush")
    return (folder / "saved.dragpush").read_bytes()


def from_columns(model, text, label):
    """As if the command line had trained it."""
    origin = replace(contents_of(model).origin, columns=Columns((text,), (label,)))
    return Model(contents_of(model)._replace(origin=origin))
