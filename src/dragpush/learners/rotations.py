"""The two ways to turn tangent hyperplanes towards the documents that they get wrong.

P is the centroid of a plane's rejected positives and N that of its accepted negatives. Both
rotations move the normal W along some direction until W·P = W·N, so that the plane passes through
both. Few documents are wrong, so these vectors are sparse.
"""

from typing import NamedTuple

import numpy as np

from dragpush.jit.arrays import Doubles, Flags, Floats, Ids, double, single
from dragpush.jit.kernel import kernel
from dragpush.sparse.entries import entries_of
from dragpush.sparse.operations import blended, transposed
from dragpush.sparse.rows import Rows, concatenate, row_at, rows_between, take_rows
from dragpush.sparse.table import DenseTable, get_weight, scale_labels, set_weight, squared_norms

_NEARLY_PARALLEL = 1e-6


class Normals(NamedTuple):
    """The normal vectors of a group of hyperplanes."""

    table: DenseTable  # W, a column for each plane
    squared_norms: Doubles
    changed: Ids  # for each term, a mask of the planes whose weight may differ from their best one


class Errors(NamedTuple):
    """The misclassified documents: a row for each plane's positives, then for its negatives."""

    sums: Rows  # of the documents that a pass found misclassified
    masses: Doubles  # their weights


class Projection:
    """W ← W − (W·e / e·e)·e, with e = P − N."""

    default_passes = 12

    def __init__(self, centroids: DenseTable) -> None:
        pass

    def rotate(
        self, normals: Normals, points: Rows, errors: Errors, gaps: Doubles
    ) -> tuple[Rows, Flags]:
        """Turn until W·P − W·N is `gaps`. Returns the new points, and which planes could turn."""
        points, chords = _moved(points, errors, errors.masses > 0, normals.table.terms)
        return points, _turn(normals, chords, np.zeros(len(gaps)), chords, gaps) != 0


class Alternation:
    """The paper's: C_R̄ moves towards N (eq. 4), and on the next pass C_R towards P (eq. 5).

    The centroid of the rest has every term. So only the label's own is kept, and the other follows
    from W = C_R − C_R̄.
    """

    default_passes = 24

    def __init__(self, centroids: DenseTable) -> None:
        labels = centroids.labels // 2
        own = transposed([entries_of(centroids._replace(labels=labels))], labels)
        self.own, self.own_is_negative = concatenate([own, own]), np.arange(2 * labels) >= labels
        self.negative_next = np.ones(2 * labels, bool)

    def rotate(
        self, normals: Normals, points: Rows, errors: Errors, gaps: Doubles
    ) -> tuple[Rows, Flags]:
        """Turn until W·P − W·N is `gaps`. Returns the new points, and which planes could turn."""
        terms, (rejected, accepted) = normals.table.terms, np.split(errors.masses > 0, 2)
        negative = accepted & (self.negative_next | ~rejected)
        self.negative_next, wrong = ~negative, rejected | accepted
        points, chords = _moved(points, errors, np.append(wrong & ~negative, negative), terms)

        # W moves along P − C_R or C_R̄ − N: ±(point − own centroid), less W if the rest's moves.
        signs, own_moves = np.where(negative, -1.0, 1.0) * wrong, negative == self.own_is_negative
        targets = take_rows(points, np.arange(len(wrong)) + len(wrong) * negative)
        directions = blended(targets, signs, self.own, -signs, terms)
        steps = _turn(normals, directions, np.where(own_moves, 0.0, -1.0), chords, gaps)  # α or β
        own_steps = steps * signs * own_moves
        self.own = blended(self.own, np.ones(len(steps)), directions, own_steps, terms)
        return points, steps != 0


def _moved(points: Rows, errors: Errors, moving: Flags, terms: int) -> tuple[Rows, Rows]:
    """The points, with those of the moving sides at the centroid of their errors, and the chord
    P − N of each plane that has such a side."""
    shares, planes = moving / np.where(moving, errors.masses, 1), len(moving) // 2
    points = blended(errors.sums, shares, points, np.where(moving, 0.0, 1.0), terms)
    ones = np.where(moving[:planes] | moving[planes:], 1.0, 0.0)
    return points, blended(points, ones, rows_between(points, planes, 2 * planes), -ones, terms)


def heights(normals: Normals, points: Rows) -> Doubles:
    """For each plane, the product W·P of its normal and its row of `points`."""
    products = np.empty(normals.table.labels)
    _fill_heights(normals.table, points, products)
    return products


def _turn(
    normals: Normals, directions: Rows, shares: Doubles, chords: Rows, gaps: Doubles
) -> Doubles:
    """W ← W + step · (direction + share · W), with the step that makes W·chord the gap.

    Returns the steps: 0 for a plane whose direction would hardly change that product.
    """
    table, squares, changed = normals
    products = np.empty((3, table.labels))
    _inner_products(directions, chords, np.zeros(table.terms, np.float32), products)
    reach, direction_squares, chord_squares = products
    height = heights(normals, chords)
    if shares.any():
        reach += shares * height
        direction_squares += shares * (2 * heights(normals, directions) + shares * squares)
    turns = reach**2 > _NEARLY_PARALLEL**2 * np.abs(direction_squares) * chord_squares
    steps = np.divide(gaps - height, reach, out=np.zeros(len(gaps)), where=turns)
    if shares.any():
        scale_labels(table, 1 + steps * shares)
        # Only where it changed, or a plane would depend on those that share its table.
        squares[:], changed[:] = np.where(shares, squared_norms(table), squares), ~np.uint32(0)
    _add_to_normals(normals, steps, directions)
    return np.asarray(steps)


@kernel
def _fill_heights(table: DenseTable, points: Rows, products: Doubles) -> None:
    for plane in range(table.labels):
        terms, values = row_at(points, plane)
        total = 0.0
        for i in range(len(terms)):
            total += double(values[i]) * get_weight(table, terms[i], plane)
        products[plane] = total


@kernel
def _inner_products(left: Rows, right: Rows, zeros: Floats, out: Doubles) -> None:
    """For each pair of rows: a·b, a·a and b·b."""
    for index in range(out.shape[1]):
        a, b = row_at(left, index), row_at(right, index)
        across = a_squares = b_squares = 0.0
        for i in range(len(b.terms)):
            zeros[b.terms[i]] = b.values[i]
            b_squares += double(b.values[i]) ** 2
        for i in range(len(a.terms)):
            across += double(a.values[i]) * zeros[a.terms[i]]
            a_squares += double(a.values[i]) ** 2
        for term in b.terms:
            zeros[term] = 0
        out[0, index], out[1, index], out[2, index] = across, a_squares, b_squares


@kernel
def _add_to_normals(normals: Normals, steps: Doubles, directions: Rows) -> None:
    for plane in range(len(steps)):
        terms, values = row_at(directions, plane)
        growth = 0.0
        for i in range(len(terms)):
            old = get_weight(normals.table, terms[i], plane)
            new = single(old + steps[plane] * values[i])
            set_weight(normals.table, terms[i], plane, new)
            normals.changed[terms[i]] |= 1 << plane
            growth += double(new) * new - double(old) * old
        normals.squared_norms[plane] = max(normals.squared_norms[plane] + growth, 0.0)
