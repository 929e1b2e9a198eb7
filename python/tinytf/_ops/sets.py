"""Sets and sequences, which lie along the last axis of dense or sparse tensors."""

from __future__ import annotations

from typing import Any

from tinytf._core import raw_ops
from tinytf._core.composite import SPARSE_TYPES, SparseTensor
from tinytf._core.tensor import Tensor
from tinytf._ops.arguments import Name


def _parts(prefix: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, SPARSE_TYPES):
        raise TypeError(f"{prefix} must be a SparseTensor, not {type(value).__name__}")
    names = (f"{prefix}_{part}" for part in ("indices", "values", "shape"))
    return dict(zip(names, (value.indices, value.values, value.dense_shape), strict=True))


def _combine(a: Any, b: Any, operation: str, validate_indices: bool) -> SparseTensor:
    if isinstance(a, SPARSE_TYPES) and not isinstance(b, SPARSE_TYPES):
        a, b, operation = b, a, {"a-b": "b-a", "b-a": "a-b"}.get(operation, operation)
    inputs: dict[str, Any] = {}
    kinds = []
    for name, value in (("set1", a), ("set2", b)):
        is_sparse = isinstance(value, SPARSE_TYPES)
        inputs |= _parts(name, value) if is_sparse else {name: value}
        kinds.append("Sparse" if is_sparse else "Dense")
    op = getattr(raw_ops, f"{'To'.join(kinds)}SetOperation")
    return SparseTensor(*op(**inputs, set_operation=operation, validate_indices=validate_indices))


def intersection(a: Any, b: Any, validate_indices: bool = True) -> SparseTensor:
    """The values that are in both sets, in order."""
    return _combine(a, b, "intersection", validate_indices)


def union(a: Any, b: Any, validate_indices: bool = True) -> SparseTensor:
    """The values that are in either set, in order."""
    return _combine(a, b, "union", validate_indices)


def difference(a: Any, b: Any, aminusb: bool = True, validate_indices: bool = True) -> SparseTensor:
    """The values of `a` that are not in `b`; or without `aminusb`, the other way round."""
    return _combine(a, b, "a-b" if aminusb else "b-a", validate_indices)


def size(a: Any, validate_indices: bool = True) -> Tensor:
    """The number of different values in each set of a sparse tensor."""
    return raw_ops.SetSize(**_parts("set", a), validate_indices=validate_indices)


def edit_distance(
    hypothesis: Any, truth: Any, normalize: bool = True, name: Name = "edit_distance"
) -> Tensor:
    """The Levenshtein distance of sparse sequences; with `normalize`, over the truth's length."""
    inputs = _parts("hypothesis", hypothesis) | _parts("truth", truth)
    return raw_ops.EditDistance(**inputs, normalize=normalize, name=name)
