"""The decoder and the loss of `contrib.legacy_seq2seq`, over lists with a tensor for each step."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._nn.cross_entropy import sparse_softmax_cross_entropy_with_logits
from tinytf._ops import array_ops, math_ops
from tinytf._state.variable_scope import VariableScope, get_variable_scope, variable_scope

Steps = Sequence[Tensor]


def rnn_decoder(
    decoder_inputs: Steps,
    initial_state: Any,
    cell: Callable[[Tensor, Any], tuple[Tensor, Any]],
    loop_function: Callable[[Tensor, int], Tensor] | None = None,
    scope: str | VariableScope | None = None,
) -> tuple[list[Tensor], Any]:
    """Each step's output, and the last state.

    With `loop_function(output, step)`, each input but the first comes from the output before it.
    """
    outputs: list[Tensor] = []
    state = initial_state
    with variable_scope(scope or "rnn_decoder"):
        for step, given in enumerate(decoder_inputs):
            if step and loop_function is not None:
                with variable_scope("loop_function", reuse=True):
                    given = loop_function(outputs[-1], step)
            if step:
                get_variable_scope().reuse_variables()
            output, state = cell(given, state)
            outputs.append(output)
    return outputs, state


def _cross_entropy(labels: Tensor, logits: Tensor) -> Tensor:
    flat = array_ops.reshape(labels, [-1])
    return sparse_softmax_cross_entropy_with_logits(labels=flat, logits=logits)


def sequence_loss_by_example(
    logits: Steps,
    targets: Steps,
    weights: Steps,
    average_across_timesteps: bool = True,
    softmax_loss_function: Callable[..., Tensor] | None = None,
    name: str | None = None,
) -> Tensor:
    """Each example's weighted cross entropy, summed or averaged over the steps."""
    if not len(logits) == len(targets) == len(weights):
        counts = len(logits), len(targets), len(weights)
        raise ValueError(f"logits, targets and weights must have as many steps, not {counts}")
    loss = softmax_loss_function or _cross_entropy
    with name_scope(name, "sequence_loss_by_example", [*logits, *targets, *weights]):
        steps = zip(logits, targets, weights, strict=True)
        total = math_ops.add_n([loss(labels=y, logits=x) * weight for x, y, weight in steps])
        # The tiny term keeps an example whose weights are all zero finite.
        return total / (math_ops.add_n(weights) + 1e-12) if average_across_timesteps else total


def sequence_loss(
    logits: Steps,
    targets: Steps,
    weights: Steps,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    softmax_loss_function: Callable[..., Tensor] | None = None,
    name: str | None = None,
) -> Tensor:
    """`sequence_loss_by_example`, summed or averaged over the batch."""
    with name_scope(name, "sequence_loss", [*logits, *targets, *weights]):
        total = math_ops.reduce_sum(
            sequence_loss_by_example(
                logits, targets, weights, average_across_timesteps, softmax_loss_function
            )
        )
        if not average_across_batch:
            return total
        return total / math_ops.cast(array_ops.shape(targets[0])[0], total.dtype)
