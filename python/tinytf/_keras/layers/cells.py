"""One step of a recurrent layer. Each kernel holds its gates side by side, in Keras's order."""

from __future__ import annotations

from typing import Any, ClassVar

from tinytf import nest
from tinytf._core.tensor import Tensor
from tinytf._keras.layer import Layer, parameters_of
from tinytf._keras.layers.convolution import Windowed
from tinytf._keras.layers.standard import Shape, Standard
from tinytf._keras.utils.dialects import by_dialect
from tinytf._layers.window import Window
from tinytf._ops import array_ops, math_ops, random_ops
from tinytf.tensor_shape import TensorShape

States = Any


def zero_states(sizes: Any, batch_size: Any, dtype: Any) -> Any:
    """Zeros of the shape [batch_size, *size] for each of the nested sizes."""
    return nest.map_structure(
        lambda size: array_ops.zeros([batch_size, *TensorShape(size).as_list()], dtype), sizes
    )


class CellOptions(Standard):
    """What the standard cells and their layers take."""

    activation: Any = "tanh"
    use_bias: bool = True
    dropout: float = 0.0
    recurrent_dropout: float = 0.0
    seed: int | None = None
    _initializers: ClassVar = {
        "kernel": "glorot_uniform",
        "recurrent": "orthogonal",
        "bias": "zeros",
    }
    _unused = "implementation use_cudnn enable_caching_device"


class SimpleOptions(CellOptions):
    units: int
    _positional = "units activation use_bias"


class GRUOptions(CellOptions):
    units: int
    recurrent_activation: Any = by_dialect("hard_sigmoid", "sigmoid", "sigmoid")
    reset_after: bool = by_dialect(False, True, True)
    _positional = "units activation recurrent_activation use_bias"


class LSTMOptions(CellOptions):
    units: int
    recurrent_activation: Any = by_dialect("hard_sigmoid", "sigmoid", "sigmoid")
    unit_forget_bias: bool = True
    _positional = "units activation recurrent_activation use_bias"


class ConvLSTMOptions(CellOptions, Windowed):
    filters: int
    recurrent_activation: Any = by_dialect("hard_sigmoid", "hard_sigmoid", "sigmoid")
    unit_forget_bias: bool = True
    _positional = """filters kernel_size strides padding data_format dilation_rate activation
        recurrent_activation use_bias"""


class _Cell(CellOptions):
    _gates: ClassVar[int]
    # While a layer scans a sequence in training: what multiplies every input and last output.
    _keep_masks: tuple[Tensor, Tensor] | None = None

    def _prepare(self) -> None:
        self._width = self.output_size = self.state_size = int(vars(self)["units"])
        self._require(self._width > 0, f"a positive number of units, not {self._width}")

    def _build_weights(self, window: Shape, depth: int) -> None:
        width = self._gates * self._width
        self.kernel = self._weight("kernel", [*window, depth, width])
        self.recurrent_kernel = self._weight(
            "recurrent_kernel", [*window, self._width, width], "recurrent"
        )
        self.bias = self._build_bias(width) if self.use_bias else None

    def _build_bias(self, width: int) -> Any:
        return self._weight("bias", [width])

    def build(self, input_shape: Shape) -> None:
        self._build_weights((), *self._fix_sizes(input_shape, [-1]))

    def get_initial_state(
        self, batch_size: Any = None, inputs: Any = None, dtype: Any = None
    ) -> States:
        """States of zeros."""
        batch_size = batch_size if inputs is None else array_ops.sizes_or_tensors(inputs)[0]
        return zero_states(nest.flatten(self.state_size), batch_size, dtype or self.compute_dtype)

    def _draw_masks(self, inputs: Tensor, output: Tensor) -> tuple[Tensor, Tensor]:
        def draw(like: Tensor, rate: float) -> Tensor:
            return random_ops.dropout(array_ops.ones_like(like), seed=self.seed, rate=rate)

        return draw(inputs, self.dropout), draw(output, self.recurrent_dropout)

    def _step(self, inputs: Tensor, seen: Tensor, states: list[Tensor]) -> list[Tensor]:
        """The next states, of which the first is the output. The gates read `seen` as the last."""
        raise NotImplementedError

    def call(self, inputs: Tensor, states: States, training: Any = False) -> tuple[Tensor, States]:
        old = nest.flatten(states)
        inputs, seen = math_ops.cast(inputs, self.compute_dtype), old[0]
        if training and (self.dropout or self.recurrent_dropout):
            # The scan's first step draws the masks, outside its loop, for all steps.
            masks = self._keep_masks or self._draw_masks(inputs, seen)
            self._keep_masks = masks if self._is_scanned else None
            inputs, seen = inputs * masks[0], seen * masks[1]
        new = self._step(inputs, seen, old)
        return new[0], new if nest.is_nested(states) else new[0]

    _is_scanned = False


