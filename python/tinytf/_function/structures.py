"""Structures of arguments and results, and the dense tensors that they are made of."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tinytf import nest
from tinytf._core import raw_ops
from tinytf._core.composite import Composite, SparseTensor, SparseTensorValue
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.dispatch import Ragged
from tinytf._core.scopes import get_default_graph
from tinytf._core.tensor import Tensor
from tinytf._ragged.spec import component_specs, from_components, spec_of
from tinytf._ragged.tensor import as_operand
from tinytf._values.operand import Operand
from tinytf._values.specs import TensorSpec, TypeSpec

_ARRAYS = (np.ndarray, np.generic)


def is_tensor_like(value: object) -> bool:
    """Whether an argument becomes a parameter. Any other is fixed in the trace."""
    return isinstance(value, (Tensor, SparseTensor, Ragged, *_ARRAYS))


def described(value: Any) -> Any:
    """The spec of a tensor of any kind; any other value as it is."""
    return spec_of(value) if is_tensor_like(value) else value


def _fitted(spec: TypeSpec, value: Any, converts: bool) -> list[Tensor]:
    if isinstance(value, SparseTensorValue):
        value = SparseTensor.from_value(value)
    elif isinstance(value, Ragged):
        value = as_operand(value)
    elif not isinstance(value, Composite):
        if not (converts or isinstance(value, (Operand, *_ARRAYS))):
            raise TypeError(f"expected a tensor of {spec}, but got {value!r:.80}")
        value = convert_to_tensor(value, dtype_hint=spec.dtype if converts else None)
    parts = [*value._nest_components()] if isinstance(value, Composite) else [value]
    found = spec_of(value)
    is_alike = type(found) is type(spec) or len(parts) == len(component_specs(spec)) == 1
    if not (is_alike and spec.is_compatible_with(found)):
        raise TypeError(f"expected {spec}, but got {found}")
    return parts


def _is_same(fixed: object, value: object) -> bool:
    return fixed is value or (
        not (is_tensor_like(value) or isinstance(fixed, Operand) or isinstance(value, Operand))
        and fixed == value
    )


def tensors_for(specs: Any, values: Any, converts: bool = True) -> list[Tensor]:
    """The dense tensors of `values`; or TypeError, if they do not fit the structure `specs`.

    With `converts`, Python's numbers and lists may stand for tensors.
    """
    try:
        leaves = nest.flatten_up_to(specs, values, check_types=False)
        tensors = []
        for spec, value in zip(nest.flatten(specs), leaves, strict=True):
            if isinstance(spec, TypeSpec):
                tensors += _fitted(spec, value, converts)
            elif not _is_same(spec, value):
                raise TypeError(f"expected {spec!r:.80}, but got {value!r:.80}")
    except ValueError as error:
        raise TypeError(str(error)) from None
    return tensors


def dense_specs(specs: Any) -> list[TensorSpec]:
    """The spec of each tensor that `tensors_for` gives."""
    typed = (spec for spec in nest.flatten(specs) if isinstance(spec, TypeSpec))
    return [part for spec in typed for part in component_specs(spec)]


def assemble(specs: Any, tensors: Iterable[Tensor]) -> Any:
    """The reverse of `tensors_for`."""
    remaining = iter(tensors)

    def leaf(spec: Any) -> Any:
        if not isinstance(spec, TypeSpec):
            return spec
        return from_components(spec, [*itertools.islice(remaining, len(component_specs(spec)))])

    return nest.map_structure(leaf, specs)


def placeholders(specs: Any, name: str) -> Iterator[Tensor]:
    """One in the default graph for each dense tensor, named after its spec or else `name`."""
    for spec in dense_specs(specs):
        wanted = "".join(c if c.isascii() and c.isalnum() else "_" for c in spec.name or name)
        unique = get_default_graph().unique_name(wanted.lstrip("_") or "argument")
        yield raw_ops.Placeholder(dtype=spec.dtype, shape=spec.shape, name=f"{unique}/")


def tensors_in(structure: Any) -> list[Tensor]:
    """The dense tensors of a structure of results, whose other leaves are left out."""
    return [it for it in nest.flatten(structure, expand_composites=True) if isinstance(it, Tensor)]


def with_tensors(structure: Any, tensors: Iterable[Tensor]) -> Any:
    """The reverse of `tensors_in`."""
    remaining = iter(tensors)
    leaves = nest.flatten(structure, expand_composites=True)
    leaves = [next(remaining) if isinstance(leaf, Tensor) else leaf for leaf in leaves]
    return nest.pack_sequence_as(structure, leaves, expand_composites=True)
