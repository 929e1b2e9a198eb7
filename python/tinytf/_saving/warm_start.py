"""Initializing variables from a checkpoint."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tinytf._core.graph_keys import GraphKeys
from tinytf._core.scopes import get_collection, init_scope, name_scope
from tinytf._saving.checkpoint_reader import CheckpointReader, load_checkpoint
from tinytf._saving.saver_graph import restored_values, saved_as
from tinytf._spelling import did_you_mean
from tinytf._state.variable_scope import stored_variables
from tinytf._state.variables import Variable
from tinytf.tensor_shape import TensorShape


def _assignments(source: str, target: Any) -> Iterator[tuple[str, Variable]]:
    """The checkpoint's key for each variable that one entry of the map stands for."""
    known = {v.op.name: v for v in get_collection(GraphKeys.GLOBAL_VARIABLES)} | stored_variables()
    if not isinstance(target, str):
        yield from ((source, part) for part in (target if isinstance(target, list) else [target]))
    elif target in known:
        yield source, known[target]
    elif not source.endswith("/"):
        raise ValueError(
            f"There is no variable {target!r}; to map a scope, write '{source}/': '{target}/'"
        )
    else:
        scope = target[: target.rfind("/") + 1].lstrip("/")
        names = sorted(name for name in known if name.startswith(scope))
        if not names:
            raise ValueError(f"There is no variable in the scope {target!r}")
        yield from ((source.lstrip("/") + name.removeprefix(scope), known[name]) for name in names)


def _check_fits(reader: CheckpointReader, key: str, variable: Variable) -> None:
    if not reader.has_tensor(key):
        raise ValueError(
            f"{key!r}, for {variable.name}, is not in the checkpoint {reader._prefix}"
            + did_you_mean(key, reader._tensors)
        )
    dtype, sizes = reader._tensors[key]
    part = variable._save_slice_info
    shape = variable.shape if part is None else TensorShape(list(part.full_shape))
    if not shape.is_compatible_with(sizes) or dtype != variable.dtype.base_dtype.as_datatype_enum:
        stored = reader.get_variable_to_dtype_map()[key].name
        raise ValueError(f"{key!r} is {stored} of shape {sizes}, which does not fit {variable!r}")


def init_from_checkpoint(
    ckpt_dir_or_file: Any, assignment_map: Mapping[str, Any] | Iterable[tuple[str, Any]]
) -> None:
    """Make the initializers of variables read a checkpoint.

    The map takes a key of the checkpoint to a variable or its name, or a scope such as `"old/"`
    to a scope such as `"new/"`. `"/"` is the top level.
    """
    reader = load_checkpoint(ckpt_dir_or_file)
    entries = assignment_map.items() if isinstance(assignment_map, Mapping) else assignment_map
    assignments = [pair for entry in entries for pair in _assignments(*entry)]
    for key, variable in assignments:
        _check_fits(reader, key, variable)
    for key, variable in assignments:
        saved = saved_as(key, variable)
        with name_scope("checkpoint_initializer", None, [saved.handle]), init_scope():
            (value,) = restored_values(reader._prefix, [saved])
            value.set_shape(variable.shape)
            variable._initializer = saved.assign(value)
        variable._initial_value = variable._guarded_initial_value = value
