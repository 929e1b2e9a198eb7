"""Weights that Keras 1, Theano or cuDNN laid out, in today's layout."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tinytf._state.variables import Variable

# Keras 1 stored each gate apart. This is where it had those that are now first, second and so on.
_GATE_POSITIONS = {3: (0, 1, 2), 4: (0, 2, 1, 3)}


class Origin(NamedTuple):
    is_keras1: bool
    # Theano's convolutions mirror their kernels.
    is_theano: bool


def _kinds(layer: object) -> str:
    return " ".join(kind.__name__ for kind in type(layer).__mro__ if "tinytf" in kind.__module__)


def _kernel(array: np.ndarray, layer: Any, shape: tuple[int, ...], origin: Origin) -> np.ndarray:
    """The kernel of a convolution."""
    kinds, spatial = _kinds(layer), tuple(range(2, array.ndim))
    is_transposed = "Transpose" in kinds
    if origin.is_keras1 and array.ndim == 4 and len(shape) == 3:
        is_last = array.shape == (shape[0], 1, *shape[1:])
        array = (array if is_last else array.transpose(2, 3, 1, 0))[:, 0]
    elif origin.is_keras1 and getattr(layer, "data_format", None) == "channels_first":
        moved = array.transpose(*spatial, *((0, 1) if is_transposed else (1, 0)))
        array = moved if moved.shape[:-1] == shape[:-1] else array
    elif origin.is_keras1 and is_transposed:
        array = array.swapaxes(-1, -2)
    is_mirrored = origin.is_theano and "Separable" not in kinds and "Depthwise" not in kinds
    return np.flip(array, tuple(range(array.ndim - 2))) if is_mirrored else array


def _from_cudnn(arrays: list[np.ndarray], gates: int) -> list[np.ndarray]:
    """cuDNN keeps each gate's matrices transposed, and two biases."""
    kernels = [
        np.hstack([gate.reshape(gate.shape[::-1]).T for gate in np.hsplit(matrix, gates)])
        for matrix in arrays[:2]
    ]
    biases = arrays[2].reshape(2, -1)
    return [*kernels, biases.sum(0) if gates == 4 else biases]


def cell_arrays(layer: Any, arrays: list[np.ndarray]) -> list[np.ndarray]:
    """The three weights of an LSTM or GRU cell, which a CuDNN layer may have saved."""
    gates = _gates(layer)
    is_cudnn = gates and len(arrays) == 3 and arrays[2].shape == (2 * arrays[1].shape[-1],)
    return _from_cudnn(arrays, gates) if is_cudnn else arrays


def _gates(layer: object) -> int:
    kinds = _kinds(layer)
    return 4 if "LSTM" in kinds else 3 if "GRU" in kinds else 0


def converted(
    slots: Sequence[tuple[Any, Variable]], stored: Sequence[np.ndarray], origin: Origin
) -> Iterator[np.ndarray]:
    """An array for each variable, given with the layer that made it; then any that are left."""
    index = position = 0
    while index < len(slots) and position < len(stored):
        layer, variable = slots[index]
        gates = _gates(layer)
        taken = [stored[position]]
        is_cell = gates and [it for it, _ in slots[index : index + 3]] == [layer] * 3
        is_split = is_cell and origin.is_keras1 and len(stored) >= position + 3 * gates
        is_split = is_split and stored[position].size * gates == variable.shape.num_elements()
        if is_cell:
            taken = list(stored[position : position + (3 * gates if is_split else 3)])
        position += len(taken)
        if "Conv" in _kinds(layer):
            shapes = [tuple(it.shape.as_list()) for _, it in slots[index : index + 3]]
            taken = [
                _kernel(array, layer, shapes[at % 3], origin)
                if len(shapes[at % 3]) > 2 < array.ndim
                else array
                for at, array in enumerate(taken)
            ]
        if is_split:
            order = _GATE_POSITIONS[gates]
            taken = [
                np.concatenate([taken[3 * at + part] for at in order], -1) for part in range(3)
            ]
        index += len(taken)
        yield from cell_arrays(layer, taken)
    yield from stored[position:]
