"""`map_fn` where rows or results are sparse or ragged."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tinytf import dtypes, nest
from tinytf._core.composite import Composite, SparseTensor
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.tensor import Tensor
from tinytf._flow.loops import while_loop
from tinytf._flow.tensor_array import TensorArray
from tinytf._ops import array_ops, math_ops, ordering, sparse_ops
from tinytf._ragged.spec import RaggedTensorSpec
from tinytf._ragged.tensor import RaggedTensor
from tinytf._values.specs import SparseTensorSpec, TensorSpec, TypeSpec
from tinytf.tensor_shape import TensorShape

_INDEX = dtypes.int64


def _row_count(value: Any) -> Tensor:
    if isinstance(value, SparseTensor):
        return value.dense_shape[0]
    return (
        value.nrows(_INDEX)
        if isinstance(value, RaggedTensor)
        else array_ops.shape(value, out_type=_INDEX)[0]
    )


def _row_reader(value: Any) -> Callable[[Tensor], Any]:
    if not isinstance(value, SparseTensor):
        return value.__getitem__
    value = sparse_ops.reorder(value)
    splits = ordering.searchsorted(value.indices[:, 0], array_ops.range(value.dense_shape[0] + 1))

    def read(row: Tensor) -> SparseTensor:
        run = slice(splits[row], splits[row + 1])
        return SparseTensor(value.indices[run, 1:], value.values[run], value.dense_shape[1:])

    return read


def _row_spec(value: Any) -> TypeSpec:
    if isinstance(value, RaggedTensor):
        return RaggedTensorSpec(None, value.dtype, value.ragged_rank - 1, value.row_splits.dtype)
    return (SparseTensorSpec if isinstance(value, SparseTensor) else TensorSpec)(None, value.dtype)


def _part_dtypes(spec: TypeSpec) -> list[dtypes.DType]:
    if isinstance(spec, RaggedTensorSpec):
        return [spec.dtype] + [spec.row_splits_dtype] * (spec.ragged_rank + 1)
    return [spec.dtype] + [_INDEX] * 2 * isinstance(spec, SparseTensorSpec)


def _parts(spec: TypeSpec, result: Any, row: Tensor) -> list[Tensor]:
    """What is joined, along the first axis, with the same parts of the other rows."""
    if isinstance(spec, SparseTensorSpec):
        rows = array_ops.zeros_like(result.indices[:, :1]) + math_ops.cast(row, _INDEX)
        return [
            result.values,
            array_ops.concat([rows, result.indices], 1),
            result.dense_shape[None],
        ]
    if not isinstance(spec, RaggedTensorSpec):
        return [convert_to_tensor(result, spec.dtype)[None]]
    if (depth := getattr(result, "ragged_rank", 0)) != spec.ragged_rank:
        raise ValueError(f"fn gave a ragged rank of {depth}, but the signature is {spec}")
    values, lengths = (result.flat_values, result.nested_row_lengths()) if depth else (result, ())
    lengths = _row_count(result)[None], *lengths
    return [values, *(math_ops.cast(it, spec.row_splits_dtype) for it in lengths)]


def _joined(spec: TypeSpec, parts: list[Tensor], count: Tensor) -> Any:
    if isinstance(spec, SparseTensorSpec):
        shape = array_ops.concat([count[None], math_ops.reduce_max(parts[2], 0)], 0)
        return SparseTensor(parts[1], parts[0], shape)
    if isinstance(spec, RaggedTensorSpec):
        return RaggedTensor.from_nested_row_lengths(parts[0], parts[1:], validate=False)
    return parts[0]


def map_composites(fn: Callable[[Any], Any], elems: Any, signature: Any, back_prop: bool) -> Any:
    """`fn` of each row, stacked. `signature` describes the result for one row."""
    values = [
        it if isinstance(it, Composite) else convert_to_tensor(it) for it in nest.flatten(elems)
    ]
    if signature is None:
        signature = nest.pack_sequence_as(elems, [*map(_row_spec, values)])
    specs = [
        it if isinstance(it, TypeSpec) else TensorSpec(None, it) for it in nest.flatten(signature)
    ]
    count, readers = _row_count(values[0]), [*map(_row_reader, values)]
    size = math_ops.to_int32(count)
    tails: list[Any] = []

    def step(row: Tensor, arrays: list[TensorArray]) -> Any:
        result = fn(nest.pack_sequence_as(elems, [read(row) for read in readers]))
        nest.assert_same_structure(signature, result)
        pairs = zip(specs, nest.flatten(result), strict=True)
        parts = [part for spec, leaf in pairs for part in _parts(spec, leaf, row)]
        tails[:] = [part.shape[1:] for part in parts]
        return row + 1, [array.write(row, part) for array, part in zip(arrays, parts, strict=True)]

    layouts = [*map(_part_dtypes, specs)]
    arrays = [TensorArray(dtype, size, infer_shape=False) for it in layouts for dtype in it]
    _, arrays = while_loop(
        lambda row, _: row < size, step, (convert_to_tensor(0), arrays), back_prop=back_prop
    )
    for array, tail in zip(arrays, tails, strict=False):
        # An array of no rows cannot learn this from them.
        array._element_shape[0] = TensorShape([None]).concatenate(tail)
    wholes = (array.concat() for array in arrays)
    results = [
        _joined(spec, [next(wholes) for _ in it], count)
        for spec, it in zip(specs, layouts, strict=True)
    ]
    return nest.pack_sequence_as(signature, results)
