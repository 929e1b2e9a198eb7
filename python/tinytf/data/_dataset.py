"""`Dataset`: a recipe for a stream of elements."""

from __future__ import annotations

import builtins
import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tinytf import dtypes, errors, nest as general_nest
from tinytf._core.conversion import constant
from tinytf._core.scopes import executing_eagerly, refuse_in_function
from tinytf._core.static_value import get_static_value
from tinytf._core.tensor import Tensor
from tinytf._files.local import glob
from tinytf._ops import array_ops
from tinytf._ops.random_ops import get_seed
from tinytf._values.specs import TensorSpec
from tinytf.data import (
    _cardinality,
    _elements,
    _folding,
    _functions,
    _grouping,
    _iterator,
    _streams,
    _workers,
    nest,
)
from tinytf.data._cardinality import Count
from tinytf.data._elements import Element
from tinytf.data._functions import Parameter, Pass
from tinytf.data._options import Options
from tinytf.tensor_shape import Dimension, TensorShape

AUTOTUNE = -1
_AUTOMATIC_BUFFER = 4

Iterate = Callable[[Pass], Iterable[Element]]
# From a pass and a function that starts an epoch, some of its items, which are not looked into.
Arrange = Callable[[Pass, Callable[[], Iterable[Any]]], Iterable[Any]]


class _Rows(NamedTuple):
    """Elements that are rows of arrays, so that a batch of them can be gathered at once."""

    arrays: list[Parameter]
    numbers: Callable[[Pass], Iterable[int]]


def _integer(value: Any) -> Parameter:
    return Parameter(-1 if value is None else value, dtypes.int64)


def _positive(parameter: Parameter, run: Pass, name: str) -> int:
    value = int(parameter(run))
    if value <= 0:
        raise errors.InvalidArgumentError(None, None, f"{name} must be positive, not {value}")
    return value


def _threads(calls: Parameter, run: Pass) -> int:
    cores = os.cpu_count() or 1
    return cores if calls(run) == AUTOTUNE else _positive(calls, run, "num_parallel_calls")


def _mapped(
    function: Callable[[Any], Element], elements: Iterable[Any], calls: Parameter, run: Pass
) -> Iterable[Element]:
    if (threads := _threads(calls, run)) == 1:
        return map(function, elements)
    return _workers.mapped(function, elements, threads, adapts=calls(run) == AUTOTUNE)


def _calls(num_parallel_calls: Any, needs_order: bool = False) -> Parameter:
    return _integer(1 if num_parallel_calls is None or needs_order else num_parallel_calls)


def _padded_shape(given: Any, spec: Any) -> Any:
    shape = given
    if not isinstance(given, TensorShape):
        sizes = get_static_value(given) if array_ops.is_tensor(given) else given
        if array_ops.is_tensor(given) and sizes is None:
            raise NotImplementedError(f"padded_shapes must be constant, unlike {given!r}")
        shape = TensorShape([None if size == -1 else size for size in np.ravel(sizes)])
    if None not in (shape.rank, spec.shape.rank) and shape.rank != spec.shape.rank:
        raise ValueError(f"Cannot pad elements of shape {spec.shape} to {shape}")
    return shape


def _memory() -> Callable[[Pass], dict[Any, Any]]:
    """Where a dataset keeps what outlives an epoch. Eagerly, that outlives the pass too."""
    key: object = object()
    own: dict[Any, Any] = {}
    return (lambda run: own) if executing_eagerly() else lambda run: run.memory.setdefault(key, {})


def _parameters(tensors: Any) -> tuple[list[Parameter], Any]:
    parameters = [Parameter(leaf) for leaf in nest.flatten(tensors)]
    return parameters, nest.pack_sequence_as(tensors, [parameter.spec for parameter in parameters])


