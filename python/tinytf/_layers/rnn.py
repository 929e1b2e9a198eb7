"""Running a recurrent cell over a batch of sequences."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes, nest
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.tensor import Tensor
from tinytf._flow.loops import while_loop
from tinytf._flow.tensor_array import TensorArray
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import rank_of
from tinytf._state.variable_scope import variable_scope
from tinytf.tensor_shape import TensorShape


def swap_time_and_batch(tensor: Tensor) -> Tensor:
    rank = rank_of(tensor)
    if rank is None or rank < 2:
        raise ValueError(f"A sequence needs a known rank of 2 or more, not {tensor.shape}")
    return array_ops.transpose(tensor, [1, 0, *range(2, rank)])


def _first_state(cell: Any, initial_state: Any, batch_size: Any, dtype: Any) -> Any:
    if initial_state is not None:
        return nest.map_structure(convert_to_tensor, initial_state)
    if dtype is None:
        raise ValueError("Without an initial_state, give a dtype")
    return cell.zero_state(batch_size, dtype)


def _step(cell: Any, inputs: Any, state: Any, time: Any, lengths: Tensor | None) -> Any:
    """One step. A sequence that has ended gives zeros and keeps its state."""
    output, new_state = cell(inputs, state)
    new_state = nest.pack_sequence_as(state, nest.flatten(new_state))
    if lengths is None:
        return output, new_state
    ended = lengths <= time

    def unless_ended(old: Any, new: Any) -> Any:
        if not isinstance(new, Tensor) or rank_of(new) == 0:
            return new
        return array_ops.where(ended, old, new)

    zeros = nest.map_structure(array_ops.zeros_like, output)
    return nest.map_structure(unless_ended, (zeros, state), (output, new_state))


def _lengths(sequence_length: Any) -> Tensor | None:
    if sequence_length is None:
        return None
    lengths = math_ops.cast(sequence_length, dtypes.int32)
    lengths.shape.assert_has_rank(1)
    return lengths


def dynamic_rnn(
    cell: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> tuple[Any, Any]:
    """The outputs and last state of `cell` in a `while_loop` over [batch, time, ...] inputs."""
    with variable_scope(scope or "rnn"):
        series = [convert_to_tensor(x) for x in nest.flatten(inputs)]
        if any(x.shape.rank is None or x.shape.rank < 3 for x in series):
            found = ", ".join(str(x.shape) for x in series)
            raise ValueError(f"inputs need the axes batch, time and features, not {found}")
        series = series if time_major else [swap_time_and_batch(x) for x in series]
        steps, batch_size = array_ops.sizes_or_tensors(series[0])[:2]
        known_steps, known_batch = series[0].shape.as_list()[:2]
        lengths, state = (
            _lengths(sequence_length),
            _first_state(cell, initial_state, batch_size, dtype),
        )
        sources = [
            TensorArray(x.dtype, steps, element_shape=x.shape[1:]).unstack(x) for x in series
        ]
        sizes = nest.flatten(cell.output_size)
        shapes = [TensorShape([known_batch]).concatenate(TensorShape(size)) for size in sizes]
        dtype = dtype or nest.flatten(state)[0].dtype
        sinks = [TensorArray(dtype, steps, element_shape=shape) for shape in shapes]

        def body(time: Tensor, sinks: list[Any], state: Any) -> Any:
            now = nest.pack_sequence_as(inputs, [source.read(time) for source in sources])
            output, new_state = _step(cell, now, state, time, lengths)
            for old, new in zip(nest.flatten(state), nest.flatten(new_state), strict=True):
                if isinstance(new, Tensor):
                    new.set_shape(old.shape)
            written = zip(sinks, nest.flatten(output), strict=True)
            return time + 1, [sink.write(time, value) for sink, value in written], new_state

        _, sinks, state = while_loop(lambda time, *_: time < steps, body, (0, sinks, state))
        outputs = [sink.stack() for sink in sinks]
        for output, shape in zip(outputs, shapes, strict=True):
            output.set_shape(TensorShape([known_steps]).concatenate(shape))
        outputs = outputs if time_major else [swap_time_and_batch(x) for x in outputs]
        return nest.pack_sequence_as(cell.output_size, outputs), state


def static_rnn(
    cell: Any,
    inputs: Any,
    initial_state: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    """The outputs and last state of `cell`, unrolled over a list of [batch, ...] inputs."""
    if not nest.is_nested(inputs):
        raise TypeError("inputs must be a list with an item for each step: use tf.unstack")
    if not inputs:
        raise ValueError("inputs must have at least one step")
    with variable_scope(scope or "rnn") as inner:
        batch_size = array_ops.sizes_or_tensors(convert_to_tensor(nest.flatten(inputs)[0]))[0]
        lengths, state = (
            _lengths(sequence_length),
            _first_state(cell, initial_state, batch_size, dtype),
        )
        outputs = []
        for time, now in enumerate(inputs):
            output, state = _step(cell, now, state, time, lengths)
            outputs.append(output)
            inner.reuse_variables()
        return outputs, state


def _reversed(sequences: Any, lengths: Any, time_axis: int) -> Any:
    def reverse(x: Tensor) -> Tensor:
        if lengths is None:
            return array_ops.reverse(x, [time_axis])
        return array_ops.reverse_sequence(x, _lengths(lengths), time_axis, 1 - time_axis)

    return nest.map_structure(reverse, sequences)


def bidirectional_dynamic_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> tuple[Any, Any]:
    """`dynamic_rnn` forward and backward: the pair of outputs, and the pair of last states."""
    lengths, axis = sequence_length, 0 if time_major else 1

    def run(name: str, cell: Any, inputs: Any, state: Any) -> Any:
        with variable_scope(name) as inner:
            return dynamic_rnn(cell, inputs, lengths, state, dtype, None, False, time_major, inner)

    with variable_scope(scope or "bidirectional_rnn"):
        forward, last = run("fw", cell_fw, inputs, initial_state_fw)
        backward, first = run("bw", cell_bw, _reversed(inputs, lengths, axis), initial_state_bw)
    return (forward, _reversed(backward, lengths, axis)), (last, first)


def static_bidirectional_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Any,
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[list[Any], Any, Any]:
    """`static_rnn` forward and backward: each step's joined outputs, and both last states."""

    def backwards(steps: Any) -> list[Any]:
        if sequence_length is None:
            return list(steps)[::-1]
        parts = [array_ops.stack(part) for part in zip(*map(nest.flatten, steps), strict=True)]
        turned = map(array_ops.unstack, _reversed(parts, sequence_length, 0))
        return [nest.pack_sequence_as(steps[0], step) for step in zip(*turned, strict=True)]

    def run(name: str, cell: Any, inputs: Any, state: Any) -> Any:
        with variable_scope(name) as inner:
            return static_rnn(cell, inputs, state, dtype, sequence_length, inner)

    with variable_scope(scope or "bidirectional_rnn"):
        forward, last = run("fw", cell_fw, inputs, initial_state_fw)
        backward, first = run("bw", cell_bw, backwards(inputs), initial_state_bw)
    joined = nest.map_structure(
        lambda *pair: array_ops.concat(pair, -1), forward, backwards(backward)
    )
    return joined, last, first
