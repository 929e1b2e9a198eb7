"""Matrix products and `Einsum`."""

from __future__ import annotations

import string
from typing import Any

from tinytf._core import raw_ops
from tinytf._core.tensor import Tensor
from tinytf._gradients.ops.common import Op, conj, sum_to
from tinytf._gradients.registry import gradient
from tinytf._ops import array_ops


@gradient("MatMul")
def _matmul(op: Op, grad: Tensor) -> Any:
    def product(a: Tensor, transpose_a: bool, b: Tensor, transpose_b: bool) -> Any:
        return lambda: raw_ops.MatMul(a=a, b=b, transpose_a=transpose_a, transpose_b=transpose_b)

    a, b = map(conj, op.inputs)
    flips_a, flips_b = op.get_attr("transpose_a"), op.get_attr("transpose_b")
    return (
        product(b, flips_b, grad, True) if flips_a else product(grad, False, b, not flips_b),
        product(grad, True, a, flips_a) if flips_b else product(a, not flips_a, grad, False),
    )


def sum_batches_to(grad: Tensor, x: Tensor, other: Tensor) -> Tensor:
    """`grad` summed to the shape of the matrices `x`, whose batch was broadcast with `other`'s."""
    sizes, others = x._sizes(), other._sizes()
    if sizes and others and len(sizes) >= len(others):
        pairs = zip(sizes[-3::-1], others[-3::-1], strict=False)
        if all(theirs == 1 or ours not in (1, None) for ours, theirs in pairs):
            return grad
    return sum_to(grad, array_ops.shape(x))


@gradient("BatchMatMul", "BatchMatMulV2", "BatchMatMulV3")
def _batch_matmul(op: Op, grad: Tensor) -> Any:
    x, y = op.inputs
    flips_x, flips_y = op.get_attr("adj_x"), op.get_attr("adj_y")

    def product(
        target: Tensor, other: Tensor, a: Tensor, adj_a: bool, b: Tensor, adj_b: bool
    ) -> Any:
        def compute() -> Tensor:
            result = raw_ops.BatchMatMulV2(x=a, y=b, adj_x=adj_a, adj_y=adj_b)
            return result if op.type == "BatchMatMul" else sum_batches_to(result, target, other)

        return compute

    return (
        product(x, y, *((y, flips_y, grad, True) if flips_x else (grad, False, y, not flips_y))),
        product(y, x, *((grad, True, x, flips_x) if flips_y else (x, not flips_x, grad, False))),
    )


def _einsum_input(x: Tensor, labels: str, operands: list[tuple[Tensor, str]]) -> Tensor:
    """The gradient of `x`, from the output's gradient and any other input, with their labels."""
    # One character for each axis, and a dot for all those of the ellipsis.
    axes = labels.replace("...", ".")
    given = "".join(labels for _, labels in operands)
    shape, dot = array_ops.shape(x), axes.find(".")

    def axis_of(position: int) -> int:
        return position - len(axes) if 0 <= dot < position else position

    kept = "".join(label for label in dict.fromkeys(axes) if label in given or label == ".")
    # An input without an ellipsis was broadcast along the others'.
    summed_dots = "..." if "." in given and dot < 0 else ""
    equation = f"{','.join(text for _, text in operands)}->{summed_dots}{kept.replace('.', '...')}"
    result = raw_ops.Einsum(inputs=[tensor for tensor, _ in operands], equation=equation)
    if summed_dots:
        extra = array_ops.rank(result) - len(kept)
        result = raw_ops.Sum(input=result, axis=raw_ops.Range(start=0, limit=extra, delta=1))

    # A label that only `x` has was summed over, and a repeated one took a diagonal.
    fresh = iter(letter for letter in string.ascii_letters if letter not in axes)
    target = ""
    for position, label in enumerate(axes):
        if label != "." and (label not in kept or label in target):
            size = shape[axis_of(position)]
            if label in target:
                twin = next(fresh)
                factor, factor_labels = array_ops.eye(size, dtype=x.dtype), label + twin
                label = twin
            else:
                factor, factor_labels = array_ops.ones([size], x.dtype), label
            equation = f"{kept},{factor_labels}->{kept}{label}".replace(".", "...")
            result, kept = raw_ops.Einsum(inputs=[result, factor], equation=equation), kept + label
        target += label
    if kept != target:
        result = raw_ops.Einsum(inputs=[result], equation=f"{kept}->{target}".replace(".", "..."))
    return _sum_to_ellipsis(result, x, dot) if dot >= 0 and len(operands) > 1 else result


def _sum_to_ellipsis(grad: Tensor, x: Tensor, start: int) -> Tensor:
    """`grad` summed to the shape of `x`, whose axes from `start` on were broadcast."""
    shape = array_ops.shape(x)
    added = array_ops.ones([array_ops.rank(grad) - array_ops.rank(x)], shape.dtype)
    padded = array_ops.concat([shape[:start], added, shape[start:]], 0)
    return array_ops.reshape(sum_to(grad, padded), shape)


@gradient("Einsum")
def _einsum(op: Op, grad: Tensor) -> Any:
    inputs, _, output = op.get_attr("equation").decode().replace(" ", "").partition("->")
    labelled = list(zip(op.inputs, inputs.split(","), strict=True))

    def for_input(index: int) -> Any:
        others = labelled[:index] + labelled[index + 1 :]
        return lambda: _einsum_input(
            *labelled[index], [(grad, output), *((conj(x), labels) for x, labels in others)]
        )

    return [for_input(index) for index in range(len(labelled))]


@gradient("Cross")
def _cross(op: Op, grad: Tensor) -> Any:
    a, b = op.inputs
    return raw_ops.Cross(a=b, b=grad), raw_ops.Cross(a=grad, b=a)
