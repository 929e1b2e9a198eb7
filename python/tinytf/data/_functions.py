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
from tinytf._core.dispatch import Ragged
from tinytf._core.eager_tensor import EagerTensor
from tinytf._core.scopes import (
    control_dependencies,
    executing_eagerly,
    get_default_graph,
    name_scope,
)
from tinytf._core.static_value import get_static_value
from tinytf._core.tracing import FunctionGraph
from tinytf._ops.placeholders import placeholder
from tinytf._ragged.tensor import RaggedTensor
from tinytf._values.feeds import FeedConverter
from tinytf._values.operand import Operand
from tinytf._values.specs import TensorSpec
from tinytf._values.tensor_util import pack
from tinytf.data import _elements, nest
from tinytf.data._elements import Element
from tinytf.data._streams import await_demand


class Pass:
    """One pass over a dataset. `captured` holds the tensors' values from when it began."""

    def __init__(
        self, session: Any, captured: dict[Any, Any], windows: dict[Any, Any] | None = None
    ) -> None:
        self.session = session
        self.captured = captured
        # The datasets that a function was given, by the keys of their stand-ins.
        self.windows = windows or {}
        # What outlives an epoch, by dataset: a reshuffle's seeds, or a cache.
        self.memory: dict[Any, Any] = {}


class Parameter:
    """An argument that is a value, or a tensor that is computed when a pass begins."""

    def __init__(self, value: Any, dtype: Any = None) -> None:
        self._tensors: list[Any] = []
        self.known: Any = None
        is_symbolic = any(
            isinstance(leaf, (Operand, SparseTensor, SparseTensorValue, Ragged))
            for leaf in _leaves(value)
        )
        if not is_symbolic:
            packed = pack(value, dtype)
            self.known, self.spec = packed.numpy(), TensorSpec(packed.shape, packed.dtype)
            return
        leaf = _elements.as_leaf(value)
        self.spec = _elements.spec_of(leaf)
        tensors = _elements.dense_values([leaf])
        if all(isinstance(tensor, EagerTensor) for tensor in tensors):
            self.known = numpy_leaf(leaf)
        else:
            self._tensors = tensors

    def static_value(self) -> Any:
        """The value, if it is known without a session; else None."""
        return get_static_value(self._tensors[0]) if self._tensors else self.known

    def __call__(self, run: Pass) -> Any:
        if not self._tensors:
            return self.known
        return _elements.regroup([self.spec], map(run.captured.__getitem__, self._tensors))[0]


def _leaves(value: Any) -> Iterable[Any]:
    is_list = isinstance(value, (list, tuple)) and not isinstance(value, SparseTensorValue)
    return general_nest.flatten(value) if is_list else [value]


def numpy_leaf(leaf: Any) -> Any:
    """The value of an eager tensor of any kind. A dataset is its own value."""
    if isinstance(leaf, SparseTensor):
        return SparseTensorValue(*map(numpy_leaf, (leaf.indices, leaf.values, leaf.dense_shape)))
    if isinstance(leaf, RaggedTensor):
        return leaf._as_value()
    return leaf if _elements.is_dataset(leaf) else _elements.as_array(leaf.numpy())


