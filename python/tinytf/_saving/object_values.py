"""Reading and setting the variables and tables of an object checkpoint."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from tinytf._core.defaults import get_default_session
from tinytf._core.scopes import executing_eagerly
from tinytf._interrupts import uninterrupted
from tinytf._saving.checkpoint_reader import CheckpointReader
from tinytf._saving.object_graph import Stateful, tensor_keys
from tinytf._state.variables import Variable


def session_or_default(session: Any) -> Any:
    session = session or get_default_session()
    if session is None:
        raise RuntimeError("In graph mode, pass session= or call this inside `with Session()`")
    return session


def _tensors(item: Stateful) -> Iterable[Any]:
    if isinstance(item, Variable):
        return [item]
    return item.export() if executing_eagerly() else item._transfer[0]


def read_values(items: Iterable[Stateful], session: Any) -> list[Any]:
    """An array for each of the items' `tensor_keys`."""
    tensors = [tensor for item in items for tensor in _tensors(item)]
    if executing_eagerly():
        return [tensor.numpy() for tensor in tensors]
    return session_or_default(session).run(tensors)


def write_values(item: Stateful, values: list[Any], session: Any) -> None:
    """The reverse of `read_values`, for one item."""
    if executing_eagerly():
        (item.assign if isinstance(item, Variable) else item._import)(*values)
    elif isinstance(item, Variable):
        item.load(values[0], session_or_default(session))
    else:
        entries, load = item._transfer
        session_or_default(session).run(load, dict(zip(entries, values, strict=True)))


def _checked_values(reader: CheckpointReader, key: str, item: Stateful) -> list[Any]:
    values = []
    for name, dtype in tensor_keys(item, key).items():
        values.append(reader.get_tensor(name))
        stored, shape = reader._tensors[name][0], np.shape(values[-1])
        fits = not isinstance(item, Variable) or item.shape.is_compatible_with(shape)
        if stored != dtype.as_datatype_enum or not fits:
            kind = reader.get_variable_to_dtype_map()[name].name
            raise ValueError(f"{name} is {kind} of shape {shape}, unlike {item!r}")
    return values


def restore_values(reader: CheckpointReader, items: Mapping[str, Stateful], session: Any) -> None:
    """Reads and checks every value before it changes anything."""
    values = [_checked_values(reader, key, item) for key, item in items.items()]
    with uninterrupted():
        for item, own in zip(items.values(), values, strict=True):
            write_values(item, own, session)
