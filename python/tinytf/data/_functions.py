"""The tensors and functions that a dataset is made with, and how a pass over it evaluates them.

Pipelines run in Python. In a graph, a function is traced once over placeholders, and the running
session computes it for each element, so it can use tables and variables.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

import tinytf as tf
from tinytf._client.feeds import FeedConverter
from tinytf._framework.composite import SparseTensor, SparseTensorValue
from tinytf._framework.operand import Operand
from tinytf._framework.specs import SparseTensorSpec, TensorSpec
from tinytf._framework.tensor_util import pack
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
        if tf.executing_eagerly():
            self.known = numpy_leaf(leaf)
        else:
            is_sparse = isinstance(leaf, SparseTensor)
            self._tensors = [leaf.indices, leaf.values, leaf.dense_shape] if is_sparse else [leaf]

    def static_value(self) -> Any:
        """The value, if it is known without a session; else None."""
        return tf.get_static_value(self._tensors[0]) if self._tensors else self.known

    def __call__(self, run: Pass) -> Any:
        values = [run.captured[tensor] for tensor in self._tensors] or [self.known]
        return SparseTensorValue(*values) if len(values) > 1 else values[0]


def _leaves(value: Any) -> Iterable[Any]:
    is_list = isinstance(value, (list, tuple)) and not isinstance(value, SparseTensorValue)
    return tf.nest.flatten(value) if is_list else [value]


def numpy_leaf(leaf: Any) -> Any:
    """The value of an eager tensor or sparse tensor."""
    if isinstance(leaf, SparseTensor):
        return SparseTensorValue(*map(numpy_leaf, (leaf.indices, leaf.values, leaf.dense_shape)))
    return _elements.as_array(leaf.numpy())


def eager_element(specs: Any, element: Element) -> Any:
    """An element as a structure of eager tensors."""
    pairs = zip(_elements.dense_values(element), _elements.dense_dtypes(specs), strict=True)
    return _elements.assemble(specs, [tf.constant(value, dtype) for value, dtype in pairs])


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
        return tf.sparse_placeholder(
            spec.dtype, None if spec.shape.rank is None else spec.shape.as_list()
        )
    return tf.placeholder(spec.dtype, spec.shape)


class TracedFunction:
    """A function of an element, as operations of the graph. It gives an element or a dataset."""

    def __init__(self, function: Callable[..., Any], specs: Any) -> None:
        graph = tf.get_default_graph()
        start = graph.version
        with tf.init_scope(), tf.name_scope("dataset_function"):
            arguments = nest.map_structure(_placeholder, specs)
            result = _call(function, arguments)
        self._arguments = nest.flatten(arguments)
        self._dataset = result if hasattr(result, "element_spec") else None
        self.gives_dataset = self._dataset is not None
        self._fetches = nest.flatten(result) if self._dataset is None else result._tensors
        self.specs = (
            nest.map_structure(_elements.spec_of, result)
            if self._dataset is None
            else result.element_spec
        )
        used = [t for id in range(start, graph.version) for t in graph._operation(id).inputs]
        self._tensors = [
            tensor
            for tensor in dict.fromkeys([*used, *self._fetches])
            if tensor.op._id < start and _is_captured(tensor)
        ]

    def __call__(self, run: Pass, element: Element) -> list[Any]:
        await_demand()
        feeds = {tensor: run.captured[tensor] for tensor in self._tensors}
        feeds.update(zip(self._arguments, element, strict=True))
        return [_elements.as_array(value) for value in run.session.run(self._fetches, feeds)]

    def elements(self, run: Pass, element: Element) -> Iterable[Element]:
        """The elements of the dataset that the function gives."""
        assert self._dataset is not None
        captured = dict(zip(self._fetches, self(run, element), strict=True))
        return self._dataset._iterate(Pass(run.session, captured))


def _is_captured(tensor: Any) -> bool:
    """Variables, tables and constants are used as they are; the rest is fixed for a pass."""
    op = tensor.op
    is_state = tensor.dtype == tf.resource or any(
        t.dtype._is_ref_dtype for t in (tensor, *op.inputs)
    )
    return not is_state and op.type != "Const"


class EagerFunction:
    """The same interface, by calling the function on each element."""

    _tensors: tuple[Any, ...] = ()

    def __init__(self, function: Callable[..., Any], specs: Any, source: Any) -> None:
        self._function, self._argument_specs = function, specs
        self.specs, self.gives_dataset = self._infer_specs(source)

    def _infer_specs(self, source: Any) -> tuple[Any, bool]:
        """By tracing into a scratch graph, or by a first call if the function needs values."""
        try:
            with tf.Graph().as_default():
                traced = TracedFunction(self._function, self._argument_specs)
            return traced.specs, traced.gives_dataset
        except (AttributeError, NotImplementedError, TypeError, ValueError):
            first = next(iter(source._iterate(Pass(None, {}))), None)
            if first is None:
                raise
        result = self._apply(first)
        is_dataset = hasattr(result, "element_spec")
        specs = result.element_spec if is_dataset else nest.map_structure(_elements.spec_of, result)
        vague = _elements.with_shapes(
            specs, lambda shape: None if shape.rank is None else [None] * shape.rank
        )
        return vague, is_dataset

    def _apply(self, element: Element) -> Any:
        return _call(self._function, eager_element(self._argument_specs, element))

    def __call__(self, run: Pass, element: Element) -> list[Any]:
        return [numpy_leaf(leaf) for leaf in nest.flatten(self._apply(element))]

    def elements(self, run: Pass, element: Element) -> Iterable[Element]:
        """The elements of the dataset that the function gives."""
        return self._apply(element)._iterate(Pass(None, {}))


def element_function(function: Callable[..., Any], dataset: Any) -> TracedFunction | EagerFunction:
    """`function`, ready to be applied to the elements of `dataset`."""
    if tf.executing_eagerly():
        return EagerFunction(function, dataset.element_spec, dataset)
    return TracedFunction(function, dataset.element_spec)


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
        raise tf.errors.InvalidArgumentError(None, None, message) from error
    return element
