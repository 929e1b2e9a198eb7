"""Layers that run a cell over each sequence of a batch."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tinytf import nest
from tinytf._core import raw_ops
from tinytf._core.scopes import control_dependencies
from tinytf._core.tensor import Tensor
from tinytf._keras import weights
from tinytf._keras.input_spec import as_shapes, is_shape
from tinytf._keras.layer import parameters_of, scope_name
from tinytf._keras.layers import cells
from tinytf._keras.layers.scan import rnn
from tinytf._keras.layers.standard import Shape, Standard
from tinytf._keras.utils.dialects import Since, by_dialect
from tinytf._layers.base import snake_case
from tinytf._layers.rnn_cells import RNNCell
from tinytf._ops import array_ops, math_ops
from tinytf.tensor_shape import TensorShape

KEEPS_MASK = by_dialect(True, True, Since((3, 16), False, True), is_own=True)


class Recurrent(Standard):
    """What all recurrent layers share. A list of inputs is the sequences, then the first states."""

    return_sequences: bool = False
    return_state: bool = False
    go_backwards: bool = False
    stateful: bool = False
    unroll: bool = False
    time_major: bool = False
    zero_output_for_mask: bool = False
    # Whether the returned sequences have the mask of the inputs.
    keeps_mask: bool = KEEPS_MASK
    drops_mask_beside_state: bool = by_dialect(False, False, True, is_own=True)
    _untracked = ("states",)
    _num_constants = 0
    if TYPE_CHECKING:
        cell: Any

    def __init__(self, *args: Any, num_constants: int = 0, **kwargs: Any) -> None:
        if "input_shape" not in kwargs and {"input_dim", "input_length"} & set(kwargs):
            kwargs["input_shape"] = kwargs.pop("input_length", None), kwargs.pop("input_dim", None)
        super().__init__(*args, **kwargs)
        self._num_constants = num_constants
        self._masks_only_lone_inputs = self.drops_mask_beside_state
        self.states: list[Any] = [None] * len(nest.flatten(self.cell.state_size))

    def _state_shapes(self, item_shape: Shape) -> list[list[Any]]:
        sizes = nest.flatten(self.cell.state_size)
        return [[item_shape[0], *TensorShape(size).as_list()] for size in sizes]

    def _item_shape(self, shape: Any) -> Any:
        """The shape of one step's input."""
        if not is_shape(shape):
            parts = shape.values() if isinstance(shape, dict) else shape
            items = [self._item_shape(part) for part in parts]
            return dict(zip(shape, items, strict=True)) if isinstance(shape, dict) else items
        self._require(len(shape) > 2, f"the axes batch, time and features, not the shape {shape}")
        return as_shapes([shape[int(self.time_major)], *shape[2:]])

    def build(self, input_shape: Any) -> None:
        has_states = isinstance(input_shape, list) and not is_shape(input_shape)
        if has_states and len(input_shape[-1]) < len(input_shape[0]):
            input_shape = input_shape[0]
        item_shape = self._item_shape(input_shape)
        is_waiting = isinstance(self.cell, RNNCell) or "constants" in parameters_of(self.cell.call)
        if not (getattr(self.cell, "built", True) or is_waiting):
            self.cell.build(item_shape)
        if self.stateful:
            shapes = self._state_shapes(item_shape)
            self._require(
                None not in shapes[0], "a known batch size to be stateful: give Input one"
            )
            name = f"{scope_name(self.name)}/state"
            self.states = [
                weights.make_weight(name, it, self.dtype, array_ops.zeros, False) for it in shapes
            ]

    def reset_states(self, states: Any = None) -> None:
        """Set the states that a stateful layer keeps between calls, by default to zeros."""
        if self.stateful and self.built:
            zeros = [np.zeros(state.shape.as_list()) for state in self.states]
            given = (
                zeros
                if states is None
                else states
                if isinstance(states, (list, tuple))
                else [states]
            )
            weights.write(self.states, given, f"the states of '{self.name}'")

    reset_state = reset_states

    def get_initial_state(self, batch_size: Any) -> list[Any]:
        """The states to start from, for a batch size or for the inputs."""
        if array_ops.is_tensor(batch_size) and batch_size.shape.rank:
            batch_size = array_ops.sizes_or_tensors(batch_size)[int(self.time_major)]
        return cells.initial_states(self.cell, batch_size, self.compute_dtype)

    def _first_states(self, sequences: Tensor) -> list[Any]:
        return self.get_initial_state(sequences)

    def _start(self, given: Any, sequences: Tensor) -> list[Any]:
        """The first states, nested as the cell's sizes are."""
        if given is None and not self.stateful:
            return self._first_states(sequences)
        flat = [
            math_ops.cast(x, self.compute_dtype)
            for x in nest.flatten(self.states if given is None else given)
        ]
        self._require(len(flat) == len(self.states), f"{len(self.states)} states, not {len(flat)}")
        sizes = self.cell.state_size
        return list(nest.pack_sequence_as(sizes, flat)) if nest.is_nested(sizes) else flat

    def _keep(self, states: Any, results: Any) -> Any:
        """`results`, once the states are stored for the next call."""
        pairs = zip(self.states, nest.flatten(states), strict=True)
        stored = [raw_ops.AssignVariableOp(resource=it._handle, value=value) for it, value in pairs]
        with control_dependencies([op for op in stored if op is not None]):
            return nest.map_structure(array_ops.identity, results)

    def call(
        self,
        inputs: Any,
        initial_state: Any = None,
        mask: Any = None,
        training: Any = None,
        constants: Any = None,
    ) -> Any:
        if isinstance(inputs, list):
            end = len(inputs) - self._num_constants
            initial_state, constants = inputs[1:end] or initial_state, inputs[end:] or constants
            inputs = inputs[0]
        extra = {} if constants is None else {"constants": nest.flatten(constants)}

        def step(item: Any, states: Any) -> Any:
            if isinstance(self.cell, RNNCell):
                return self.cell(
                    item, nest.pack_sequence_as(self.cell.state_size, nest.flatten(states))
                )
            return self.cell(item, list(states), **extra)

        cells.set_scanned(self.cell, True)
        try:
            last, outputs, states = rnn(
                step,
                inputs,
                self._start(initial_state, nest.flatten(inputs)[0]),
                self.go_backwards,
                nest.flatten(mask)[0],
                unroll=self.unroll,
                time_major=self.time_major,
                zero_output_for_mask=self.zero_output_for_mask,
                return_all_outputs=self.return_sequences,
            )
        finally:
            cells.set_scanned(self.cell, False)
        output = outputs if self.return_sequences else last
        results = [output, *states] if self.return_state else output
        return self._keep(states, results) if self.stateful else results

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        kept = nest.flatten(mask)[0] if self.return_sequences and self.keeps_mask else None
        return [kept] + [None] * len(self.states) if self.return_state else kept


