"""The tensors and functions that a dataset is made with, and how a pass over it evaluates them.

Pipelines run in Python. A function is traced once over placeholders, and becomes a native function
of the running session, or of eager execution, so it can use their tables and variables.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from tinytf import _native, dtypes, errors, nest as general_nest
from tinytf._core.composite import SparseTensor, SparseTensorValue
from tinytf._core.conversion import constant
from tinytf._core.scopes import (
    executing_eagerly,
    get_default_graph,
    init_scope,
    name_scope,
)
from tinytf._core.static_value import get_static_value
from tinytf._core.tracing import FunctionGraph
from tinytf._ops.placeholders import placeholder, sparse_placeholder
from tinytf._values.feeds import FeedConverter
from tinytf._values.operand import Operand
from tinytf._values.specs import SparseTensorSpec, TensorSpec
from tinytf._values.tensor_util import pack
from tinytf.data import _elements, nest
from tinytf.data._elements import Element
from tinytf.data._streams import await_demand


class Pass:
    """One pass over a dataset. `captured` holds the tensors' values from when it began."""

    def __init__(self, session: Any, captured: dict[Any, Any]) -> None:
        self.session = session
        self.captured = captured
        # What outlives an epoch, by dataset: a reshuffle's seeds, or a cache.
        self.memory: dict[Any, Any] = {}


class Parameter:
    """An argument that is a value, or a tensor that is computed when a pass begins."""

    def __init__(self, value: Any, dtype: Any = None) -> None:
        self._tensors: list[Any] = []
        self.known: Any = None
        is_symbolic = any(
            isinstance(leaf, (Operand, SparseTensor, SparseTensorValue)) for leaf in _leaves(value)
        )
        if not is_symbolic:
            packed = pack(value, dtype)
            self.known, self.spec = packed.numpy(), TensorSpec(packed.shape, packed.dtype)
            return
        leaf = _elements.as_leaf(value)
        self.spec = _elements.spec_of(leaf)
        if executing_eagerly():
            self.known = numpy_leaf(leaf)
        else:
            self._tensors = _elements.dense_values([leaf])

    def static_value(self) -> Any:
        """The value, if it is known without a session; else None."""
        return get_static_value(self._tensors[0]) if self._tensors else self.known

    def __call__(self, run: Pass) -> Any:
        values = [run.captured[tensor] for tensor in self._tensors] or [self.known]
        return SparseTensorValue(*values) if len(values) > 1 else values[0]


def _leaves(value: Any) -> Iterable[Any]:
    is_list = isinstance(value, (list, tuple)) and not isinstance(value, SparseTensorValue)
    return general_nest.flatten(value) if is_list else [value]


def numpy_leaf(leaf: Any) -> Any:
    """The value of an eager tensor or sparse tensor."""
    if isinstance(leaf, SparseTensor):
        return SparseTensorValue(*map(numpy_leaf, (leaf.indices, leaf.values, leaf.dense_shape)))
    return _elements.as_array(leaf.numpy())


def eager_element(specs: Any, element: Element) -> Any:
    """An element as a structure of eager tensors."""
    pairs = zip(_elements.dense_values(element), _elements.dense_dtypes(specs), strict=True)
    return _elements.assemble(specs, [constant(value, dtype) for value, dtype in pairs])


def _call(function: Callable[..., Any], element: Any) -> Any:
    """A plain tuple is spread over the arguments, and a returned list stands for a tuple."""
    result = function(*element) if type(element) is tuple else function(element)
    if hasattr(result, "element_spec"):
        return result
    return nest.map_structure(
        _elements.as_leaf, tuple(result) if isinstance(result, list) else result
    )


def _placeholder(spec: Any) -> Any:
    if isinstance(spec, SparseTensorSpec):
        return sparse_placeholder(
            spec.dtype, None if spec.shape.rank is None else spec.shape.as_list()
        )
    return placeholder(spec.dtype, spec.shape)


