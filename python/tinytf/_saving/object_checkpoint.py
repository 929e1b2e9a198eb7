"""Saving and restoring variables by their place among objects."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from tinytf import _native, dtypes
from tinytf._core.scopes import executing_eagerly, init_scope
from tinytf._core.tracking import Trackable
from tinytf._paths import local_path
from tinytf._saving.checkpoint_reader import OBJECT_GRAPH_KEY, CheckpointReader
from tinytf._saving.checkpoint_state import update_checkpoint_state
from tinytf._saving.load_status import LoadStatus
from tinytf._saving.object_graph import ObjectGraph, children, is_trackable, tensor_keys
from tinytf._saving.object_values import read_values, write_values
from tinytf._state.tables import MutableHashTable
from tinytf._state.variables import Variable


class Checkpoint(Trackable):
    """Saves and restores its attributes: variables, tables, optimizers, and nests of those."""

    def __init__(self, **objects: Any) -> None:
        self._save_counter: Variable | None = None
        for name, item in sorted(objects.items()):
            if not is_trackable(item):
                raise ValueError(
                    f"Checkpoint cannot save {name}={item!r}: pass variables, tables, optimizers, "
                    "layers, modules, checkpoints, or lists and dicts of those"
                )
            setattr(self, name, item)

    def _checkpoint_children(self) -> dict[str, Any]:
        parts = {name: item for name, item in vars(self).items() if name != "_save_counter"}
        return parts | {"save_counter": self._save_counter}

    @property
    def save_counter(self) -> Variable:
        """The number of calls of `save`, which is saved too."""
        if self._save_counter is None:
            with init_scope():
                self._save_counter = Variable(
                    0, trainable=False, name="save_counter", dtype=dtypes.int64, use_resource=True
                )
        return self._save_counter

    def write(self, file_prefix: Any, session: Any = None, options: object = None) -> str:
        """Write a checkpoint with exactly this prefix, and return it."""
        graph, prefix = ObjectGraph(self), os.fsdecode(file_prefix)
        graph.check_complete()
        keys = [
            pair for key, item in graph.stateful.items() for pair in tensor_keys(item, key).items()
        ]
        arrays = read_values(graph.stateful.values(), session)
        keys.append((OBJECT_GRAPH_KEY, dtypes.string))
        arrays.append(np.array(graph.proto.SerializeToString(), object))
        values = [
            _native.Value(array, dtype.as_datatype_enum)
            for array, (_, dtype) in zip(arrays, keys, strict=True)
        ]
        _native.write_checkpoint(local_path(prefix), [key for key, _ in keys], values)
        return prefix

    def _count_save(self, session: Any) -> int:
        is_new = self._save_counter is None and not executing_eagerly()
        count = 1 if is_new else int(read_values([self.save_counter], session)[0]) + 1
        write_values(self.save_counter, [count], session)
        return count

    def save(self, file_prefix: Any, session: Any = None, options: object = None) -> str:
        """Write the checkpoint `file_prefix-COUNT`, make it the folder's latest, and return it."""
        count = self._count_save(session)
        prefix = Checkpoint.write(self, f"{os.fsdecode(file_prefix)}-{count}", session)
        update_checkpoint_state(os.path.dirname(prefix), prefix, save_relative_paths=True)
        return prefix

    def read(self, save_path: Any, options: object = None) -> LoadStatus:
        """Like `restore`, for a checkpoint from `write`."""
        status = LoadStatus(self, None if save_path is None else CheckpointReader(save_path))
        if save_path is not None and executing_eagerly():
            status.run_restore_ops()
        return status

    def restore(self, save_path: Any, options: object = None) -> LoadStatus:
        """Match a checkpoint to the objects. Eagerly, this sets the variables at once."""
        self.save_counter  # noqa: B018 (creates it, so that numbering carries on)
        return self.read(save_path)


class CheckpointV2(Checkpoint):
    """A `Checkpoint` that can stand in the place of `root`, whose parts then count as its own."""

    def __init__(self, root: Any = None, **objects: Any) -> None:
        super().__init__(**objects)
        if root is not None:
            if not hasattr(root, "_checkpoint_children") or isinstance(root, MutableHashTable):
                raise ValueError(
                    f"A checkpoint's root must be a module, layer or model: pass {root!r} by "
                    "another keyword"
                )
            parts = objects | children(root)
            if clashes := [name for name, item in objects.items() if parts[name] is not item]:
                raise ValueError(f"The root has other objects under {clashes}: rename the keywords")
            self._stands_for = self.root = root

    def _checkpoint_children(self) -> dict[str, Any]:
        parts = super()._checkpoint_children()
        root = parts.pop("_stands_for", None)
        return parts if root is None else children(root) | parts | {"root": self}

    def write(self, file_prefix: Any, options: object = None) -> str:  # type: ignore[override]
        """Write a checkpoint with exactly this prefix, and return it."""
        return super().write(file_prefix)

    def save(self, file_prefix: Any, options: object = None) -> str:  # type: ignore[override]
        """Write the checkpoint `file_prefix-COUNT`, make it the folder's latest, and return it."""
        return super().save(file_prefix)