def set_scanned(cell: Any, is_scanned: bool) -> None:
    """Tell the standard cells within `cell` that a sequence starts or ends."""
    for inner in cell._flatten_layers() if isinstance(cell, Layer) else ():
        if isinstance(inner, _Cell):
            inner._is_scanned, inner._keep_masks = is_scanned, None


def _plus(total: Tensor, bias: Any) -> Tensor:
    return total if bias is None else total + bias


class SimpleRNNCell(SimpleOptions, _Cell):
    """`activation(inputs @ kernel + bias + state @ recurrent_kernel)`, as output and state."""

    _gates = 1

    def _step(self, inputs: Tensor, seen: Tensor, states: list[Tensor]) -> list[Tensor]:
        return [
            self.activation(_plus(inputs @ self.kernel, self.bias) + seen @ self.recurrent_kernel)
        ]


class GRUCell(GRUOptions, _Cell):
    """A gated recurrent unit. With `reset_after`, the reset gate follows the state's product."""

    _gates = 3

    def _build_bias(self, width: int) -> Any:
        return self._weight("bias", [2, width] if self.reset_after else [width])

    def _step(self, inputs: Tensor, seen: Tensor, states: list[Tensor]) -> list[Tensor]:
        outer, inner = self.bias, None
        if self.reset_after and self.bias is not None:
            outer, inner = array_ops.unstack(self.bias)
        keep, reset, new = array_ops.split(_plus(inputs @ self.kernel, outer), 3, 1)
        if self.reset_after:
            recalled = array_ops.split(_plus(seen @ self.recurrent_kernel, inner), 3, 1)
            new += self.recurrent_activation(reset + recalled[1]) * recalled[2]
        else:
            cut = 2 * self._width
            recalled = array_ops.split(seen @ self.recurrent_kernel[:, :cut], 2, 1)
            new += (self.recurrent_activation(reset + recalled[1]) * seen) @ self.recurrent_kernel[
                :, cut:
            ]
        keep = self.recurrent_activation(keep + recalled[0])
        return [keep * states[0] + (1.0 - keep) * self.activation(new)]


class _MemoryCell(_Cell):
    _gates = 4

    def _build_bias(self, width: int) -> Any:
        def start(shape: Shape, dtype: Any = None) -> Tensor:
            parts = array_ops.split(vars(self)["bias_initializer"](shape, dtype=dtype), 4)
            return array_ops.concat([parts[0], array_ops.ones_like(parts[1]), *parts[2:]], 0)

        if not vars(self)["unit_forget_bias"]:
            return super()._build_bias(width)
        return self.add_weight(name="bias", shape=[width], initializer=start)

    def _remember(self, gates: Tensor, axis: int, memory: Tensor) -> list[Tensor]:
        admit, forget, new, emit = array_ops.split(gates, 4, axis)
        gate = vars(self)["recurrent_activation"]
        memory = gate(forget) * memory + gate(admit) * self.activation(new)
        return [gate(emit) * self.activation(memory), memory]