def eager_element(specs: Any, element: Element) -> Any:
    """An element as a structure of eager tensors and datasets."""

    def leaf(spec: Any, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return constant(value, spec.dtype)
        pairs = zip(_elements.dense_values([value]), _elements.dense_specs(spec), strict=True)
        return _elements.assemble(spec, [constant(x, part.dtype) for x, part in pairs], [value])

    return nest.pack_sequence_as(specs, [*map(leaf, nest.flatten(specs), element)])


def _call(function: Callable[..., Any], element: Any) -> Any:
    """A plain tuple is spread over the arguments, and a returned list stands for a tuple."""
    result = function(*element) if type(element) is tuple else function(element)
    return _elements.as_element(tuple(result) if isinstance(result, list) else result)


def _stand_in(source: Any, spec: Any) -> tuple[object, Any]:
    """A key, and a dataset of the elements of whichever window a pass holds under it."""
    key = object()
    dataset = source._of(spec.element_spec, lambda run: run.windows[key]._iterate(run))
    return key, dataset


class ElementFunction:
    """A function of an element, as operations of the graph. It gives an element or a dataset."""

    def __init__(self, function: Callable[..., Any], source: Any) -> None:
        graph, specs = get_default_graph(), source.element_spec
        start = graph.version
        self._windows = dict(
            _stand_in(source, spec) for spec in nest.flatten(specs) if _elements.is_dataset(spec)
        )
        with control_dependencies(None), name_scope("dataset_function"):
            inputs = [placeholder(part.dtype, part.shape) for part in _elements.dense_specs(specs)]
            result = _call(function, _elements.assemble(specs, inputs, self._windows.values()))
        graph._native.note_dataset_function(start)
        self.specs = nest.map_structure(_elements.spec_of, result)
        self._dataset = result if _elements.is_dataset(result) else None
        leaves = nest.flatten(result) if self._dataset is None else result._tensors
        self._result_specs = [*map(_elements.spec_of, leaves)]
        self._results = [*map(graph._adopt, _elements.dense_values(leaves))]
        operations = [graph._operation(id) for id in range(start, graph.version)]
        used = dict.fromkeys([*(t for op in operations for t in op.inputs), *self._results])
        self._tensors = [
            tensor for tensor in used if tensor.op._id < start and _is_captured(tensor)
        ]
        self._parameters = [*inputs, *self._tensors]
        # Seeded numbers would go to other elements in each run, if threads drew them.
        seeds = (
            graph._native.attr(op._id, name) for op in operations for name in ("seed", "seed2")
        )
        self.needs_order = any(seed and seed[1] for seed in seeds)

    @property
    def gives_datasets(self) -> bool:
        return any(map(_elements.is_dataset, nest.flatten(self.specs)))

    def _function(self, run: Pass) -> _native.Function:
        functions = run.session._functions
        if self not in functions:
            functions[self] = run.session._function(self._parameters, self._results)
        return functions[self]

    def __call__(self, run: Pass, element: Element) -> list[Any]:
        await_demand()
        captured = [run.captured[tensor] for tensor in self._tensors]
        results = self._function(run)(_elements.dense_values(element) + captured)
        return _elements.regroup(self._result_specs, results)

    def elements(self, run: Pass, element: Element) -> Iterable[Element]:
        """The elements of the dataset that the function gives."""
        assert self._dataset is not None
        values = self(run, element) if self._results else []
        captured = dict(zip(self._results, values, strict=True))
        windows = dict(zip(self._windows, filter(_elements.is_dataset, element), strict=True))
        return self._dataset._iterate(Pass(run.session, captured, run.windows | windows))


def _is_captured(tensor: Any) -> bool:
    """Variables, tables and constants are used as they are; the rest is fixed for a pass."""
    op = tensor.op
    is_state = tensor.dtype == dtypes.resource or any(
        t.dtype._is_ref_dtype for t in (tensor, *op.inputs)
    )
    return not is_state and op.type != "Const"


class _CapturingFunction(ElementFunction):
    """With eager execution, a function has a graph of its own, and needs no session."""

    def __init__(self, function: Callable[..., Any], source: Any) -> None:
        with FunctionGraph().as_default() as self.graph:
            super().__init__(function, source)
        self._native = functools.cache(
            functools.partial(self.graph.function, self._parameters, self._results)
        )

    def _function(self, run: Pass) -> _native.Function:
        return self._native()


def _loosened(specs: Any) -> Any:
    """Specs of the same ranks and any sizes."""

    def loosened(spec: Any) -> Any:
        if _elements.is_dataset(spec):
            return _elements.DatasetSpec(_loosened(spec.element_spec))
        return _elements.with_shapes(
            spec, lambda shape: [None] * shape.rank if shape.rank else shape
        )

    return nest.map_structure(loosened, specs)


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
            self.specs = traced.specs
            return
        self.specs = _loosened(nest.map_structure(_elements.spec_of, self._apply(first)))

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
        return ElementFunction(function, dataset)
    try:
        traced = _CapturingFunction(function, dataset)
    except (AttributeError, NotImplementedError, TypeError, ValueError):
        first = next(iter(dataset._iterate(Pass(None, {}))), None)
        if first is None:
            raise
    else:
        is_native = not (traced.gives_datasets or traced.graph.needs_program_order)
        return traced if is_native else _InterpretedFunction(function, dataset, traced, ())
    return _InterpretedFunction(function, dataset, None, first)


def _as_dtype(value: Any, dtype: Any) -> np.ndarray:
    """Converts as a feed does: a float may lose precision, and nothing else may change."""
    return FeedConverter("element", dtype, None)(value)[0]


def _checked_leaf(value: Any, spec: Any) -> Any:
    if len(_elements.dense_specs(spec)) == 1:
        array = pack(_as_dtype(value, spec.dtype), spec.dtype).numpy()
        spec.shape.assert_is_compatible_with(array.shape)
        return array
    pairs = zip(_elements.dense_values([value]), _elements.dense_specs(spec), strict=True)
    return _elements.regroup([spec], [_checked_leaf(*pair) for pair in pairs])[0]


def checked_element(specs: Any, value: Any) -> list[Any]:
    """What a generator yielded, as an element of `specs`."""
    try:
        element = [*map(_checked_leaf, nest.flatten_up_to(specs, value), nest.flatten(specs))]
    except (TypeError, ValueError) as error:
        message = f"The generator yielded {value!r:.200}, which does not fit {specs}: {error}"
        raise errors.InvalidArgumentError(None, None, message) from error
    return element