class ElementFunction:
    """A function of an element, as operations of the graph. It gives an element or a dataset."""

    def __init__(self, function: Callable[..., Any], specs: Any) -> None:
        graph = get_default_graph()
        start = graph.version
        with init_scope(), name_scope("dataset_function"):
            arguments = nest.map_structure(_placeholder, specs)
            result = _call(function, arguments)
        graph._native.note_dataset_function(start)
        self._dataset = result if hasattr(result, "element_spec") else None
        self.gives_dataset = self._dataset is not None
        leaves = result._tensors if self.gives_dataset else nest.flatten(result)
        self.specs = (
            result.element_spec
            if self.gives_dataset
            else nest.map_structure(_elements.spec_of, result)
        )
        self._are_sparse = [isinstance(leaf, SparseTensor) for leaf in leaves]
        self._results = [*map(graph._adopt, _elements.dense_values(leaves))]
        operations = [graph._operation(id) for id in range(start, graph.version)]
        used = dict.fromkeys([*(t for op in operations for t in op.inputs), *self._results])
        self._tensors = [
            tensor for tensor in used if tensor.op._id < start and _is_captured(tensor)
        ]
        self._parameters = [*_elements.dense_values(nest.flatten(arguments)), *self._tensors]
        # Seeded numbers would go to other elements in each run, if threads drew them.
        seeds = (
            graph._native.attr(op._id, name) for op in operations for name in ("seed", "seed2")
        )
        self.needs_order = any(seed and seed[1] for seed in seeds)

    def _function(self, run: Pass) -> _native.Function:
        functions = run.session._functions
        if self not in functions:
            functions[self] = run.session._function(self._parameters, self._results)
        return functions[self]

    def __call__(self, run: Pass, element: Element) -> list[Any]:
        await_demand()
        captured = [run.captured[tensor] for tensor in self._tensors]
        results = self._function(run)(_elements.dense_values(element) + captured)
        return _elements.regroup(self._are_sparse, results)

    def elements(self, run: Pass, element: Element) -> Iterable[Element]:
        """The elements of the dataset that the function gives."""
        assert self._dataset is not None
        captured = dict(zip(self._results, self(run, element), strict=True))
        return self._dataset._iterate(Pass(run.session, captured))


def _is_captured(tensor: Any) -> bool:
    """Variables, tables and constants are used as they are; the rest is fixed for a pass."""
    op = tensor.op
    is_state = tensor.dtype == dtypes.resource or any(
        t.dtype._is_ref_dtype for t in (tensor, *op.inputs)
    )
    return not is_state and op.type != "Const"


class _CapturingFunction(ElementFunction):
    """With eager execution, a function has a graph of its own, and needs no session."""

    def __init__(self, function: Callable[..., Any], specs: Any) -> None:
        with FunctionGraph().as_default() as self.graph:
            super().__init__(function, specs)
        self._native = functools.cache(
            functools.partial(self.graph.function, self._parameters, self._results)
        )

    def _function(self, run: Pass) -> _native.Function:
        return self._native()


class _InterpretedFunction(ElementFunction):
    """An eager function that is called on each element: it needs values, or changes state."""

    def __init__(
        self,
        function: Callable[..., Any],
        source: Any,
        traced: ElementFunction | None,
        first: Element,
    ) -> None:
        self._python, self._argument_specs = function, source.element_spec
        self._tensors, self.needs_order = [], traced is not None
        if traced is not None:
            self.specs, self.gives_dataset = traced.specs, traced.gives_dataset
            return
        result = self._apply(first)
        self.gives_dataset = hasattr(result, "element_spec")
        specs = (
            result.element_spec
            if self.gives_dataset
            else nest.map_structure(_elements.spec_of, result)
        )
        self.specs = _elements.with_shapes(
            specs, lambda shape: None if shape.rank is None else [None] * shape.rank
        )

    def _apply(self, element: Element) -> Any:
        return _call(self._python, eager_element(self._argument_specs, element))

    def __call__(self, run: Pass, element: Element) -> list[Any]:
        return [numpy_leaf(leaf) for leaf in nest.flatten(self._apply(element))]

    def elements(self, run: Pass, element: Element) -> Iterable[Element]:
        """The elements of the dataset that the function gives."""
        return self._apply(element)._iterate(Pass(None, {}))


def element_function(function: Callable[..., Any], dataset: Any) -> ElementFunction:
    """`function`, ready to be applied to the elements of `dataset`."""
    if not executing_eagerly():
        return ElementFunction(function, dataset.element_spec)
    try:
        traced = _CapturingFunction(function, dataset.element_spec)
    except (AttributeError, NotImplementedError, TypeError, ValueError):
        first = next(iter(dataset._iterate(Pass(None, {}))), None)
        if first is None:
            raise
    else:
        is_native = not (traced.gives_dataset or traced.graph.needs_program_order)
        return traced if is_native else _InterpretedFunction(function, dataset, traced, ())
    return _InterpretedFunction(function, dataset, None, first)


def _as_dtype(value: Any, dtype: Any) -> np.ndarray:
    """Converts as a feed does: a float may lose precision, and nothing else may change."""
    return FeedConverter("element", dtype, None)(value)[0]


def checked_element(specs: Any, value: Any) -> list[np.ndarray]:
    """What a generator yielded, as an element of `specs`."""
    try:
        leaves = zip(nest.flatten_up_to(specs, value), nest.flatten(specs), strict=True)
        element = [pack(_as_dtype(leaf, spec.dtype), spec.dtype).numpy() for leaf, spec in leaves]
        for array, spec in zip(element, nest.flatten(specs), strict=True):
            spec.shape.assert_is_compatible_with(array.shape)
    except (TypeError, ValueError) as error:
        message = f"The generator yielded {value!r:.200}, which does not fit {specs}: {error}"
        raise errors.InvalidArgumentError(None, None, message) from error
    return element
