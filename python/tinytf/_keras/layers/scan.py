"""Running a step over a sequence, in the loop that the planner turns into one scan."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tinytf import nest
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import executing_eagerly
from tinytf._core.tensor import Tensor
from tinytf._flow.loops import while_loop
from tinytf._keras.layers.standard import spread_mask
from tinytf._layers.rnn import swap_time_and_batch
from tinytf._ops import array_ops, math_ops

Tensors = list[Tensor]
# From a time and the states, the outputs and the next states.
FlatStep = Callable[[Any, Tensors], tuple[Tensors, Tensors]]


def _element_shape(sizes: list[int | None] | None) -> Any:
    return -1 if sizes is None else array_ops.shape_tensor([-1 if n is None else n for n in sizes])


def _reader(steps: Tensor, is_unrolled: bool) -> Callable[[Any], Tensor]:
    """A function that gives a sequence's item at a time."""
    if is_unrolled:
        return array_ops.unstack(steps).__getitem__
    shape = _element_shape(steps.shape[1:].as_list())
    items = raw_ops.TensorListFromTensor(tensor=steps, element_shape=shape)
    return lambda time: raw_ops.TensorListGetItem(
        input_handle=items, index=time, element_shape=shape, element_dtype=steps.dtype
    )


def _zeros_like(example: Tensor, batch: Any) -> Tensor:
    """Where the static shape is enough, `example` need not be computed."""
    if example.shape.rank and example.shape[1:].is_fully_defined():
        return array_ops.zeros([batch, *example.shape.as_list()[1:]], example.dtype)
    return array_ops.zeros_like(example)


def _loop(
    step: FlatStep, count: Any, carried: Tensors, collected: Tensors
) -> tuple[Tensors, Tensors]:
    """The stacked outputs, which are like `collected`, and the last states."""
    kinds = [
        {"element_shape": _element_shape(x._sizes()), "element_dtype": x.dtype} for x in collected
    ]
    sinks = [raw_ops.TensorListReserve(num_elements=count, **kind) for kind in kinds]

    def body(time: Tensor, sinks: Tensors, old: Tensors) -> tuple[Tensor, Tensors, Tensors]:
        outputs, new = step(time, old)
        for before, after in zip(old, new, strict=True):
            after.set_shape(before.shape)
        written = [
            raw_ops.TensorListSetItem(input_handle=sink, index=time, item=output)
            for sink, output in zip(sinks, outputs, strict=False)
        ]
        return time + 1, written, new

    _, sinks, carried = while_loop(lambda time, *_: time < count, body, (0, sinks, carried))
    stacked = []
    for sink, kind, like in zip(sinks, kinds, collected, strict=True):
        stacked.append(raw_ops.TensorListStack(input_handle=sink, **kind))
        stacked[-1].set_shape(
            None
            if like.shape.rank is None
            else [count if isinstance(count, int) else None, *like.shape.as_list()]
        )
    return stacked, carried


def _unrolled(
    step: FlatStep, count: int, carried: Tensors, collected: Tensors
) -> tuple[Tensors, Tensors]:
    rows = []
    for time in range(count):
        outputs, carried = step(time, carried)
        rows.append(outputs)
    return [array_ops.stack([row[i] for row in rows]) for i in range(len(collected))], carried


def rnn(
    step_function: Callable[[Any, Any], tuple[Any, Any]],
    inputs: Any,
    initial_states: Any,
    go_backwards: bool = False,
    mask: Any = None,
    constants: Any = None,
    unroll: bool = False,
    input_length: Any = None,
    time_major: bool = False,
    zero_output_for_mask: bool = False,
    return_all_outputs: bool = True,
) -> tuple[Any, Any, Any]:
    """The last output, all outputs and the last states of `step_function(item, states)`.

    A masked step keeps its states, and repeats the output before it or gives zeros.
    """

    def in_order(x: Any) -> Tensor:
        x = convert_to_tensor(x) if time_major else swap_time_and_batch(convert_to_tensor(x))
        return array_ops.reverse(x, [0]) if go_backwards else x

    series = [in_order(x) for x in nest.flatten(inputs)]
    count, batch = array_ops.sizes_or_tensors(series[0])[:2]
    if unroll and not isinstance(count, int):
        raise ValueError("With unroll=True the number of steps must be known: give it in the shape")
    if isinstance(count, int) and count == 0:
        raise ValueError(f"A sequence needs at least one step, unlike the shape {series[0].shape}")
    unroll = unroll or executing_eagerly()
    states = [convert_to_tensor(state) for state in nest.flatten(initial_states)]
    readers = [_reader(x, unroll) for x in series]

    def compute(time: Any, states: Tensors) -> tuple[Any, Any]:
        item = nest.pack_sequence_as(inputs, [read(time) for read in readers])
        return step_function(
            item, (*nest.pack_sequence_as(initial_states, states), *(constants or ()))
        )

    example, example_states = compute(0, states)
    examples = nest.flatten(example)
    zeros = [_zeros_like(x, batch) for x in examples]
    read_mask = None
    if mask is not None:
        flags = in_order(math_ops.cast(mask, "bool"))
        if flags.shape.rank == 2 and all(x.shape.rank == 2 for x in examples + states):
            flags = array_ops.expand_dims(flags, -1)
        read_mask = _reader(flags, unroll)
    # A state that is the output need not be carried twice.
    output_is_state = (
        mask is None
        and len(examples) == 1
        and examples[0] is [*nest.flatten(example_states), None][0]
    )

    def step(time: Any, carried: Tensors) -> tuple[Tensors, Tensors]:
        old, previous = carried[: len(states)], carried[len(states) :]
        outputs, new = map(nest.flatten, compute(time, old))
        if read_mask is not None:
            kept, others = read_mask(time), (zeros if zero_output_for_mask else previous) + old
            pairs = zip(outputs + new, others, strict=True)
            chosen = [array_ops.where_v2(spread_mask(kept, x), x, other) for x, other in pairs]
            outputs, new = chosen[: len(outputs)], chosen[len(outputs) :]
        return outputs, new if output_is_state else new + outputs

    start = states if output_is_state else states + zeros
    stacked, final = (_unrolled if unroll else _loop)(
        step, count, start, examples if return_all_outputs else []
    )
    last = final[:1] if output_is_state else final[len(states) :]
    stacked = stacked or [array_ops.expand_dims(x, 0) for x in last]
    stacked = stacked if time_major else [swap_time_and_batch(x) for x in stacked]
    return (
        nest.pack_sequence_as(example, last),
        nest.pack_sequence_as(example, stacked),
        nest.pack_sequence_as(initial_states, final[: len(states)]),
    )
