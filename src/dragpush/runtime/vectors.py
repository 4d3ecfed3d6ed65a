"""Dense vectors, inside kernels."""

from dragpush.runtime.arrays import Floats, double
from dragpush.runtime.kernel import loop, summing


@summing
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += double(left[i]) * right[i]
    return total


@loop
def subtract(left: Floats, right: Floats, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = left[i] - right[i]


@loop
def add_scaled(out: Floats, factor: float, vector: Floats) -> None:
    for i in range(len(out)):
        out[i] += factor * vector[i]


@loop
def copy(vector: Floats, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = vector[i]
