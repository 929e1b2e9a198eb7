"""Rearrangements of streams of elements.

A stream goes on after an element fails. A generator or `islice` would end there, and silently lose
the rest, so neither is handed on.
"""

from __future__ import annotations

import collections
import contextvars
import functools
import itertools
import operator
import os
import random
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, TypeVar

from tinytf import _native, errors, logging

T = TypeVar("T")

_BLOCKS_PER_CALL = 64
_END: Any = object()

_unseeded = random.Random()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unseeded.seed)

# Set on a thread that computes elements for another. It returns if they are still wanted.
demand: contextvars.ContextVar[Callable[[], object]] = contextvars.ContextVar(
    "demand", default=lambda: None
)


def await_demand() -> None:
    """Pause a pipeline that has timed out or end one that is dropped, since it may be endless."""
    demand.get()()


def random_words(seeds: tuple[int, ...]) -> Iterator[int]:
    """Philox's 32-bit words. Two zeros ask for arbitrary ones, which differ in forked children."""
    if seeds == (0, 0):
        return iter(functools.partial(_unseeded.getrandbits, 32), None)
    blocks = (
        _native.random_words(seeds, first, _BLOCKS_PER_CALL)
        for first in itertools.count(0, _BLOCKS_PER_CALL)
    )
    return itertools.chain.from_iterable(blocks)


def _steps(step: Callable[[], T]) -> Iterator[T]:
    """The results of `step`, until it raises `StopIteration`."""
    return itertools.starmap(step, itertools.repeat(()))


def shuffled(elements: Iterable[T], buffer_size: int | None, words: Iterator[int]) -> Iterator[T]:
    """Draws from a buffer that is refilled before each draw, in TensorFlow's order."""
    source = iter(elements)
    buffer: list[T] = []
    # The waiting elements are buffer[start:], so that a draw moves only one other.
    start = count = 0

    def draw() -> T:
        nonlocal start, count
        for element in source:
            buffer.append(element)
            count += 1
            if count == buffer_size:
                break
        if not count:
            raise StopIteration
        index = start + next(words) % count
        chosen, buffer[index] = buffer[index], buffer[start]
        start, count = start + 1, count - 1
        if start > count:
            del buffer[:start]
            start = 0
        return chosen

    return _steps(draw)


def repeated(epoch: Callable[[], Iterable[T]], count: int) -> Iterator[T]:
    """`count` epochs; endless if that is negative, unless an epoch is empty."""
    current: Iterator[T] | None = None

    def first() -> T:
        nonlocal current, count
        if current is not None:
            raise StopIteration
        await_demand()
        current, count = iter(epoch()), count - 1
        if (element := next(current, _END)) is _END:
            count = max(count, 0)
            raise StopIteration
        return element

    def parts() -> Iterator[Any]:
        nonlocal current
        while count:
            current = None
            yield _steps(first)
            yield current

    # A chain goes on after a part fails, and runs no Python for the other elements.
    return itertools.chain.from_iterable(parts())


def _flattened(streams: Iterator[Iterator[T]]) -> Iterator[T]:
    current: Iterator[T] | None = None

    def advance() -> T:
        nonlocal current
        current = next(streams, None)
        raise StopIteration

    def parts() -> Iterator[Iterator[T]]:
        yield _steps(advance)
        while current is not None:
            yield current
            yield _steps(advance)

    return itertools.chain.from_iterable(parts())


def taken(elements: Iterable[T], count: int) -> Iterable[T]:
    """The first `count` elements; all, if that is negative."""
    pairs = zip(range(count), elements, strict=False)
    return elements if count < 0 else map(operator.itemgetter(1), pairs)


def strided(elements: Iterable[T], first: int, step: int) -> Iterator[T]:
    """Every `step`th element, from number `first` on."""
    return itertools.compress(elements, (n >= 0 and n % step == 0 for n in itertools.count(-first)))


