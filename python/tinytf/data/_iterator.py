"""Iterators: operations that call back into a dataset's Python pipeline."""

from __future__ import annotations

import weakref
from typing import Any

from tinytf import _native, dtypes, errors
from tinytf._client.session import running_session
from tinytf._core import raw_ops
from tinytf._core.composite import SparseTensor
from tinytf._core.conversion import constant, convert_to_tensor
from tinytf._core.scopes import executing_eagerly, get_default_graph, name_scope, refuse_in_function
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops
from tinytf._ragged.spec import RaggedTensorSpec
from tinytf._ragged.tensor import RaggedTensor
from tinytf._values.specs import SparseTensorSpec
from tinytf.data import _elements, _functions, nest
from tinytf.data._cursor import Cursor


class Structured:
    """The views of `element_spec` that TensorFlow 1 code uses."""

    element_spec: Any

    @property
    def output_types(self) -> Any:
        """The dtype of each leaf."""
        return nest.map_structure(lambda spec: spec.dtype, self.element_spec)

    @property
    def output_shapes(self) -> Any:
        """The static shape of each leaf."""
        return nest.map_structure(lambda spec: spec.shape, self.element_spec)

    @property
    def output_classes(self) -> Any:
        """`Tensor`, `SparseTensor` or `RaggedTensor` for each leaf."""
        classes = {SparseTensorSpec: SparseTensor, RaggedTensorSpec: RaggedTensor}
        return nest.map_structure(lambda spec: classes.get(type(spec), Tensor), self.element_spec)


def _end_of_sequence() -> errors.OpError:
    return errors.OutOfRangeError(None, None, "End of sequence")


def _start(dataset: Any, values: list[Any]) -> Cursor:
    """The beginning of `dataset` in the running session, given the values of its tensors."""
    captured = dict(zip(dataset._tensors, map(_elements.as_array, values), strict=True))
    # The session owns the cursor, and must be freed as soon as it is dropped.
    session = weakref.proxy(running_session())
    return Cursor(dataset._iterate(_functions.Pass(session, captured)))


def _position(key: bytes) -> Cursor:
    session = running_session()
    positions, source = session._iterator_positions, session.graph._iterators.get(key)
    if key not in positions:
        if source is None or source._one_shot is None:
            raise errors.FailedPreconditionError(
                None,
                None,
                f"The iterator {key.decode(errors='replace')!r} has not been initialized: "
                "run its initializer first",
            )
        positions.setdefault(key, _start(source._one_shot, session.run(source._one_shot._tensors)))
    return positions[key]


def _next_element(arrays: list[Any]) -> list[_native.Value]:
    """What an `IteratorGetNext` node calls, with its iterator's string handle."""
    element = _position(arrays[0].item()).advance()
    if element is None:
        raise _end_of_sequence()
    return _native_values(element)


def _native_values(element: _elements.Element) -> list[_native.Value]:
    values = _elements.dense_values(element)
    return [_native.Value(value, dtypes.as_dtype(value.dtype).as_datatype_enum) for value in values]


# The stages of a pipeline are Python's own iterators, whose state cannot be read.
_WHY_UNSAVED = "an iterator's position cannot be saved: save a count instead, and `skip` that many"


class Iterator(Structured):
    """The source of `get_next`. Each session keeps a position for each `shared_name`."""

    _why_unsaved = _WHY_UNSAVED

    def __init__(
        self, element_spec: Any, handle: Any = None, shared_name: str | None = None
    ) -> None:
        self.element_spec = element_spec
        self._graph = graph = get_default_graph()
        self._key = (
            f"shared:{shared_name}" if shared_name else graph.unique_name("Iterator")
        ).encode()
        self._handle = constant(self._key, name="IteratorHandle") if handle is None else handle
        self._initializer: Any = None
        # The dataset that a one-shot iterator starts by itself.
        self._one_shot: Any = None
        graph._python_functions["IteratorGetNext"] = _next_element
        graph._iterators.setdefault(self._key, self)._check_fits(element_spec)

    @staticmethod
    def from_structure(
        output_types: Any,
        output_shapes: Any = None,
        shared_name: str | None = None,
        output_classes: Any = None,
    ) -> Iterator:
        """An iterator for any dataset of this structure: see `make_initializer`."""
        specs = _elements.specs_from(output_types, output_shapes, output_classes)
        return Iterator(specs, shared_name=shared_name)

    @staticmethod
    def from_string_handle(
        string_handle: Any, output_types: Any, output_shapes: Any = None, output_classes: Any = None
    ) -> Iterator:
        """An iterator that stands for whichever one's `string_handle()` is fed."""
        specs = _elements.specs_from(output_types, output_shapes, output_classes)
        return Iterator(specs, convert_to_tensor(string_handle, dtypes.string))

    @property
    def initializer(self) -> Any:
        """The operation that starts the iterator's dataset from its beginning."""
        if self._initializer is None:
            raise ValueError("This iterator has no initializer: use make_initializer(dataset)")
        return self._initializer

    def string_handle(self, name: str | None = None) -> Any:
        """A tensor whose value selects this iterator in one made by `from_string_handle`."""
        return self._handle if name is None else array_ops.identity(self._handle, name)

    def _check_fits(self, specs: Any) -> None:
        nest.assert_same_structure(self.element_spec, specs)
        for ours, theirs in zip(nest.flatten(self.element_spec), nest.flatten(specs), strict=True):
            if type(ours) is not type(theirs) or not ours.is_compatible_with(theirs):
                raise TypeError(f"The iterator gives {self.element_spec}, but the dataset {specs}")

    def make_initializer(self, dataset: Any, name: str | None = None) -> Any:
        """An operation that starts the iterator on `dataset`."""
        self._check_fits(dataset.element_spec)

        def start(arrays: list[Any]) -> list[Any]:
            running_session()._iterator_positions[arrays[0].item()] = _start(dataset, arrays[1:])
            return []

        # Unlike `py_func`, this lets any exception through.
        with self._graph.as_default(), name_scope(name or "MakeIterator") as scope:
            self._graph._python_functions[scope] = start
            inputs = [self._handle, *dataset._tensors]
            return raw_ops.PyFunc(input=inputs, token=scope, Tout=[], name=scope)

    def get_next(self, name: str | None = None) -> Any:
        """The tensors of the next element. Running them at the end raises `OutOfRangeError`."""
        specs, parts = self.element_spec, _elements.dense_specs(self.element_spec)
        if any(map(_elements.is_dataset, nest.flatten(specs))):
            raise TypeError("A session cannot give windows: use flat_map on them first")
        with self._graph.as_default():
            tensors = raw_ops.IteratorGetNext(
                iterator=raw_ops.IteratorFromStringHandleV2(string_handle=self._handle),
                output_types=[part.dtype for part in parts],
                output_shapes=[part.shape for part in parts],
                name=name,
            )
            return _elements.assemble(specs, tensors)


