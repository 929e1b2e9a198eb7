"""Cells around another cell."""

from __future__ import annotations

import hashlib
from typing import Any

from tinytf import nest
from tinytf._core.scopes import current_context
from tinytf._core.tensor import Tensor
from tinytf._layers.rnn_cells import LSTMStateTuple, RNNCell
from tinytf._ops import math_ops
from tinytf._ops.random_ops import dropout, uniform
from tinytf.tensor_shape import TensorShape


class _Wrapper(RNNCell):
    """A cell around another, which adds nothing to the names of its variables."""

    def __init__(self, cell: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not all(hasattr(cell, name) for name in ("state_size", "output_size", "__call__")):
            raise TypeError(f"Expected an RNNCell, not {cell!r}")
        self.wrapped_cell = cell

    @property
    def state_size(self) -> Any:
        return self.wrapped_cell.state_size

    @property
    def output_size(self) -> Any:
        return self.wrapped_cell.output_size

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        return self.wrapped_cell.zero_state(batch_size, dtype)


class ResidualWrapper(_Wrapper):
    """Adds a cell's inputs to its outputs, or combines them by `residual_fn`."""

    def __init__(self, cell: Any, residual_fn: Any = None, **kwargs: Any) -> None:
        super().__init__(cell, **kwargs)
        self._combine = residual_fn or (lambda x, y: nest.map_structure(math_ops.add, x, y))

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        outputs, state = self.wrapped_cell(inputs, state, scope=scope)
        return self._combine(inputs, outputs), state


class DeviceWrapper(_Wrapper):
    """Assigns a cell's operations to a device."""

    def __init__(self, cell: Any, device: Any, **kwargs: Any) -> None:
        super().__init__(cell, **kwargs)
        self._device = device

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        with current_context().device(self._device):
            return self.wrapped_cell(inputs, state, scope=scope)


class DropoutWrapper(_Wrapper):
    """Drops elements of a cell's inputs, outputs and state, but never of an LSTM's memory.

    If `variational_recurrent`, every step of a run drops the same elements.
    """

    def __init__(
        self,
        cell: Any,
        input_keep_prob: Any = 1.0,
        output_keep_prob: Any = 1.0,
        state_keep_prob: Any = 1.0,
        variational_recurrent: bool = False,
        input_size: Any = None,
        dtype: Any = None,
        seed: int | None = None,
        dropout_state_filter_visitor: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(cell, dtype=dtype, **kwargs)
        if dropout_state_filter_visitor is not None:
            raise NotImplementedError("tinytf's DropoutWrapper has no state filter visitor")
        self._keep = {
            "input": input_keep_prob,
            "output": output_keep_prob,
            "state": state_keep_prob,
        }
        for part, keep in self._keep.items():
            if isinstance(keep, (int, float)) and not 0 <= keep <= 1:
                raise ValueError(f"{part}_keep_prob must be between 0 and 1, not {keep}")
        self._seed = seed
        # For each part, the draws that a variational wrapper uses at every step.
        self._noise: dict[str, list[Tensor]] = {}
        if variational_recurrent:
            sizes = {"input": input_size, "state": cell.state_size, "output": cell.output_size}
            if dtype is None or (input_size is None and self._drops("input")):
                raise ValueError("Variational dropout needs a dtype, and input_size for inputs")
            for part in filter(self._drops, sizes):
                self._noise[part] = [
                    uniform(
                        [1, *TensorShape(size).as_list()], dtype=dtype, seed=_salted(seed, part, at)
                    )
                    for at, size in enumerate(nest.flatten(sizes[part]))
                ]

    def _drops(self, part: str) -> bool:
        return not isinstance(self._keep[part], (int, float)) or self._keep[part] < 1

    def _drop(self, part: str, values: Any) -> Any:
        keep, leaves = self._keep[part], nest.flatten(values)
        if not self._drops(part):
            return values
        memories = {id(memory) for memory in _memories(values)}
        for index, leaf in enumerate(leaves):
            if id(leaf) in memories:
                continue
            if self._noise:
                leaves[index] = leaf / keep * math_ops.floor(self._noise[part][index] + keep)
            else:
                leaves[index] = dropout(leaf, keep, seed=_salted(self._seed, part, index))
        return nest.pack_sequence_as(values, leaves)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        outputs, state = self.wrapped_cell(self._drop("input", inputs), state, scope=scope)
        state = self._drop("state", state)
        return self._drop("output", outputs), state


def _memories(state: Any) -> list[Any]:
    if isinstance(state, LSTMStateTuple):
        return [state.c]
    items = state if isinstance(state, (list, tuple)) else ()
    return [memory for item in items for memory in _memories(item)]


def _salted(seed: int | None, part: str, index: int) -> int | None:
    """A seed for each dropped tensor, the same as TensorFlow derives."""
    if seed is None:
        return None
    digest = hashlib.md5(f"{seed}{part}_{index}".encode(), usedforsecurity=False)
    return int(digest.hexdigest()[:8], 16) & 0x7FFFFFFF
