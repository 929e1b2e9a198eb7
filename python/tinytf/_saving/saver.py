"""Saving and restoring variables by name."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Mapping
from typing import Any

from tinytf import _pickles, errors, protos
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.scopes import (
    current_context,
    executing_eagerly,
    get_collection,
    scope_prefix,
)
from tinytf._paths import is_same_path, local_path
from tinytf._saving import meta_graph
from tinytf._saving.checkpoint_reader import CheckpointReader
from tinytf._saving.checkpoint_state import (
    remove_checkpoint,
    update_checkpoint_state,
)
from tinytf._saving.eager_saving import EagerSaving
from tinytf._saving.saver_graph import Saved, add_saver_ops, saved_variables

_V2 = 2
_NAME_FIELDS = ("filename_tensor_name", "save_tensor_name", "restore_op_name")


def _renamed(saver_def: Any, rename: Any) -> Any:
    copy = protos.SaverDef.FromString(saver_def.SerializeToString())
    for field in _NAME_FIELDS:
        setattr(copy, field, rename(getattr(copy, field)))
    return copy


class Saver(_pickles.Stored):
    """Saves `var_list`, by default the global variables, to V2 checkpoints, and restores them.

    `var_list` is a list, or a dict from keys to variables. The newest `max_to_keep` checkpoints
    stay, and one for every `keep_checkpoint_every_n_hours`. With one device, `sharded` and
    `restore_sequentially` give the same files and values either way. With eager execution,
    `var_list` is required, and the session is None.
    """

    def __init__(
        self,
        var_list: Mapping[str, Any] | Iterable[Any] | None = None,
        reshape: bool = False,
        sharded: bool = False,
        max_to_keep: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000.0,
        name: str | None = None,
        restore_sequentially: bool = False,
        saver_def: Any = None,
        builder: None = None,
        defer_build: bool = False,
        allow_empty: bool = False,
        write_version: int = _V2,
        pad_step_number: bool = False,
        save_relative_paths: bool = False,
        filename: str | None = None,
    ) -> None:
        if builder is not None or write_version != _V2:
            raise NotImplementedError("tinytf writes V2 checkpoints only, with its own builder")
        self._eager = EagerSaving(var_list, reshape) if executing_eagerly() else None
        if defer_build and var_list:
            raise ValueError("A Saver with a var_list cannot defer its build")
        self.saver_def = saver_def
        self._var_list, self._allow_empty = var_list, allow_empty
        self._name, self._filename, self._reshape = name, filename or "model", reshape
        self._options = {
            "max_to_keep": max_to_keep or 0,
            "sharded": sharded,
            "keep_checkpoint_every_n_hours": keep_checkpoint_every_n_hours,
        }
        self._pad_step_number, self._save_relative_paths = pad_step_number, save_relative_paths
        self._saved: list[Saved] = []
        # When each checkpoint that may yet be deleted was made, oldest first.
        self._recent: dict[str, float] = {}
        self._last_preserved = time.time()
        if self._eager is not None:
            self.saver_def = protos.SaverDef(**self._options, version=_V2)
        self._is_built = self.saver_def is not None
        if not defer_build:
            self.build()

    def build(self) -> None:
        """Add the operations, if `defer_build` left that undone."""
        if self._is_built:
            return
        variables = self._var_list
        if variables is None:
            variables = get_collection(GraphKeys.GLOBAL_VARIABLES)
            variables += get_collection(GraphKeys.SAVEABLE_OBJECTS)
        self._saved = saved_variables(variables)
        if self._saved:
            names = add_saver_ops(self._saved, self._name, self._filename, self._reshape)
            self.saver_def = protos.SaverDef(**names, **self._options, version=_V2)
        elif not self._allow_empty:
            raise ValueError("No variables to save: create the Saver after the variables")
        self._is_built = True

    def as_saver_def(self) -> Any:
        """The `SaverDef`, which names the operations."""
        return self.saver_def

    def to_proto(self, export_scope: str | None = None) -> Any:
        """The `SaverDef` with names relative to `export_scope`; None if outside that scope."""
        prefix = scope_prefix(export_scope)
        if not self.saver_def.restore_op_name.startswith(prefix):
            return None
        return _renamed(self.saver_def, lambda name: name.removeprefix(prefix))

    @staticmethod
    def from_proto(saver_def: Any, import_scope: str | None = None) -> Saver:
        """The saver whose operations a `SaverDef` names."""
        prefix = scope_prefix(import_scope)
        return Saver(saver_def=_renamed(saver_def, lambda name: prefix + name))

    @property
    def last_checkpoints(self) -> list[str]:
        """The prefixes of the checkpoints that may yet be deleted, oldest first."""
        return list(self._recent)

    def set_last_checkpoints_with_time(self, last_checkpoints_with_time: Iterable[Any]) -> None:
        """Set the checkpoints that may yet be deleted, as (prefix, timestamp) pairs."""
        self._recent = dict(last_checkpoints_with_time)

    def set_last_checkpoints(self, last_checkpoints: Iterable[str]) -> None:
        """Set the checkpoints that count towards `max_to_keep`. Their files are never deleted."""
        self._recent = dict.fromkeys(last_checkpoints, float("inf"))

    def recover_last_checkpoints(self, checkpoint_paths: Iterable[str]) -> None:
        """Take over the checkpoints of an earlier process, so that they get deleted in turn."""
        indexes = {path: f"{local_path(path)}.index" for path in checkpoint_paths}
        self._recent = {
            path: os.path.getmtime(index)
            for path, index in indexes.items()
            if os.path.exists(index)
        }

    def _check_ready(self, sess: Any) -> None:
        if not self._is_built:
            raise RuntimeError("Call build() first: this Saver was made with defer_build=True")
        if self._eager is None and not hasattr(sess, "run"):
            raise TypeError(f"sess must be a Session, not {sess!r}")

    def _prefix(self, sess: Any, save_path: Any, global_step: Any) -> str:
        prefix = os.fsdecode(save_path)
        if global_step is None:
            return prefix
        is_symbolic = self._eager is None and hasattr(global_step, "graph")
        step = int(sess.run(global_step) if is_symbolic else global_step)
        return f"{prefix}-{step:08d}" if self._pad_step_number else f"{prefix}-{step}"

    def _record(self, prefix: str, latest_filename: str | None, meta_graph_suffix: str) -> None:
        """Name `prefix` in the state file, and only then delete what is too old."""
        recent = {
            path: made for path, made in self._recent.items() if not is_same_path(path, prefix)
        }
        recent[prefix] = time.time()
        limit = self.saver_def.max_to_keep
        expired = {path: recent.pop(path) for path in list(recent)[:-limit]} if limit > 0 else {}
        self._recent = recent if limit > 0 else {}
        paths = [*self._recent] or [prefix]
        update_checkpoint_state(
            os.path.dirname(prefix),
            prefix,
            paths,
            latest_filename,
            save_relative_paths=self._save_relative_paths,
        )
        interval = 3600 * self.saver_def.keep_checkpoint_every_n_hours
        for path, made in expired.items():
            if made > self._last_preserved + interval:
                self._last_preserved += interval
            else:
                remove_checkpoint(path, meta_graph_suffix=meta_graph_suffix)

    def save(
        self,
        sess: Any,
        save_path: Any,
        global_step: Any = None,
        latest_filename: str | None = None,
        meta_graph_suffix: str = "meta",
        write_meta_graph: bool = True,
        write_state: bool = True,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> str | None:
        """Write a checkpoint and return its prefix: `save_path`, with `-STEP` if one is given.

        If the save is killed or fails, the folder's latest checkpoint still loads.
        """
        self._check_ready(sess)
        if latest_filename and os.path.dirname(latest_filename):
            raise ValueError("latest_filename must be a file's name, without a folder")
        prefix = self._prefix(sess, save_path, global_step)
        if os.path.basename(prefix) == (latest_filename or "checkpoint"):
            raise ValueError(f"{prefix} is the name of the state file: choose another save_path")
        if self._eager is not None:
            self._eager.save(prefix)
        elif self.saver_def is not None:
            feed = {self.saver_def.filename_tensor_name: os.fsencode(prefix)}
            sess.run(self.saver_def.save_tensor_name, feed)
        if write_meta_graph and self._eager is None:
            with sess.graph.as_default():
                self.export_meta_graph(
                    f"{prefix}.{meta_graph_suffix}",
                    strip_default_attrs=strip_default_attrs,
                    save_debug_info=save_debug_info,
                )
        if self.saver_def is None:
            return None
        if write_state:
            self._record(prefix, latest_filename, meta_graph_suffix)
        return prefix

    def restore(self, sess: Any, save_path: Any) -> None:
        """Set the variables from the checkpoint with the prefix `save_path`."""
        self._check_ready(sess)
        if self.saver_def is None:
            return
        if save_path is None:
            raise ValueError("save_path is None: latest_checkpoint may have found no checkpoint")
        prefix = local_path(save_path)
        try:
            reader = CheckpointReader(prefix)
        except errors.NotFoundError as error:
            hint = ". For a folder, use train.latest_checkpoint" if os.path.isdir(prefix) else ""
            raise ValueError(f"save_path is not a valid checkpoint: {error}{hint}") from None
        if self._eager is not None:
            self._eager.restore(prefix)
            return
        saver_def = self._for_object_keys(reader)
        if saver_def is None:
            reader._check_has(item.key for item in self._saved)
            saver_def = self.saver_def
        sess.run(saver_def.restore_op_name, {saver_def.filename_tensor_name: os.fsencode(prefix)})

    def _for_object_keys(self, reader: CheckpointReader) -> Any:
        """A `SaverDef` for a checkpoint of `train.Checkpoint`, which has other keys."""
        if all(reader.has_tensor(item.key) for item in self._saved):
            return None
        nodes = getattr(reader._object_graph(), "nodes", ())
        keys = {
            value.full_name: value.checkpoint_key for node in nodes for value in node.attributes
        }
        if not all(item.key in keys for item in self._saved):
            return None
        saved = [item._replace(key=keys[item.key]) for item in self._saved]
        return protos.SaverDef(**add_saver_ops(saved, self._name, self._filename, self._reshape))

    def export_meta_graph(
        self,
        filename: Any = None,
        collection_list: Iterable[str] | None = None,
        as_text: bool = False,
        export_scope: str | None = None,
        clear_devices: bool = False,
        clear_extraneous_savers: bool = False,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> Any:
        """The default graph as a `MetaGraphDef` with this saver, also written to `filename`."""
        return meta_graph.export_meta_graph(
            filename,
            saver_def=self.saver_def and self.to_proto(export_scope),
            collection_list=collection_list,
            as_text=as_text,
            export_scope=export_scope,
            clear_devices=clear_devices,
            clear_extraneous_savers=clear_extraneous_savers,
            strip_default_attrs=strip_default_attrs,
            save_debug_info=save_debug_info,
        )


def import_meta_graph(
    meta_graph_or_file: Any,
    clear_devices: bool = False,
    import_scope: str | None = None,
    input_map: Mapping[str, Any] | None = None,
) -> Saver | None:
    """Add a `MetaGraphDef`'s nodes and collections to the default graph.

    Returns the `Saver` that restores its variables, or None if it has none.
    """
    definition = meta_graph.as_meta_graph(meta_graph_or_file)
    scope = meta_graph.add_to_default_graph(
        definition, clear_devices, import_scope, input_map, Saver.from_proto
    )
    if definition.HasField("saver_def"):
        return Saver.from_proto(definition.saver_def, scope)
    variables = current_context().get_collection(GraphKeys.GLOBAL_VARIABLES)
    saved = [item for item in saved_variables(variables) if item.handle.name.startswith(scope)]
    by_key: dict[str, list[Any]] = {}
    for item in saved:
        variable = item.handle.graph._variables.get(item.handle, item.handle)
        by_key.setdefault(item.key.removeprefix(scope), []).append(variable)
    return Saver(by_key) if by_key else None