class EagerIterator(Structured):
    """Gives a dataset's elements as eager tensors."""

    _why_unsaved = _WHY_UNSAVED

    def __init__(self, dataset: Any) -> None:
        self.element_spec = dataset.element_spec
        self._cursor = Cursor(dataset._iterate(_functions.Pass(None, {})))

    def __iter__(self) -> EagerIterator:
        return self

    def __next__(self) -> Any:
        """The next element."""
        refuse_in_function("read a dataset")
        if (element := self._cursor.advance()) is None:
            raise StopIteration
        return _functions.eager_element(self.element_spec, element)

    next = __next__

    def get_next(self, name: str | None = None) -> Any:
        """The next element, or `OutOfRangeError`."""
        try:
            return self.__next__()
        except StopIteration:
            raise _end_of_sequence() from None


class NumpyIterator:
    """Gives a dataset's elements as numpy values."""

    def __init__(self, dataset: Any) -> None:
        self._elements = iter(dataset)

    def __iter__(self) -> NumpyIterator:
        return self

    def __next__(self) -> Any:
        """The next element."""
        return nest.map_structure(
            lambda leaf: leaf.numpy() if hasattr(leaf, "numpy") else _functions.numpy_leaf(leaf),
            next(self._elements),
        )

    next = __next__


def _only(cursor: Cursor) -> _elements.Element:
    element = cursor.advance()
    if element is None or cursor.advance() is not None:
        found = "none" if element is None else "more"
        raise errors.InvalidArgumentError(None, None, f"Expected one element, but got {found}")
    return element


def single_element(dataset: Any) -> Any:
    """The tensors of the only element."""
    specs = dataset.element_spec
    if executing_eagerly():
        return _functions.eager_element(specs, _only(EagerIterator(dataset)._cursor))
    refuse_in_function("read a dataset")
    with name_scope("DatasetToSingleElement") as scope:
        functions = get_default_graph()._python_functions
        functions[scope] = lambda arrays: _native_values(_only(_start(dataset, arrays)))
        types = [part.dtype for part in _elements.dense_specs(specs)]
        tensors = raw_ops.PyFunc(input=dataset._tensors, token=scope, Tout=types, name=scope)
        return _elements.assemble(specs, tensors)


def make_one_shot_iterator(dataset: Any) -> Any:
    """An iterator that starts by itself, once in each session."""
    if executing_eagerly():
        return EagerIterator(dataset)
    iterator = Iterator(dataset.element_spec)
    iterator._one_shot = dataset
    return iterator


def make_initializable_iterator(dataset: Any, shared_name: str | None = None) -> Iterator:
    """An iterator that starts whenever its `initializer` runs, which may be fed."""
    if executing_eagerly():
        raise RuntimeError("With eager execution, loop over the dataset instead")
    iterator = Iterator(dataset.element_spec, shared_name=shared_name)
    iterator._initializer = iterator.make_initializer(dataset)
    return iterator


def get_output_types(dataset_or_iterator: Structured) -> Any:
    """The dtype of each leaf of an element."""
    return dataset_or_iterator.output_types


def get_output_shapes(dataset_or_iterator: Structured) -> Any:
    """The static shape of each leaf of an element."""
    return dataset_or_iterator.output_shapes


def get_output_classes(dataset_or_iterator: Structured) -> Any:
    """`Tensor` or `SparseTensor` for each leaf of an element."""
    return dataset_or_iterator.output_classes
