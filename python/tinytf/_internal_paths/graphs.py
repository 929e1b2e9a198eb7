"""Small internal functions on graphs and tensors that have no public form."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tinytf import _modes, dtypes
from tinytf._core import raw_ops
from tinytf._core.context import Context
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.graph import Graph
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.scopes import add_to_collections, context_of
from tinytf._core.static_value import get_static_value
from tinytf._core.tensor import Tensor
from tinytf._flow.conditionals import cond
from tinytf._layers import weights as weighting
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name, rank_of
from tinytf._state.variables import Variable
from tinytf._values.likes import DTypeLike, ShapeLike
from tinytf.tensor_shape import TensorShape


def enabled() -> bool:
    """Whether version 2's behaviour is on."""
    return _modes.v2_tensorshape and _modes.resource_variables


def GraphOrParentsInXlaContext(graph: Graph) -> bool:
    """False: tinytf has no XLA."""
    return False


def get_graph_from_inputs(op_input_list: Iterable[object], graph: Graph | None = None) -> Context:
    """The one graph that all the inputs belong to; without any, the default one."""
    inputs = [item for item in op_input_list if isinstance(getattr(item, "graph", None), Graph)]
    found = graph or context_of(inputs)
    for item in inputs:
        if context_of([item]) is not found:
            raise ValueError(f"{item!r} must be from the same graph as the other inputs")
    return found


def internal_convert_to_tensor(
    value: object,
    dtype: DTypeLike | None = None,
    name: Name = None,
    as_ref: bool = False,
    preferred_dtype: DTypeLike | None = None,
    dtype_hint: DTypeLike | None = None,
) -> Tensor:
    """`convert_to_tensor`, with `as_ref` before the hints."""
    return convert_to_tensor(value, dtype, name, preferred_dtype, dtype_hint, as_ref=as_ref)


def convert_n_to_tensor(
    values: Iterable[object], dtype: DTypeLike | None = None, name: Name = None
) -> list[Tensor]:
    """`convert_to_tensor` of each value."""
    return [convert_to_tensor(x, dtype, name and f"{name}_{at}") for at, x in enumerate(values)]


def smart_constant_value(pred: object) -> bool | None:
    """A predicate's value, or None if only a run can tell."""
    value = get_static_value(pred) if isinstance(pred, Tensor) else pred
    return None if value is None or isinstance(pred, Variable) else bool(value)


def smart_cond(
    pred: object, true_fn: Callable[[], Any], false_fn: Callable[[], Any], name: Name = None
) -> Any:
    """`cond`, or only the chosen branch if the predicate is known already."""
    known = smart_constant_value(pred)
    if known is None:
        return cond(pred, true_fn, false_fn, name=name)
    return true_fn() if known else false_fn()


def shape_internal(
    input: object, name: Name = None, optimize: bool = True, out_type: DTypeLike = dtypes.int32
) -> Tensor:
    """`shape`; without `optimize`, that of the run even if a static one is known."""
    compute = array_ops.shape if optimize else raw_ops.Shape
    return compute(input=input, name=name, out_type=out_type)


def batch_matmul(
    x: object, y: object, adj_x: bool = False, adj_y: bool = False, name: Name = None
) -> Tensor:
    """`matmul`, whose third and fourth arguments are not the adjoints."""
    return math_ops.matmul(x, y, adjoint_a=adj_x, adjoint_b=adj_y, name=name)


def broadcast_weights(weights: object, values: object) -> Tensor:
    """A weight for each value."""
    values = convert_to_tensor(values)
    return weighting.broadcast_weights(convert_to_tensor(weights, values.dtype.base_dtype), values)


def remove_squeezable_dimensions(
    labels: object, predictions: object, expected_rank_diff: int = 0, name: Name = None
) -> tuple[Tensor, Tensor]:
    """Both, without the last axis of size 1 that one has too many."""
    labels, predictions = convert_to_tensor(labels), convert_to_tensor(predictions)
    label_rank, prediction_rank = rank_of(labels), rank_of(predictions)
    if label_rank is None or prediction_rank is None:
        raise ValueError("Labels and predictions need known ranks: use set_shape")
    return (
        weighting.without_last_one(labels, prediction_rank - expected_rank_diff),
        weighting.without_last_one(predictions, label_rank + expected_rank_diff),
    )


def squeeze_metric_inputs(
    predictions: object, labels: object, weights: object
) -> tuple[Tensor, object, object]:
    """`remove_squeezable_dimensions`, and weights of the predictions' rank."""
    predictions = convert_to_tensor(predictions)
    if labels is not None:
        labels, predictions = remove_squeezable_dimensions(labels, predictions)
        predictions.shape.assert_is_compatible_with(labels.shape)
    if weights is not None:
        weights = weighting.without_last_one(convert_to_tensor(weights), rank_of(predictions))
        if (rank := rank_of(weights)) and rank + 1 == rank_of(predictions):
            weights = array_ops.expand_dims(weights, -1)
    return predictions, labels, weights


def metric_variable(
    shape: ShapeLike, dtype: DTypeLike, validate_shape: bool = True, name: Name = None
) -> Variable:
    """A local variable of zeros."""
    keys = [GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES]
    return Variable(lambda: array_ops.zeros(shape, dtype), False, keys, validate_shape, name=name)


def aggregate_variable(v: Variable, collections: Sequence[str] | None) -> Tensor:
    """A metric's variable as a tensor, which is added to the collections."""
    value = array_ops.identity(v)
    add_to_collections(collections or (), value)
    return value


def switch(data: object, pred: object, dtype: DTypeLike | None = None, name: Name = None) -> Any:
    """Two tensors: the first is `data` if `pred` is false, and the second if it is true."""
    return raw_ops.Switch(data=convert_to_tensor(data, dtype), pred=pred, name=name)


def merge(inputs: Sequence[object], name: Name = None) -> Any:
    """Whichever input has a value, and its index."""
    return raw_ops.Merge(inputs=inputs, name=name)


def scalar() -> TensorShape:
    """The shape without axes."""
    return TensorShape([])
