"""Reading a checkpoint's tensors without a graph."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from tinytf import _native, dtypes, errors, protos
from tinytf._paths import local_path
from tinytf._saving.checkpoint_state import latest_checkpoint
from tinytf._spelling import did_you_mean

OBJECT_GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"


def _text(name: str | bytes) -> str:
    return name.decode() if isinstance(name, bytes) else name


class CheckpointReader:
    """The tensors of the checkpoint with this prefix."""

    def __init__(self, prefix: Any) -> None:
        self._prefix = local_path(prefix)
        self._native = _native.CheckpointReader(self._prefix)
        self._tensors = {name: (dtype, shape) for name, dtype, shape in self._native.tensors()}

    def has_tensor(self, tensor_str: str | bytes) -> bool:
        """Whether a tensor has this name."""
        return _text(tensor_str) in self._tensors

    def get_tensor(self, tensor_str: str | bytes) -> Any:
        """The value of a tensor, after its checksum is verified."""
        self._check_has([_text(tensor_str)])
        return self._native.read(_text(tensor_str))

    def _check_has(self, keys: Iterable[str]) -> None:
        if missing := [key for key in keys if key not in self._tensors]:
            others = f", nor {len(missing) - 1} more: {missing[1:]!r:.300}" if missing[1:] else ""
            message = f"Key {missing[0]} not found in checkpoint {self._prefix}{others}"
            hint = did_you_mean(missing[0], self._tensors)
            raise errors.NotFoundError(None, None, message + hint)

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        """The shape of each tensor."""
        return {name: list(shape) for name, (_, shape) in self._tensors.items()}

    def get_variable_to_dtype_map(self) -> dict[str, dtypes.DType]:
        """The dtype of each tensor."""
        return {name: dtypes.as_dtype(dtype) for name, (dtype, _) in self._tensors.items()}

    def debug_string(self) -> bytes:
        """One line for each tensor, such as `w (DT_FLOAT) [2,3]`."""
        return "".join(
            f"{name} ({protos.DataType.Name(dtype)}) [{','.join(map(str, shape))}]\n"
            for name, (dtype, shape) in self._tensors.items()
        ).encode()

    def _object_graph(self) -> Any:
        """The `TrackableObjectGraph` that `train.Checkpoint` stores, or None."""
        if not self.has_tensor(OBJECT_GRAPH_KEY):
            return None
        return protos.TrackableObjectGraph.FromString(self.get_tensor(OBJECT_GRAPH_KEY))


def NewCheckpointReader(filepattern: Any) -> CheckpointReader:
    """A reader for the checkpoint with this prefix."""
    return CheckpointReader(filepattern)


def load_checkpoint(ckpt_dir_or_file: Any) -> CheckpointReader:
    """A reader for the checkpoint with this prefix, or for a folder's latest one."""
    path = local_path(ckpt_dir_or_file)
    if not os.path.isdir(path):
        return CheckpointReader(path)
    if prefix := latest_checkpoint(path):
        return CheckpointReader(prefix)
    found = [
        os.path.join(folder, name.removesuffix(".index"))
        for folder in (path, os.path.join(path, "variables"))
        if os.path.isdir(folder)
        for name in sorted(os.listdir(folder))
        if name.endswith(".index")
    ]
    hint = f": pass a prefix, such as {found[-1]}" if found else ""
    raise ValueError(f"{path} has no 'checkpoint' file that names an existing checkpoint{hint}")


def list_variables(ckpt_dir_or_file: Any) -> list[tuple[str, list[int]]]:
    """The name and shape of each tensor of a checkpoint, by name."""
    return sorted(load_checkpoint(ckpt_dir_or_file).get_variable_to_shape_map().items())


def load_variable(ckpt_dir_or_file: Any, name: str) -> Any:
    """The value of one tensor of a checkpoint."""
    return load_checkpoint(ckpt_dir_or_file).get_tensor(name.removesuffix(":0"))
