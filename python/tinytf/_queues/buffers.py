"""What a queue holds while a session runs."""

from __future__ import annotations

import collections
import dataclasses
import heapq
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tinytf import dtypes, errors, protos
from tinytf._queues.waiting import Awaited
from tinytf.data._elements import stack_padded
from tinytf.data._streams import random_words
from tinytf.tensor_shape import TensorShape

Element = Sequence[np.ndarray]


@dataclasses.dataclass(eq=False)
class _Request:
    count: int


def _invalid(message: str) -> errors.OpError:
    return errors.InvalidArgumentError(None, None, message)


class FIFOQueue(Awaited):
    """A dequeue takes all of its elements at once, so one that is interrupted loses none."""

    _pads = False

    def __init__(self, node: protos.NodeDef) -> None:
        super().__init__(node.name)
        self.dtypes = [*map(dtypes.as_dtype, node.attr["component_types"].list.type)]
        self._shapes = [*map(TensorShape, node.attr["shapes"].list.shape)]
        self._capacity = math.inf if node.attr["capacity"].i < 0 else node.attr["capacity"].i
        self._elements: Any = collections.deque()
        # How many elements must stay while the queue is open.
        self._reserve = 0
        self.is_closed = self._are_enqueues_cancelled = False
        self._configure(node)
        if len(self._shapes) not in (0, len(self.dtypes)):
            raise _invalid(f"The queue '{self.name}' needs a shape for each of its dtypes")

    def _configure(self, node: protos.NodeDef) -> None:
        """Read the attributes that only this kind has."""

    def _push(self, element: Element) -> None:
        self._elements.append(element)

    def _pop(self) -> Element:
        return self._elements.popleft()

    def __len__(self) -> int:
        return len(self._elements)

    def check(self, arrays: Element, batch_axes: int) -> None:
        """Refuse components that do not fit."""
        found = [array.dtype for array in arrays]
        if found != [np.dtype(dtype.as_numpy_dtype) for dtype in self.dtypes]:
            raise _invalid(f"The queue '{self.name}' holds {self.dtypes}, not {found}")
        shapes = [array.shape for array in arrays]
        if batch_axes and (() in shapes or len({shape[0] for shape in shapes}) > 1):
            raise _invalid(f"The shapes {shapes} must have the same first size")
        for wanted, shape in zip(self._shapes, shapes, strict=False):
            if not wanted.is_compatible_with(shape[batch_axes:]):
                raise _invalid(f"The queue '{self.name}' holds {wanted}, not {shape[batch_axes:]}")

    def _room(self) -> float:
        """A waiting batch has room of its own, so it may be larger than the capacity."""
        takers: Any = self._lines["dequeue"]
        return self._capacity - len(self) + (takers[0].count - 1 if takers else 0)

    def _closed_error(self) -> errors.OpError:
        return errors.CancelledError(None, None, f"The queue '{self.name}' is closed")

    def put(self, elements: Sequence[Element], extra_room: int) -> None:
        """Add elements as room comes free, with no others between them."""
        if self.is_closed:
            raise self._closed_error()
        with self._turn("enqueue", object()), self._changed:
            for element in elements:
                if self._room() + extra_room <= 0:
                    self._changed.notify_all()
                self._wait_until(
                    lambda: self._are_enqueues_cancelled or self._room() + extra_room > 0
                )
                if self._are_enqueues_cancelled:
                    raise self._closed_error()
                self._push(element)

    def _is_finished(self) -> bool:
        return self.is_closed and not self._lines["enqueue"]

    def take(self, count: int, allows_fewer: bool = False) -> list[Element]:
        """The next `count` elements."""
        if count < 0:
            raise _invalid(f"Cannot dequeue {count} elements")
        if count == 0:
            return []
        with self._turn("dequeue", _Request(count)), self._changed:
            self._changed.notify_all()
            self._wait_until(
                lambda: (
                    len(self) >= count + (0 if self.is_closed else self._reserve)
                    or self._is_finished()
                )
            )
            if len(self) < (1 if allows_fewer else count):
                raise errors.OutOfRangeError(
                    None,
                    None,
                    f"The queue '{self.name}' is closed and has insufficient elements "
                    f"(requested {count}, current size {len(self)})",
                )
            # Its room is gone with it.
            self._lines["dequeue"].popleft()
            return [self._pop() for _ in range(min(count, len(self)))]

    def take_batch(self, count: int, allows_fewer: bool) -> list[np.ndarray]:
        """The next `count` elements, with each component stacked."""
        is_known = (
            (lambda shape: shape.rank is not None) if self._pads else TensorShape.is_fully_defined
        )
        if not self._shapes or not all(map(is_known, self._shapes)):
            raise _invalid(f"The queue '{self.name}' needs shapes to give several elements at once")
        columns = [*zip(*self.take(count, allows_fewer), strict=True)] or [()] * len(self.dtypes)
        return [*map(self._stack, columns, self._shapes, self.dtypes)]

    def _stack(self, values: Element, shape: TensorShape, dtype: dtypes.DType) -> np.ndarray:
        if not values:
            return np.empty([0, *(size or 0 for size in shape.as_list())], dtype.as_numpy_dtype)
        if self._pads:
            return stack_padded(values, None, b"" if dtype is dtypes.string else 0)
        return np.stack(values)

    def close(self, cancels_enqueues: bool) -> None:
        """Refuse new elements. Those that wait for room still come, unless they are cancelled."""
        with self._changed:
            self.is_closed = True
            self._are_enqueues_cancelled |= cancels_enqueues
            self._changed.notify_all()


class PaddingFIFOQueue(FIFOQueue):
    _pads = True


class RandomShuffleQueue(FIFOQueue):
    """Draws in TensorFlow's order for the same seeds."""

    def _configure(self, node: protos.NodeDef) -> None:
        self._elements, self._reserve = [], node.attr["min_after_dequeue"].i
        self._words = random_words((node.attr["seed"].i, node.attr["seed2"].i))
        if not 0 <= self._reserve < self._capacity:
            raise _invalid(f"min_after_dequeue of '{self.name}' must be from 0 to below capacity")

    def _pop(self) -> Element:
        elements, index = self._elements, next(self._words) % len(self._elements)
        elements[index], elements[-1] = elements[-1], elements[index]
        return elements.pop()


class PriorityQueue(FIFOQueue):
    """The first component is the priority. The lowest goes first."""

    def _configure(self, node: protos.NodeDef) -> None:
        self._elements, self._arrivals = [], itertools.count()
        self.dtypes.insert(0, dtypes.int64)
        if self._shapes:
            self._shapes.insert(0, TensorShape([]))

    def _push(self, element: Element) -> None:
        if element[0].shape:
            raise _invalid(f"A priority must be a scalar, not of shape {element[0].shape}")
        heapq.heappush(self._elements, (int(element[0]), next(self._arrivals), element))

    def _pop(self) -> Element:
        return heapq.heappop(self._elements)[2]


KINDS = {
    kind.__name__: kind for kind in (FIFOQueue, PaddingFIFOQueue, PriorityQueue, RandomShuffleQueue)
}