class RNN(Recurrent):
    """Runs a cell, or a list of stacked cells, over each sequence."""

    cell: Any
    _positional = "cell return_sequences return_state go_backwards stateful unroll"

    def _prepare(self) -> None:
        if isinstance(self.cell, (list, tuple)):
            self.cell = cells.StackedRNNCells(list(self.cell), dtype=self.dtype_policy)
        is_cell = hasattr(self.cell, "call") and hasattr(self.cell, "state_size")
        self._require(is_cell, f"a cell with call and state_size, not {self.cell!r}")


class _OfStandardCell(Recurrent):
    _cell_kind: ClassVar[type[Standard]]

    def _prepare(self) -> None:
        super()._prepare()
        options = {name: getattr(self, name) for name in self._cell_kind._defaults}
        name = snake_case(self._cell_kind.__name__)
        self.cell = self._cell_kind(name=name, dtype=self.dtype_policy, **options)


class SimpleRNN(_OfStandardCell, cells.SimpleOptions):
    """A dense layer whose last output joins its next input."""

    _cell_kind = cells.SimpleRNNCell


class GRU(_OfStandardCell, cells.GRUOptions):
    """A gated recurrent unit over each sequence."""

    _cell_kind = cells.GRUCell


class LSTM(_OfStandardCell, cells.LSTMOptions):
    """Long short-term memory over each sequence."""

    _cell_kind = cells.LSTMCell


class _ConvLSTM(_OfStandardCell, cells.ConvLSTMOptions):
    _cell_kind = cells.ConvLSTMCell

    def _state_shapes(self, item_shape: Shape) -> list[list[Any]]:
        return [self.cell.state_shape(item_shape)] * 2

    def _first_states(self, sequences: Tensor) -> list[Any]:
        sizes = array_ops.sizes_or_tensors(sequences)
        shapes = self._state_shapes([sizes[int(self.time_major)], *sizes[2:]])
        return [array_ops.zeros(shape, self.compute_dtype) for shape in shapes]


class ConvLSTM1D(_ConvLSTM):
    """Long short-term memory over sequences of vectors with a spatial axis."""

    rank = 1


class ConvLSTM2D(_ConvLSTM):
    """Long short-term memory over sequences of images."""

    rank = 2


class ConvLSTM3D(_ConvLSTM):
    """Long short-term memory over sequences of volumes."""

    rank = 3
