"""One step of a recurrent network. The variables' names and gate orders match checkpoints."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from tinytf import dtypes, nest
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._layers.base import Layer, activation_of, size_at
from tinytf._nn.activations import bias_add
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name
from tinytf._ops.clipping import clip_by_value
from tinytf._state import initializers
from tinytf._state.variable_scope import stored_variables, variable_scope
from tinytf.tensor_shape import TensorShape


class LSTMStateTuple(NamedTuple):
    """An LSTM's memory `c` and last output `h`."""

    c: Any
    h: Any

    @property
    def dtype(self) -> Any:
        """The dtype of both."""
        return self.c.dtype


def _batch_zeros(sizes: Any, batch_size: Any, dtype: Any) -> Any:
    """Zeros of the shape [batch_size, *size] for each of the nested sizes."""
    if isinstance(batch_size, Tensor) and batch_size.shape.rank == 1:
        batch_size = batch_size[0]
    return nest.map_structure(
        lambda size: array_ops.zeros([batch_size, *TensorShape(size).as_list()], dtype), sizes
    )


class RNNCell(Layer):
    """The base of cells: `cell(inputs, state)` gives the output and the next state."""

    @property
    def state_size(self) -> Any:
        """The size of the state, nested as the state is."""
        raise NotImplementedError(f"{type(self).__name__} must define state_size")

    @property
    def output_size(self) -> Any:
        """The size of the output."""
        raise NotImplementedError(f"{type(self).__name__} must define output_size")

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        """A state of zeros."""
        with name_scope(f"{type(self).__name__}ZeroState", None, [batch_size]):
            return _batch_zeros(self.state_size, batch_size, dtype)

    def get_initial_state(
        self, inputs: Any = None, batch_size: Any = None, dtype: Any = None
    ) -> Any:
        """`zero_state`, for a batch like `inputs` if given."""
        if inputs is not None:
            batch_size, dtype = array_ops.shape(inputs)[0], inputs.dtype
        return self.zero_state(batch_size, dtype)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        # A user's cell makes its variables by `get_variable`, or through other layers.
        store = stored_variables()
        count = len(store)
        result = super().__call__(inputs, state, scope=scope)
        for variable in list(store.values())[count:] if len(store) > count else ():
            if variable not in self.variables:
                self._own["trainable" if variable.trainable else "fixed"].append(variable)
        return result


class _Cell(RNNCell):
    """A cell of `num_units` units whose gates are linear in the input and the last output."""

    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        name: Name = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, dtype=dtype, _reuse=reuse, **kwargs)
        self._num_units = num_units
        self._activation = activation_of(activation) or math_ops.tanh

    @property
    def state_size(self) -> Any:
        return self._num_units

    @property
    def output_size(self) -> Any:
        return self._num_units

    def _linear(
        self, prefix: str, input_shape: Any, gates: int, kernel_start: Any, bias_start: Any
    ) -> Callable[[Tensor, Tensor], Tensor]:
        if not dtypes.as_dtype(self.dtype or "float32").real_dtype.is_floating:
            raise ValueError(f"{self.name} takes floats, not {self.dtype}: embed or cast the input")
        shape = [size_at(TensorShape(input_shape), -1, self) + self.output_size]
        shape.append(gates * self._num_units)
        kernel = self.add_weight(f"{prefix}kernel", shape, initializer=kernel_start)
        bias = self.add_weight(f"{prefix}bias", shape[1:], initializer=bias_start or "zeros")
        return lambda x, h: bias_add(math_ops.matmul(array_ops.concat([x, h], 1), kernel), bias)


class BasicRNNCell(_Cell):
    """`activation(concat([inputs, state]) @ kernel + bias)`, as both output and state."""

    def build(self, input_shape: Any) -> None:
        self._step = self._linear("", input_shape, 1, None, None)
        self.built = True

    def call(self, inputs: Any, state: Any) -> Any:
        output = self._activation(self._step(inputs, state))
        return output, output


class GRUCell(_Cell):
    """A gated recurrent unit."""

    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: Name = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)
        self._starts = kernel_initializer, bias_initializer

    def build(self, input_shape: Any) -> None:
        kernel, bias = self._starts
        self._gates = self._linear(
            "gates/", input_shape, 2, kernel, bias or initializers.Constant(1)
        )
        self._candidate = self._linear("candidate/", input_shape, 1, kernel, bias)
        self.built = True

    def call(self, inputs: Any, state: Any) -> Any:
        reset, keep = array_ops.split(math_ops.sigmoid(self._gates(inputs, state)), 2, 1)
        candidate = self._activation(self._candidate(inputs, reset * state))
        output = keep * state + (1 - keep) * candidate
        return output, output


