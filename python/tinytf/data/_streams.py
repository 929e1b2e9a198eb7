"""Rearrangements of streams of elements."""

from __future__ import annotations

import collections
import itertools
import secrets
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from tinytf import _native

T = TypeVar("T")

_BLOCKS_PER_CALL = 64


def random_words(seeds: tuple[int, ...]) -> Iterator[int]:
    """Philox's 32-bit words. Two zeros stand for fresh seeds."""
    if seeds == (0, 0):
        seeds = secrets.randbits(64), secrets.randbits(64)
    for first in itertools.count(0, _BLOCKS_PER_CALL):
        yield from _native.random_words(seeds, first, _BLOCKS_PER_CALL)


def shuffled(elements: Iterable[T], buffer_size: int | None, words: Iterator[int]) -> Iterator[T]:
    """Draws from a buffer that is refilled after each draw, in TensorFlow's order."""
    source = iter(elements)
    buffer = list(itertools.islice(source, buffer_size))
    # The waiting elements are buffer[start:], so that a draw moves only one other.
    start = 0
    while start < len(buffer):
        index = start + next(words) % (len(buffer) - start)
        chosen, buffer[index] = buffer[index], buffer[start]
        start += 1
        if 2 * start > len(buffer):
            del buffer[:start]
            start = 0
        yield chosen
        buffer.extend(itertools.islice(source, 1))


def repeated(epoch: Callable[[], Iterable[T]], count: int) -> Iterator[T]:
    """`count` epochs; endless if that is negative, unless an epoch is empty."""
    for _ in range(count) if count >= 0 else itertools.count():
        is_empty = True
        for element in epoch():
            is_empty = False
            yield element
        if is_empty and count < 0:
            return


def chunked(elements: Iterable[T], size: int, drop_remainder: bool) -> Iterator[list[T]]:
    """Lists of `size` consecutive elements."""
    source = iter(elements)
    chunks = iter(lambda: list(itertools.islice(source, size)), [])
    return (chunk for chunk in chunks if len(chunk) == size or not drop_remainder)


def interleaved(
    streams: Iterable[Iterable[T]], cycle_length: int, block_length: int
) -> Iterator[T]:
    """Blocks from `cycle_length` streams in turn. An ended stream's place goes to the next one."""
    waiting = map(iter, streams)
    cycle = collections.deque(itertools.islice(waiting, cycle_length))
    while cycle:
        stream, count = cycle.popleft(), 0
        for element in itertools.islice(stream, block_length):
            count += 1
            yield element
        cycle.extend([stream] if count == block_length else itertools.islice(waiting, 1))