class LSTMCell(LSTMOptions, _MemoryCell):
    """Long short-term memory. Its states are the output and the memory."""

    def _prepare(self) -> None:
        super()._prepare()
        self.state_size: Any = [self._width] * 2

    def _step(self, inputs: Tensor, seen: Tensor, states: list[Tensor]) -> list[Tensor]:
        gates = _plus(inputs @ self.kernel + seen @ self.recurrent_kernel, self.bias)
        return self._remember(gates, 1, states[1])


class ConvLSTMCell(ConvLSTMOptions, _MemoryCell):
    """Long short-term memory whose products are convolutions."""

    def _prepare(self) -> None:
        vars(self)["rank"] = len(self.kernel_size)
        Windowed._prepare(self)
        self._width, self.state_size = self.filters, [self.filters] * 2  # type: ignore[assignment]

    def build(self, input_shape: Shape) -> None:
        self._build_weights(self.kernel_size, self._channels(input_shape))

    def state_shape(self, item_shape: Shape) -> list[Any]:
        """The shape of each state, for that of one step's input."""
        window = self._window
        return window.shape(
            item_shape[0], window.positions(window.spatial(item_shape)), self.filters
        )

    def _step(self, inputs: Tensor, seen: Tensor, states: list[Tensor]) -> list[Tensor]:
        window, ones = self._window, (1,) * self.rank
        gates = window.add_bias(window.convolve(inputs, self.kernel), self.bias)
        gates += Window(window.size, ones, "same", window.first, ones).convolve(
            seen, self.recurrent_kernel
        )
        return self._remember(gates, 1 if window.first else -1, states[1])


def output_size_of(cell: Any) -> Any:
    """A cell's `output_size`, or else the size of its first state."""
    size = getattr(cell, "output_size", None)
    return nest.flatten(cell.state_size)[0] if size is None else size


class StackedRNNCells(Standard):
    """Cells in a stack: each takes the output of the one before."""

    cells: Any
    _refused = "reverse_state_order"

    @property
    def state_size(self) -> list[Any]:
        """The sizes of each cell's state."""
        return [cell.state_size for cell in self.cells]

    @property
    def output_size(self) -> Any:
        """The size of the last cell's output."""
        return output_size_of(self.cells[-1])

    def build(self, input_shape: Shape) -> None:
        for cell in self.cells:
            if not cell.built:
                cell.build(input_shape)
            input_shape = (input_shape[0], *TensorShape(output_size_of(cell)).as_list())

    def get_initial_state(self, batch_size: Any = None) -> States:
        """The first states of each cell."""
        states = [initial_states(cell, batch_size, self.compute_dtype) for cell in self.cells]
        return nest.pack_sequence_as(self.state_size, nest.flatten(states))

    def call(self, inputs: Any, states: States, **kwargs: Any) -> tuple[Any, States]:
        new_states = []
        for cell, old in zip(
            self.cells, nest.pack_sequence_as(self.state_size, nest.flatten(states)), strict=True
        ):
            inputs, new = cell(inputs, list(old) if nest.is_nested(old) else [old], **kwargs)
            new_states += nest.flatten(new)
        return inputs, nest.pack_sequence_as(self.state_size, new_states)


def initial_states(cell: Any, batch_size: Any, dtype: str) -> list[Any]:
    """What a cell asks to start from, or else zeros."""
    if hasattr(cell, "get_initial_state"):
        offered = {"inputs": None, "batch_size": batch_size, "dtype": dtype}
        taken = parameters_of(cell.get_initial_state)
        states = cell.get_initial_state(
            **{name: offered[name] for name in offered if name in taken}
        )
    else:
        states = zero_states(cell.state_size, batch_size, dtype)
    return list(states) if nest.is_nested(states) else [states]


class AbstractRNNCell(Layer):
    """The base of a program's cells, which define `state_size` and `call(inputs, states)`."""