class LSTMCell(_Cell):
    """Long short-term memory, with optional peepholes, clipping and a projected output."""

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        cell_clip: float | None = None,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: float | None = None,
        num_unit_shards: int | None = None,
        num_proj_shards: int | None = None,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Any = None,
        reuse: Any = None,
        name: Name = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)
        if num_unit_shards or num_proj_shards:
            raise NotImplementedError("tinytf does not partition variables: leave out the shards")
        self._use_peepholes, self._initializer = use_peepholes, initializer
        self._cell_clip, self._num_proj, self._proj_clip = cell_clip, num_proj, proj_clip
        self._forget_bias, self._state_is_tuple = forget_bias, state_is_tuple

    @property
    def state_size(self) -> Any:
        sizes = LSTMStateTuple(self._num_units, self.output_size)
        return sizes if self._state_is_tuple else sum(sizes)

    @property
    def output_size(self) -> Any:
        return self._num_proj or self._num_units

    def build(self, input_shape: Any) -> None:
        units, start = self._num_units, self._initializer
        self._gates = self._linear("", input_shape, 4, start, None)
        self._peepholes = {
            gate: self.add_weight(f"w_{gate}_diag", [units], initializer=start)
            for gate in ("fio" if self._use_peepholes else "")
        }
        if self._num_proj:
            shape = [units, self._num_proj]
            self._projection = self.add_weight("projection/kernel", shape, initializer=start)
        self.built = True

    def _gate(self, gate: str, total: Tensor, memory: Tensor) -> Tensor:
        if self._use_peepholes:
            total += self._peepholes[gate] * memory
        return math_ops.sigmoid(total)

    def call(self, inputs: Any, state: Any) -> Any:
        if not self._state_is_tuple:
            state = array_ops.split(state, [self._num_units, self.output_size], 1)
        memory, output = state
        admit, new, forget, emit = array_ops.split(self._gates(inputs, output), 4, 1)
        kept = self._gate("f", forget + self._forget_bias, memory) * memory
        memory = kept + self._gate("i", admit, memory) * self._activation(new)
        if self._cell_clip is not None:
            memory = clip_by_value(memory, -self._cell_clip, self._cell_clip)
        output = self._gate("o", emit, memory) * self._activation(memory)
        if self._num_proj:
            output = math_ops.matmul(output, self._projection)
            if self._proj_clip is not None:
                output = clip_by_value(output, -self._proj_clip, self._proj_clip)
        if self._state_is_tuple:
            return output, LSTMStateTuple(memory, output)
        return output, array_ops.concat([memory, output], 1)


class BasicLSTMCell(LSTMCell):
    """Long short-term memory, without the options of `LSTMCell`."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Any = None,
        reuse: Any = None,
        name: Name = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        kwargs.update(activation=activation, reuse=reuse, name=name, dtype=dtype)
        super().__init__(
            num_units, forget_bias=forget_bias, state_is_tuple=state_is_tuple, **kwargs
        )


class MultiRNNCell(RNNCell):
    """Cells in a stack: each takes the output of the one before."""

    def __init__(self, cells: Any, state_is_tuple: bool = True) -> None:
        super().__init__()
        if not cells:
            raise ValueError("MultiRNNCell needs at least one cell")
        if not nest.is_nested(cells):
            raise TypeError(f"cells must be a list or tuple, not {cells!r}")
        if not state_is_tuple and any(nest.is_nested(cell.state_size) for cell in cells):
            raise ValueError("Some cells have tuples as states: set state_is_tuple=True")
        self._cells, self._state_is_tuple = list(cells), state_is_tuple

    @property
    def state_size(self) -> Any:
        sizes = tuple(cell.state_size for cell in self._cells)
        return sizes if self._state_is_tuple else sum(sizes)

    @property
    def output_size(self) -> Any:
        return self._cells[-1].output_size

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        if not self._state_is_tuple:
            return super().zero_state(batch_size, dtype)
        with name_scope(f"{type(self).__name__}ZeroState", None, [batch_size]):
            return tuple(cell.zero_state(batch_size, dtype) for cell in self._cells)

    def call(self, inputs: Any, state: Any) -> Any:
        if not self._state_is_tuple:
            state = array_ops.split(state, [cell.state_size for cell in self._cells], 1)
        elif not nest.is_nested(state):
            raise ValueError(f"state must be a tuple with an item for each cell, not {state!r}")
        states = []
        for index, cell in enumerate(self._cells):
            with variable_scope(f"cell_{index}"):
                inputs, new_state = cell(inputs, state[index])
            states.append(new_state)
        return inputs, tuple(states) if self._state_is_tuple else array_ops.concat(states, 1)
