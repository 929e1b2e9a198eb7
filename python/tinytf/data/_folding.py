"""Carrying a state along a dataset."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from tinytf._core.scopes import executing_eagerly, refuse_in_function
from tinytf.data import _elements, _functions, _iterator, nest
from tinytf.data._elements import Element
from tinytf.data._functions import Pass

if TYPE_CHECKING:
    from tinytf.data._dataset import Dataset


def _loosened(before: Any, after: Any) -> Any:
    """The specs that fit a state both before and after a step."""
    nest.assert_same_structure(before, after, check_types=False)
    pairs = list(zip(nest.flatten(before), nest.flatten(after), strict=True))
    if any(old.dtype != new.dtype or type(old) is not type(new) for old, new in pairs):
        raise TypeError(f"The state starts as {before}, but the function makes it {after}")
    return nest.pack_sequence_as(before, [_elements.common_spec(*pair) for pair in pairs])


def scan(dataset: Dataset, initial_state: Any, scan_func: Callable[[Any, Any], Any]) -> Dataset:
    """The second result of each `scan_func(state, element)`, whose first is the next state."""
    start = dataset.from_tensors(initial_state)
    pairs, state_specs = dataset.zip(start, dataset), start.element_spec
    while True:
        pairs.element_spec = state_specs, dataset.element_spec
        step = _functions.element_function(scan_func, pairs)
        if not isinstance(step.specs, tuple) or len(step.specs) != 2:
            raise TypeError(f"scan_func must return a state and an element, not {step.specs}")
        if (loosened := _loosened(state_specs, step.specs[0])) == state_specs:
            break
        state_specs = loosened
    size = len(nest.flatten(state_specs))

    def iterate(run: Pass) -> Iterator[Element]:
        (state,) = map(list, start._iterate(run))

        def advance(element: Element) -> Element:
            results = step(run, [*state, *element])
            state[:] = results[:size]
            return results[size:]

        return map(advance, dataset._iterate(run))

    return dataset._derive(iterate, start, step, specs=step.specs[1], count=dataset._count)


def reduce(dataset: Dataset, initial_state: Any, reduce_func: Callable[[Any, Any], Any]) -> Any:
    """The state after `state = reduce_func(state, element)` for each element."""

    def step(state: Any, element: Any) -> Any:
        return _elements.as_element(reduce_func(state, element))

    if executing_eagerly():
        return functools.reduce(step, dataset, _elements.as_element(initial_state))
    refuse_in_function("reduce a dataset")
    states = scan(dataset, initial_state, lambda state, element: (step(state, element),) * 2)
    states = dataset.from_tensors(initial_state).concatenate(states)

    def last(run: Pass) -> Iterable[Element]:
        return [functools.reduce(lambda _, state: state, states._iterate(run))]

    return _iterator.single_element(states._derive(last))