class Dataset(_iterator.Structured):
    """A stream of elements, each a structure of tensors that fits `element_spec`.

    Elements keep their order on any number of threads, so `deterministic` changes nothing.
    """

    _rows: _Rows | None = None

    def __init__(
        self,
        element_spec: Any,
        iterate: Iterate,
        *sources: Any,
        count: Count = _cardinality.unknown,
    ) -> None:
        self.element_spec = element_spec
        self._iterate, self._count = iterate, count
        # What must be computed when a pass begins.
        self._tensors = list(dict.fromkeys(t for source in sources for t in source._tensors))

    def _derive(
        self,
        iterate: Iterate,
        *sources: Any,
        specs: Any = None,
        count: Count = _cardinality.unknown,
    ) -> Dataset:
        specs = self.element_spec if specs is None else specs
        return Dataset(specs, iterate, self, *sources, count=count)

    def _rearranged(self, arrange: Arrange, *sources: Parameter, count: Count) -> Dataset:
        def of(epoch: Callable[[Pass], Iterable[Any]]) -> Callable[[Pass], Iterable[Any]]:
            return lambda run: arrange(run, lambda: epoch(run))

        dataset = self._derive(of(self._iterate), *sources, count=count)
        if self._rows is not None:
            dataset._rows = self._rows._replace(numbers=of(self._rows.numbers))
        return dataset

    def _counted(self, formula: Callable[..., int], *parameters: Parameter) -> Count:
        return _cardinality.by(formula, self._count, *parameters)

    @staticmethod
    def _of(specs: Any, iterate: Iterate) -> Dataset:
        return Dataset(specs, iterate)

    @staticmethod
    def _holding(specs: Any, elements: Sequence[Element]) -> Dataset:
        return Dataset(specs, lambda _: elements, count=elements.__len__)

    @staticmethod
    def from_tensors(tensors: Any, name: str | None = None) -> Dataset:
        """One element."""
        return Dataset._single(*_parameters(tensors))

    @staticmethod
    def _single(leaves: list[Parameter], specs: Any) -> Dataset:
        return Dataset(
            specs, lambda run: [[leaf(run) for leaf in leaves]], *leaves, count=lambda: 1
        )

    @staticmethod
    def from_tensor_slices(tensors: Any, name: str | None = None) -> Dataset:
        """One element for each index of the first axis."""
        if isinstance(tensors, list) and tensors and all(isinstance(t, Dataset) for t in tensors):
            spec = _elements.DatasetSpec(tensors[0].element_spec)
            held = Dataset._holding(spec, [[dataset] for dataset in tensors])
            return held._derive(held._iterate, *tensors, count=held._count)
        arrays, specs = _parameters(tensors)
        whole = Dataset._single(arrays, specs)
        slices = whole.unbatch()

        def numbers(run: Pass) -> Iterable[int]:
            return _streams.interleaved(builtins.map(_elements.row_numbers, whole._iterate(run)))

        if all(isinstance(array.spec, TensorSpec) for array in arrays):
            slices._rows = _Rows(arrays, numbers)
        return slices

    @staticmethod
    def counter(
        start: Any = 0, step: Any = 1, dtype: Any = dtypes.int64, name: str | None = None
    ) -> Dataset:
        """Numbers from `start` on, without end."""
        first, stride = Parameter(start, dtype), Parameter(step, dtype)
        return Dataset(
            TensorSpec([], dtype),
            lambda run: ([np.asarray(first(run) + n * stride(run))] for n in itertools.count()),
            first,
            stride,
            count=lambda: _cardinality.INFINITE_CARDINALITY,
        )

    @staticmethod
    def range(*args: Any, output_type: Any = dtypes.int64, name: str | None = None) -> Dataset:
        """Integers, with the arguments of Python's `range`."""
        if not 1 <= len(args) <= 3:
            raise ValueError(f"range takes 1 to 3 arguments, not {len(args)}")
        bounds, spec = [_integer(value) for value in args], TensorSpec([], output_type)

        def iterate(run: Pass) -> Iterable[Element]:
            values = [int(bound(run)) for bound in bounds]
            if values[2:] == [0]:
                raise errors.InvalidArgumentError(None, None, "The step of a range must not be 0")
            return (
                [np.array(value, spec.dtype.as_numpy_dtype)] for value in builtins.range(*values)
            )

        def length(_: int, *values: int) -> int:
            return 0 if values[2:] == (0,) else len(builtins.range(*values))

        return Dataset(spec, iterate, *bounds, count=_cardinality.by(length, int, *bounds))

    @staticmethod
    def from_generator(
        generator: Callable[..., Iterable[Any]],
        output_types: Any = None,
        output_shapes: Any = None,
        args: Any = None,
        output_signature: Any = None,
        name: str | None = None,
    ) -> Dataset:
        """What `generator(*args)` yields, called anew for each epoch."""
        if not callable(generator) or (output_types is None) == (output_signature is None):
            raise TypeError(
                "from_generator needs a function, and either output_types or output_signature"
            )
        specs = (
            output_signature
            if output_types is None
            else _elements.specs_from(output_types, output_shapes)
        )
        arguments = [Parameter(value) for value in args or ()]

        def values(run: Pass) -> Iterator[Any]:
            yield from generator(*(argument(run)[()] for argument in arguments))

        def iterate(run: Pass) -> Iterator[Element]:
            return builtins.map(functools.partial(_functions.checked_element, specs), values(run))

        return Dataset(specs, iterate, *arguments)

    @staticmethod
    def list_files(
        file_pattern: Any,
        shuffle: bool | None = None,
        seed: int | None = None,
        name: str | None = None,
    ) -> Dataset:
        """The names of the files that match the patterns; shuffled, unless `shuffle` is False."""
        patterns = file_names(file_pattern)

        def matches(known: np.ndarray) -> list[Element]:
            wanted = [os.fsdecode(pattern) for pattern in known.flat]
            paths = sorted(glob(wanted))
            if not paths:
                raise errors.InvalidArgumentError(None, None, f"No files match {wanted}")
            return [[np.array(os.fsencode(path), object)] for path in paths]

        spec = TensorSpec([], dtypes.string)
        if executing_eagerly():
            files = Dataset._holding(spec, matches(patterns.known))
        else:
            files = Dataset(spec, lambda run: matches(patterns(run)), patterns)
        return files if shuffle is False else files.shuffle(AUTOTUNE, seed)

    @staticmethod
    def zip(*args: Any, datasets: Any = None, name: str | None = None) -> Dataset:
        """Elements of a structure of datasets side by side, until the shortest ends."""
        structure = datasets if not args else args[0] if len(args) == 1 else args
        parts = nest.flatten(structure)
        if not all(isinstance(part, Dataset) for part in parts):
            raise TypeError("zip takes a tuple or dict of datasets; a list is not a structure here")

        def iterate(run: Pass) -> Iterable[Element]:
            rows = builtins.zip(*(part._iterate(run) for part in parts), strict=False)
            return builtins.map(lambda row: [leaf for element in row for leaf in element], rows)

        return Dataset(
            nest.map_structure(lambda part: part.element_spec, structure),
            iterate,
            *parts,
            count=lambda: _cardinality.shortest(part._count() for part in parts),
        )

    def concatenate(self, dataset: Dataset, name: str | None = None) -> Dataset:
        """This dataset's elements, then those of another with the same dtypes."""
        if self.output_types != dataset.output_types:
            raise TypeError(f"Cannot concatenate {self.output_types} and {dataset.output_types}")

        specs = nest.map_structure(_elements.common_spec, self.element_spec, dataset.element_spec)
        return self._derive(
            lambda run: _streams.interleaved(part._iterate(run) for part in (self, dataset)),
            dataset,
            specs=specs,
            count=lambda: _cardinality.total(self._count(), dataset._count()),
        )

    def map(
        self,
        map_func: Callable[..., Any],
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        synchronous: bool | None = None,
        use_unbounded_threadpool: bool = False,
        name: str | None = None,
    ) -> Dataset:
        """`map_func` of each element. A tuple is spread over its arguments."""
        function = _functions.element_function(map_func, self)
        if function.gives_datasets and not executing_eagerly():
            raise NotImplementedError("In a graph, map cannot give datasets: use flat_map")
        if not nest.flatten(function.specs):
            raise ValueError("map_func must return at least one tensor")
        calls = _calls(num_parallel_calls, function.needs_order)
        return self._derive(
            lambda run: _mapped(functools.partial(function, run), self._iterate(run), calls, run),
            function,
            calls,
            specs=function.specs,
            count=self._count,
        )

    def filter(self, predicate: Callable[..., Any], name: str | None = None) -> Dataset:
        """The elements for which `predicate` gives true."""
        return self._select(builtins.filter, predicate)

    def take_while(self, predicate: Callable[..., Any], name: str | None = None) -> Dataset:
        """The elements before the first for which `predicate` gives false."""
        return self._select(itertools.takewhile, predicate)

    def _select(self, select: Callable[..., Any], predicate: Callable[..., Any]) -> Dataset:
        keeps = _functions.element_function(predicate, self)
        if not (
            isinstance(keeps.specs, TensorSpec)
            and keeps.specs.is_compatible_with(TensorSpec([], dtypes.bool))
        ):
            raise ValueError(f"predicate must return a bool scalar, not {keeps.specs}")
        return self._derive(
            lambda run: select(lambda e: keeps(run, e)[0], self._iterate(run)), keeps
        )

    def interleave(
        self,
        map_func: Callable[..., Dataset],
        cycle_length: Any = None,
        block_length: Any = None,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Takes `block_length` elements in turn from `cycle_length` results of `map_func`."""
        function = _functions.element_function(map_func, self)
        if not isinstance(function.specs, _elements.DatasetSpec):
            raise TypeError(f"map_func must return a Dataset, not {function.specs}")
        is_automatic = cycle_length is None or (
            isinstance(cycle_length, int) and cycle_length == AUTOTUNE
        )
        cycle = _integer(os.cpu_count() if is_automatic else cycle_length)
        block = _integer(1 if block_length is None else block_length)
        calls = _calls(num_parallel_calls)

        def iterate(run: Pass) -> Iterable[Element]:
            streams = builtins.map(function.elements, itertools.repeat(run), self._iterate(run))
            if (threads := _threads(calls, run)) > 1:
                workers = _workers.Workers(threads)
                streams = builtins.map(
                    lambda stream: _workers.prefetched(stream, 1, workers), streams
                )
            return _streams.interleaved(
                streams,
                _positive(cycle, run, "cycle_length"),
                _positive(block, run, "block_length"),
            )

        return self._derive(
            iterate, function, cycle, block, calls, specs=function.specs.element_spec
        )

    def flat_map(self, map_func: Callable[..., Dataset], name: str | None = None) -> Dataset:
        """All elements of each dataset that `map_func` gives."""
        return self.interleave(map_func, 1)

    def shuffle(
        self,
        buffer_size: Any,
        seed: int | None = None,
        reshuffle_each_iteration: bool | None = True,
        name: str | None = None,
    ) -> Dataset:
        """Draws at random from a buffer of the next `buffer_size` elements."""
        size, memory = _integer(buffer_size), _memory()
        seeds = tuple(part or 0 for part in get_seed(seed))

        def arrange(run: Pass, epoch: Callable[[], Iterable[Any]]) -> Iterable[Any]:
            if reshuffle_each_iteration in (None, True):
                source = memory(run).setdefault("source", _streams.random_words(seeds))
                epoch_seeds = (next(source), next(source)) if any(seeds) else (0, 0)
            else:
                fresh = _streams.random_words(seeds)
                epoch_seeds = memory(run).setdefault(
                    "seeds", seeds if any(seeds) else (next(fresh), next(fresh))
                )
            is_whole = size(run) in (AUTOTUNE, _cardinality.UNKNOWN_CARDINALITY)
            limit = None if is_whole else _positive(size, run, "buffer_size")
            return _streams.shuffled(epoch(), limit, _streams.random_words(epoch_seeds))

        return self._rearranged(arrange, size, count=self._count)

    def repeat(self, count: Any = None, name: str | None = None) -> Dataset:
        """`count` epochs, or endless ones."""
        epochs = _integer(count)
        return self._rearranged(
            lambda run, epoch: _streams.repeated(epoch, int(epochs(run))),
            epochs,
            count=self._counted(_cardinality.repeated, epochs),
        )

    def take(self, count: Any, name: str | None = None) -> Dataset:
        """The first `count` elements; all, if that is negative."""
        most = _integer(count)
        return self._rearranged(
            lambda run, epoch: _streams.taken(epoch(), int(most(run))),
            most,
            count=self._counted(_cardinality.taken, most),
        )

    def skip(self, count: Any, name: str | None = None) -> Dataset:
        """All but the first `count` elements; none, if that is negative."""
        first = _integer(count)
        return self._rearranged(
            lambda run, epoch: (
                () if first(run) < 0 else _streams.strided(epoch(), int(first(run)), 1)
            ),
            first,
            count=self._counted(_cardinality.skipped, first),
        )

    def shard(self, num_shards: Any, index: Any, name: str | None = None) -> Dataset:
        """Every `num_shards`th element, from `index` on."""
        step, first = _integer(num_shards), _integer(index)

        def arrange(run: Pass, epoch: Callable[[], Iterable[Any]]) -> Iterable[Any]:
            if not 0 <= first(run) < step(run):
                raise errors.InvalidArgumentError(
                    None, None, f"There is no shard {first(run)} of {step(run)}"
                )
            return _streams.strided(epoch(), int(first(run)), int(step(run)))

        return self._rearranged(
            arrange, step, first, count=self._counted(_cardinality.shard, step, first)
        )

    def enumerate(self, start: Any = 0, name: str | None = None) -> Dataset:
        """(index, element) pairs."""
        return Dataset.zip(Dataset.counter(start), self)

    def _batched(
        self,
        batch_size: Any,
        drop_remainder: Any,
        specs: Any,
        stack: Any,
        *sources: Any,
        num_parallel_calls: Any = None,
        gathers: _Rows | None = None,
    ) -> Dataset:
        size, drops = _integer(batch_size), Parameter(drop_remainder, dtypes.bool)
        calls = _calls(num_parallel_calls)
        static_size = size.static_value()
        rows = int(static_size) if drops.static_value() and static_size is not None else None

        def iterate(run: Pass) -> Iterable[Element]:
            def batch(chunk: list[Any]) -> Element:
                if gathers is None:
                    return stack(run, builtins.zip(*chunk, strict=True))
                numbers = np.array(chunk)
                return [array(run)[numbers] for array in gathers.arrays]

            items = self._iterate(run) if gathers is None else gathers.numbers(run)
            chunks = _streams.chunked(items, _positive(size, run, "batch_size"), drops(run))
            return _mapped(batch, chunks, calls, run)

        specs = _elements.with_shapes(specs, TensorShape([rows]).concatenate, 1)
        count = self._counted(_cardinality.batches, size, drops)
        return self._derive(iterate, size, drops, calls, *sources, specs=specs, count=count)

    def batch(
        self,
        batch_size: Any,
        drop_remainder: Any = False,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Consecutive elements stacked along a new first axis."""
        specs = nest.flatten(self.element_spec)
        return self._batched(
            batch_size,
            drop_remainder,
            self.element_spec,
            lambda _, leaves: list(builtins.map(_elements.stack, specs, leaves)),
            num_parallel_calls=num_parallel_calls,
            gathers=self._rows,
        )

    def ragged_batch(
        self,
        batch_size: Any,
        drop_remainder: Any = False,
        row_splits_dtype: Any = dtypes.int64,
        name: str | None = None,
    ) -> Dataset:
        """Like `batch`, but a leaf whose shape is not fixed gives a `RaggedTensor`."""
        as_ragged = functools.partial(_elements.as_ragged, row_splits_dtype=row_splits_dtype)
        specs = nest.map_structure(as_ragged, self.element_spec)
        loose = self._derive(self._iterate, specs=specs, count=self._count)
        return loose.batch(batch_size, drop_remainder)

    def window(
        self,
        size: Any,
        shift: Any = None,
        stride: Any = 1,
        drop_remainder: Any = False,
        name: str | None = None,
    ) -> Dataset:
        """For each leaf, datasets of `size` elements that lie `stride` apart, one each `shift`."""
        shift = size if shift is None else shift
        sizes = {"size": _integer(size), "shift": _integer(shift), "stride": _integer(stride)}
        drops, specs = Parameter(drop_remainder, dtypes.bool), nest.flatten(self.element_spec)

        def datasets(window: list[Element]) -> Element:
            columns = ([[leaf] for leaf in column] for column in builtins.zip(*window, strict=True))
            return list(builtins.map(Dataset._holding, specs, columns))

        def iterate(run: Pass) -> Iterable[Element]:
            size, shift, stride = (_positive(value, run, name) for name, value in sizes.items())
            windows = _streams.sliding(self._iterate(run), size, shift, stride, drops(run))
            return builtins.map(datasets, windows)

        return self._derive(
            iterate,
            *sizes.values(),
            drops,
            specs=nest.map_structure(_elements.DatasetSpec, self.element_spec),
            count=self._counted(_cardinality.windows, *sizes.values(), drops),
        )

    def padded_batch(
        self,
        batch_size: Any,
        padded_shapes: Any = None,
        padding_values: Any = None,
        drop_remainder: Any = False,
        name: str | None = None,
    ) -> Dataset:
        """Like `batch`, padding to `padded_shapes`; an unknown size is the batch's longest."""
        structure, specs = self.element_spec, nest.flatten(self.element_spec)
        if not all(isinstance(spec, TensorSpec) for spec in specs):
            raise TypeError(f"padded_batch pads only dense tensors, not {structure}: use batch")
        given = nest.flatten_up_to(
            structure, self.output_shapes if padded_shapes is None else padded_shapes
        )
        shapes = list(builtins.map(_padded_shape, given, specs))
        sizes = [
            None if s.rank is None else [-1 if n is None else n for n in s.as_list()]
            for s in shapes
        ]
        values = (
            nest.flatten_up_to(structure, padding_values)
            if nest.is_nested(padding_values)
            else [padding_values] * len(specs)
        )
        paddings = [
            Parameter(array_ops.zeros([], spec.dtype) if value is None else value, spec.dtype)
            for value, spec in builtins.zip(values, specs, strict=True)
        ]
        padded = [
            TensorSpec(shape, spec.dtype)
            for shape, spec in builtins.zip(shapes, specs, strict=True)
        ]

        def stack(run: Pass, leaves: Any) -> Element:
            return list(
                builtins.map(
                    _elements.stack_padded, leaves, sizes, [padding(run) for padding in paddings]
                )
            )

        return self._batched(
            batch_size, drop_remainder, nest.pack_sequence_as(structure, padded), stack, *paddings
        )

    def unbatch(self, name: str | None = None) -> Dataset:
        """The slices of each element along its first axis."""
        rows = Dimension(None)
        for spec in nest.flatten(self.element_spec):
            rows = rows.merge_with((spec.shape.with_rank_at_least(1).dims or [None])[0])
        specs = _elements.with_shapes(self.element_spec, lambda shape: shape[1:], -1)
        static_rows = rows.value
        return self._derive(
            lambda run: _streams.interleaved(builtins.map(_elements.unstack, self._iterate(run))),
            specs=specs,
            count=_cardinality.unknown
            if static_rows is None
            else self._counted(lambda count: _cardinality.repeated(count, static_rows)),
        )

    def cache(self, filename: str = "", name: str | None = None) -> Dataset:
        """Keeps the first whole epoch in memory, for the later ones."""
        if filename:
            raise NotImplementedError("tinytf caches only in memory: leave out the filename")
        memory = _memory()

        def iterate(run: Pass) -> Iterator[Element]:
            kept = memory(run)
            if "epoch" in kept:
                return iter(kept["epoch"])
            return _streams.remembered(self._iterate(run), lambda seen: kept.update(epoch=seen))

        return self._derive(iterate, count=self._count)

    def prefetch(self, buffer_size: Any, name: str | None = None) -> Dataset:
        """The same elements, of which a thread computes `buffer_size` ahead."""
        size = _integer(buffer_size)

        def iterate(run: Pass) -> Iterable[Element]:
            if size(run) == 0:
                return self._iterate(run)
            ahead = (
                _AUTOMATIC_BUFFER if size(run) == AUTOTUNE else _positive(size, run, "buffer_size")
            )
            return _workers.prefetched(self._iterate(run), ahead, _workers.Workers(1))

        return self._derive(iterate, size, count=self._count)

    def unique(self, name: str | None = None) -> Dataset:
        """Each element the first time that it comes. Elements must be integers or strings."""
        spec = self.element_spec
        if not isinstance(spec, TensorSpec) or spec.dtype.name not in ("int32", "int64", "string"):
            raise TypeError(f"unique needs single tensors of integers or strings, not {spec}")
        return self._derive(
            lambda run: _streams.distinct(self._iterate(run), lambda e: (e[0].shape, *e[0].flat))
        )

    def ignore_errors(self, log_warning: bool = False, name: str | None = None) -> Dataset:
        """Drops each element whose computation fails."""
        return self._derive(lambda run: _streams.without_failures(self._iterate(run), log_warning))

    def scan(
        self, initial_state: Any, scan_func: Callable[[Any, Any], Any], name: str | None = None
    ) -> Dataset:
        """The second result of each `scan_func(state, element)`, whose first is the next state."""
        return _folding.scan(self, initial_state, scan_func)

    def reduce(
        self, initial_state: Any, reduce_func: Callable[[Any, Any], Any], name: str | None = None
    ) -> Any:
        """The state after `state = reduce_func(state, element)` for each element."""
        return _folding.reduce(self, initial_state, reduce_func)

    def get_single_element(self, name: str | None = None) -> Any:
        """The tensors of the only element."""
        return _iterator.single_element(self)

    def group_by_window(
        self,
        key_func: Callable[..., Any],
        reduce_func: Callable[[Any, Dataset], Dataset],
        window_size: Any = None,
        window_size_func: Callable[[Any], Any] | None = None,
        name: str | None = None,
    ) -> Dataset:
        """The elements of `reduce_func(key, window)` for each window of elements with one key."""
        return _grouping.group_by_window(key_func, reduce_func, window_size, window_size_func)(self)

    def bucket_by_sequence_length(
        self,
        element_length_func: Callable[..., Any],
        bucket_boundaries: Sequence[int],
        bucket_batch_sizes: Sequence[int],
        padded_shapes: Any = None,
        padding_values: Any = None,
        pad_to_bucket_boundary: bool = False,
        no_padding: bool = False,
        drop_remainder: bool = False,
        name: str | None = None,
    ) -> Dataset:
        """Padded batches of similar lengths, as `experimental.bucket_by_sequence_length` makes."""
        return _grouping.bucket_by_sequence_length(
            element_length_func,
            bucket_boundaries,
            bucket_batch_sizes,
            padded_shapes,
            padding_values,
            pad_to_bucket_boundary,
            no_padding,
            drop_remainder,
        )(self)

    def with_options(self, options: Options, name: str | None = None) -> Dataset:
        """This dataset, since no option changes its elements."""
        if not isinstance(options, Options):
            raise TypeError(f"options must be a tf.data.Options, not a {type(options).__name__}")
        return self

    def cardinality(self) -> Tensor:
        """The number of elements, or `INFINITE_CARDINALITY`, or `UNKNOWN_CARDINALITY`."""
        return constant(self._count(), dtypes.int64)

    def __len__(self) -> int:
        refuse_in_function("take len() of a dataset")
        if not executing_eagerly():
            raise TypeError("len() of a dataset needs eager execution: use cardinality()")
        if (count := self._count()) < 0:
            is_endless = count == _cardinality.INFINITE_CARDINALITY
            raise TypeError(f"The dataset's length is {'infinite' if is_endless else 'unknown'}")
        return count

    def __bool__(self) -> bool:
        return True

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        """`transformation_func` of this dataset."""
        return transformation_func(self)

    def make_one_shot_iterator(self) -> Any:
        """An iterator that starts by itself, once in each session."""
        return _iterator.make_one_shot_iterator(self)

    def make_initializable_iterator(self, shared_name: str | None = None) -> Any:
        """An iterator that starts whenever its `initializer` runs."""
        return _iterator.make_initializable_iterator(self, shared_name)

    def __iter__(self) -> Any:
        refuse_in_function("loop over a dataset")
        if not executing_eagerly():
            raise RuntimeError(
                "Looping over a dataset needs eager execution: use make_one_shot_iterator"
            )
        return _iterator.EagerIterator(self)

    def as_numpy_iterator(self) -> Iterator[Any]:
        """The elements as structures of numpy values. Needs eager execution."""
        return _iterator.NumpyIterator(self)

    def __repr__(self) -> str:
        return f"<Dataset element_spec={self.element_spec}>"


def file_names(names: Any) -> Parameter:
    """A parameter from a path, a list of them, or a string tensor."""
    return Parameter(
        general_nest.map_structure(
            lambda name: os.fsencode(name) if isinstance(name, (str, os.PathLike)) else name, names
        ),
        dtypes.string,
    )
