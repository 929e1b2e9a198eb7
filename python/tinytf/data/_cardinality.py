"""How many elements a dataset has, as far as that is known without running it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tinytf.data._functions import Parameter

INFINITE_CARDINALITY = -1
UNKNOWN_CARDINALITY = -2

# Asked only when needed, since a tensor whose value was looked at can no longer be fed.
Count = Callable[[], int]


def unknown() -> int:
    return UNKNOWN_CARDINALITY


def by(formula: Callable[..., int], count: Count, *parameters: Parameter) -> Count:
    """`formula` of a count that is known or infinite, and of the parameters' values."""

    def derived() -> int:
        known, values = count(), [parameter.static_value() for parameter in parameters]
        if known == UNKNOWN_CARDINALITY or any(value is None for value in values):
            return UNKNOWN_CARDINALITY
        return formula(known, *map(int, values))

    return derived


def windows(count: int, size: int, shift: int, stride: int, drops: int) -> int:
    if count < 0 or min(size, shift, stride) < 1:
        return count if count < 0 else UNKNOWN_CARDINALITY
    return len(range(0, count - (size - 1) * stride if drops else count, shift))


def batches(count: int, size: int, drops: int) -> int:
    return windows(count, size, size, 1, drops)


def shard(count: int, step: int, first: int) -> int:
    return count if count < 0 else len(range(first, count, max(step, 1)))


def taken(count: int, most: int) -> int:
    return shortest([count, max(most, INFINITE_CARDINALITY)])


def skipped(count: int, first: int) -> int:
    return 0 if first < 0 else shard(count, 1, first)


def repeated(count: int, epochs: int) -> int:
    return INFINITE_CARDINALITY if count and epochs and min(count, epochs) < 0 else count * epochs


def shortest(counts: Iterable[int]) -> int:
    bounded = (count for count in counts if count != INFINITE_CARDINALITY)
    return min(bounded, default=INFINITE_CARDINALITY)


def total(first: int, second: int) -> int:
    if INFINITE_CARDINALITY in (first, second):
        return INFINITE_CARDINALITY
    return UNKNOWN_CARDINALITY if min(first, second) < 0 else first + second