def chunked(elements: Iterable[T], size: int, drop_remainder: bool) -> Iterator[list[T]]:
    """Lists of `size` consecutive elements."""
    source = iter(elements)
    chunks = iter(lambda: list(itertools.islice(source, size)), [])
    return filter(lambda chunk: len(chunk) == size or not drop_remainder, chunks)


def sliding(
    elements: Iterable[T], size: int, shift: int, stride: int, drop_remainder: bool
) -> Iterator[list[T]]:
    """Lists of `size` elements that lie `stride` apart; each starts `shift` after the last."""
    source, span = iter(elements), (size - 1) * stride + 1
    buffer: list[T] = []
    # How many elements lie between the buffer's end and the next window.
    gap = 0

    def step() -> list[T]:
        nonlocal gap
        while gap:
            next(source)
            gap -= 1
        buffer.extend(itertools.islice(source, span - len(buffer)))
        if len(buffer) < (span if drop_remainder else 1):
            raise StopIteration
        window, gap = buffer[::stride], max(shift - len(buffer), 0)
        del buffer[:shift]
        return window

    return _steps(step)


def interleaved(
    streams: Iterable[Iterable[T]], cycle_length: int = 1, block_length: int = 1
) -> Iterator[T]:
    """Blocks from `cycle_length` streams in turn. An ended stream's place goes to the next one."""
    waiting = map(iter, streams)
    if cycle_length == 1:
        return _flattened(waiting)
    cycle: collections.deque[Iterator[T]] = collections.deque()
    given = 0

    def step() -> T:
        nonlocal given
        while True:
            cycle.extend(itertools.islice(waiting, cycle_length - len(cycle)))
            if not cycle:
                raise StopIteration
            element = next(cycle[0], _END)
            if element is not _END:
                given = (given + 1) % block_length
                cycle.rotate(0 if given else -1)
                return element
            cycle.popleft()
            given = 0

    return _steps(step)


def grouped(
    elements: Iterable[T], key_of: Callable[[T], int], size_of: Callable[[int], int]
) -> Iterator[tuple[int, list[T]]]:
    """A key and its elements whenever they reach its size; at the end, the rest by key."""
    source, size_for = iter(elements), functools.cache(size_of)
    groups: dict[int, list[T]] = {}
    rest: list[tuple[int, list[T]]] = []

    def step() -> tuple[int, list[T]]:
        for element in source:
            key = key_of(element)
            if size_for(key) <= 0:
                message = f"The window size must be positive, not {size_for(key)}"
                raise errors.InvalidArgumentError(None, None, message)
            groups.setdefault(key, []).append(element)
            if len(groups[key]) == size_for(key):
                return key, groups.pop(key)
        if not rest:
            rest.extend(sorted(groups.items(), reverse=True))
            groups.clear()
        if not rest:
            raise StopIteration
        return rest.pop()

    return _steps(step)


def remembered(elements: Iterable[T], keep: Callable[[list[T]], Any]) -> Iterator[T]:
    """The same elements. At their end, `keep` gets them all."""
    source = iter(elements)
    seen: list[T] = []

    def step() -> T:
        element = next(source, _END)
        if element is _END:
            keep(seen)
            raise StopIteration
        seen.append(element)
        return element

    return _steps(step)


def distinct(elements: Iterable[T], key_of: Callable[[T], Hashable]) -> Iterator[T]:
    """The first element with each key."""
    first: dict[Hashable, object] = {}
    return filter(lambda e: first.setdefault(key_of(e), mark := object()) is mark, elements)


def without_failures(elements: Iterable[T], warns: bool) -> Iterator[T]:
    """The elements that raise no `OpError`. A time-out is no fault of an element."""
    source = iter(elements)

    def step() -> T:
        while True:
            await_demand()
            try:
                return next(source)
            except errors.OpError as error:
                if isinstance(error, (errors.DeadlineExceededError, errors.CancelledError)):
                    raise
                if warns:
                    logging.warning("A dataset dropped an element: %s", error.message)

    return _steps(step)
