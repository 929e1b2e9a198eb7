"""Fused recurrent cells."""

from __future__ import annotations

import functools
from typing import Any

from tinytf._core import raw_ops
from tinytf._core.tensor import Tensor
from tinytf._flow.functional import scan
from tinytf._gradients.ops.common import Op, int32
from tinytf._gradients.ops.recomputed import by_recomputing
from tinytf._gradients.registry import gradient
from tinytf._ops import array_ops, math_ops


def _gates(x: Tensor, h: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
    return math_ops.matmul(array_ops.concat([x, h], 1), weights) + bias


def _lstm_step(op: Op, x: Tensor, state: Tensor, h: Tensor, *parameters: Tensor) -> list[Tensor]:
    weights, peek_input, peek_forget, peek_output, bias = parameters
    admit, candidate, forget, emit = array_ops.split(_gates(x, h, weights, bias), 4, 1)
    if op.type == "BlockLSTMV2":
        candidate, forget = forget, candidate
    else:
        forget += op.get_attr("forget_bias")
    peeks, limit = op.get_attr("use_peephole"), op.get_attr("cell_clip")
    if peeks:
        admit, forget = admit + state * peek_input, forget + state * peek_forget
    admit, forget = math_ops.sigmoid(admit), math_ops.sigmoid(forget)
    candidate = math_ops.tanh(candidate)
    state = candidate * admit + state * forget
    if limit > 0:
        state = raw_ops.ClipByValue(t=state, clip_value_min=-limit, clip_value_max=limit)
    emit = math_ops.sigmoid(emit + state * peek_output if peeks else emit)
    squashed = math_ops.tanh(state)
    return [admit, state, forget, emit, candidate, squashed, squashed * emit]


@gradient("LSTMBlockCell")
def _lstm_cell(op: Op, *grads: Any) -> Any:
    return by_recomputing(op, grads, functools.partial(_lstm_step, op))


@gradient("BlockLSTM", "BlockLSTMV2")
def _lstm(op: Op, *grads: Any) -> Any:
    def sequence(length: Tensor, xs: Tensor, state: Tensor, h: Tensor, *parameters: Tensor) -> Any:
        def step(previous: list[Tensor], x: Tensor) -> list[Tensor]:
            results = _lstm_step(op, x, previous[1], previous[6], *parameters)
            for result, before in zip(results, previous, strict=True):
                result.set_shape(before.shape)
            return results

        paddings = [[0, array_ops.shape(xs)[0] - int32(length)], [0, 0], [0, 0]]
        outputs = scan(step, xs[: int32(length)], [state] * 6 + [h])
        return [array_ops.pad(output, paddings) for output in outputs]

    return by_recomputing(op, grads, sequence)


def _gru_step(x: Tensor, h: Tensor, *parameters: Tensor) -> list[Tensor]:
    gate_weights, weights, gate_bias, bias = parameters
    reset, keep = array_ops.split(math_ops.sigmoid(_gates(x, h, gate_weights, gate_bias)), 2, 1)
    candidate = math_ops.tanh(_gates(x, h * reset, weights, bias))
    return [reset, keep, candidate, keep * h + (1 - keep) * candidate]


@gradient("GRUBlockCell")
def _gru_cell(op: Op, *grads: Any) -> Any:
    return by_recomputing(op, grads, _gru_step)
