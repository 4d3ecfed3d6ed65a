"""Conversions between the product's types and plain ones."""

import unicodedata
from itertools import pairwise

import numpy as np
from scipy import sparse

from dragpush.features.alphabet import current_alphabet
from dragpush.features.folding import fold
from dragpush.features.tokens import split
from dragpush.inputs.texts import as_texts
from dragpush.runtime.rows import Rows


def scan_block(block):
    tokens = split(fold(block, current_alphabet(symbols=True)))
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


def to_dense(rows, terms):
    shape = (len(rows.offsets) - 1, terms)
    return sparse.csr_array((rows.values, rows.terms, rows.offsets), shape).toarray()


def saved(model, folder):
    model.save(folder / "saved.dragpush")
    return (folder / "saved.dragpush").read_bytes()
