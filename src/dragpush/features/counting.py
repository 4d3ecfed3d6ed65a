"""Sequences of term ids to rows of counts. These kernels reuse the memory of their input."""

import numpy as np

from dragpush.runtime.arrays import NO_ID, Floats, Ids, Integers, Keys, signed, unsigned
from dragpush.runtime.id_lists import IdLists
from dragpush.runtime.kernel import allocating_kernel, kernel, loop
from dragpush.runtime.rows import Rows, visit


@allocating_kernel
def count_terms(offsets: Integers, terms: Ids) -> Rows:
    values = np.empty(len(terms), np.float32)
    for position in range(len(values)):
        values[position] = 1
    return merge_repeats(Rows(offsets, terms, values))


@allocating_kernel
def merge_repeats(rows: Rows) -> Rows:
    """Add up the values of each term within a row, and drop those of NO_ID."""
    longest = 0
    for row in range(len(rows.offsets) - 1):
        longest = max(longest, rows.offsets[row + 1] - rows.offsets[row])
    # Roomy, so that collisions are rare; but a huge document gets no more than it must have.
    size = 64
    while size <= longest or size < min(16 * longest, 8192):
        size *= 2
    count = _merge_repeats(rows, np.empty(size, np.uint32), np.empty(size, np.float32))
    return Rows(rows.offsets, rows.terms[:count], rows.values[:count])


@loop
def _merge_repeats(rows: Rows, owners: Ids, sums: Floats) -> int:
    """`owners` and `sums` are a hash table from term to value, emptied after each row."""
    for slot in range(len(owners)):
        owners[slot], sums[slot] = NO_ID, 0
    mask = len(owners) - 1
    start = count = 0
    for row in range(1, len(rows.offsets)):
        row_start = count
        for position in range(start, rows.offsets[row]):
            term = signed(rows.terms[unsigned(position)])
            if term == NO_ID:
                continue
            # Whether the term is new to the row is a coin toss, so no branch may depend on that
            # alone: the product tests for "neither this term nor empty" at once.
            slot = term & mask
            while unsigned(owners[slot] ^ term) * unsigned(owners[slot] ^ NO_ID):
                slot = (
                    slot * 5 + 1
                ) & mask  # ids come in runs, which a step of 1 would crawl along
            new = owners[slot] == NO_ID
            owners[slot] = term
            sums[slot] += rows.values[unsigned(position)]
            rows.terms[unsigned(count)] = slot
            count += new
        for place in range(row_start, count):
            slot = rows.terms[unsigned(place)]
            rows.terms[unsigned(place)], rows.values[unsigned(place)] = owners[slot], sums[slot]
            owners[slot], sums[slot] = NO_ID, 0
        start = rows.offsets[row]
        rows.offsets[row] = count
    return count


@kernel
def translate(terms: Ids, new_ids: Ids) -> None:
    for position in range(len(terms)):
        terms[position] = new_ids[terms[position]]


def translated(words: IdLists, new_ids: Ids) -> IdLists:
    """With new ids, and without the words of NO_ID."""
    _translate_kept(words, new_ids)
    return IdLists(words.offsets, words.ids[: words.offsets[-1]])


@kernel
def _translate_kept(words: IdLists, new_ids: Ids) -> None:
    start = kept = 0
    for document in range(1, len(words.offsets)):
        for position in range(start, words.offsets[document]):
            word = words.ids[unsigned(kept)] = new_ids[words.ids[unsigned(position)]]
            kept += word != NO_ID
        start, words.offsets[document] = words.offsets[document], kept


@kernel
def add_document_frequencies(terms: Ids, frequencies: Ids) -> None:
    for term in terms:
        frequencies[term] += 1


@kernel
def sum_keys(words: IdLists, keys: Keys, sums: Keys) -> None:
    for document in range(len(sums)):
        total = unsigned(0)
        for position in range(words.offsets[document], words.offsets[document + 1]):
            total += keys[words.ids[unsigned(position)]]
        sums[document] = total


@kernel
def copy_translated(rows: Rows, chosen: Integers, new_ids: Ids, out: Rows) -> None:
    """The chosen rows with new ids, without the terms of NO_ID. `out` has one place to spare."""
    count = 0
    for turn in range(len(chosen)):
        terms, values = visit(rows, chosen, turn)
        for i in range(len(terms)):
            term = out.terms[unsigned(count)] = new_ids[terms[i]]
            out.values[unsigned(count)] = values[i]
            count += term != NO_ID
        out.offsets[turn + 1] = count
