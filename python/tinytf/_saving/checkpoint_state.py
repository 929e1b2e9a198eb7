"""The `checkpoint` file, which lists a folder's recent checkpoints."""

from __future__ import annotations

import contextlib
import glob
import ntpath
import os
import warnings
from collections.abc import Sequence
from typing import Any

from tinytf import protos
from tinytf._paths import local_path
from tinytf._saving.message_files import parse_text, write_message


def _state_path(folder: Any, latest_filename: str | None) -> str:
    return os.path.join(local_path(folder), latest_filename or "checkpoint")


def checkpoint_exists(checkpoint_prefix: Any) -> bool:
    """Whether there is a checkpoint, of either version, with this prefix."""
    prefix = local_path(checkpoint_prefix)
    return os.path.isfile(f"{prefix}.index") or os.path.isfile(prefix)


def remove_checkpoint(
    checkpoint_prefix: Any, checkpoint_format_version: int = 2, meta_graph_suffix: str = "meta"
) -> None:
    """Delete a checkpoint's files, the index first."""
    if checkpoint_format_version != 2:
        raise ValueError(f"checkpoint_format_version must be 2, not {checkpoint_format_version!r}")
    prefix = glob.escape(local_path(checkpoint_prefix))
    for suffix in ("index", "data-?????-of-?????", glob.escape(meta_graph_suffix)):
        for path in glob.glob(f"{prefix}.{suffix}"):
            with contextlib.suppress(FileNotFoundError):
                os.remove(path)


def generate_checkpoint_state_proto(
    save_dir: Any,
    model_checkpoint_path: Any,
    all_model_checkpoint_paths: Sequence[Any] | None = None,
    all_model_checkpoint_timestamps: Sequence[float] | None = None,
    last_preserved_timestamp: float | None = None,
) -> Any:
    """A `CheckpointState`. Relative paths become relative to `save_dir`."""
    folder, latest = local_path(save_dir), local_path(model_checkpoint_path)
    paths = [local_path(path) for path in all_model_checkpoint_paths or ()]
    if paths[-1:] != [latest]:
        paths.append(latest)
    if all_model_checkpoint_timestamps and len(all_model_checkpoint_timestamps) != len(paths):
        raise ValueError(f"Expected one timestamp for each of the {len(paths)} checkpoints")
    paths = [
        path if os.path.isabs(path) else os.path.relpath(path, folder or ".") for path in paths
    ]
    return protos.CheckpointState(
        model_checkpoint_path=paths[-1],
        all_model_checkpoint_paths=paths,
        all_model_checkpoint_timestamps=all_model_checkpoint_timestamps,
        last_preserved_timestamp=last_preserved_timestamp,
    )


def update_checkpoint_state(
    save_dir: Any,
    model_checkpoint_path: Any,
    all_model_checkpoint_paths: Sequence[Any] | None = None,
    latest_filename: str | None = None,
    all_model_checkpoint_timestamps: Sequence[float] | None = None,
    last_preserved_timestamp: float | None = None,
    *,
    save_relative_paths: bool = False,
) -> None:
    """Replace the state file of `save_dir`, atomically."""
    if save_relative_paths:
        model_checkpoint_path, *all_model_checkpoint_paths = (
            os.path.relpath(local_path(path))
            for path in (model_checkpoint_path, *(all_model_checkpoint_paths or ()))
        )
    state = generate_checkpoint_state_proto(
        save_dir,
        model_checkpoint_path,
        all_model_checkpoint_paths,
        all_model_checkpoint_timestamps,
        last_preserved_timestamp,
    )
    write_message(_state_path(save_dir, latest_filename), state, as_text=True)


def _resolved(state: Any, folder: str) -> list[str]:
    """The latest path and all the others, as they are opened.

    A state file is written beside its latest checkpoint. If it names another folder, though the
    checkpoint is here too, then this folder is a copy of that one or has been moved.
    """
    stored = [state.model_checkpoint_path, *state.all_model_checkpoint_paths]
    paths = [os.path.join(folder, path) if "://" not in path else path for path in stored]
    # The folder may have come from another system, or from a bucket.
    origin, name = ntpath.split(stored[0])
    is_absolute = "://" in origin or ntpath.isabs(origin) or origin.startswith("/")
    if is_absolute and checkpoint_exists(os.path.join(folder, name)):
        for index, (parent, name) in enumerate(map(ntpath.split, stored)):
            if parent == origin and not _is_same_folder(origin, folder):
                paths[index] = os.path.join(folder, name)
    return paths


def _is_same_folder(stored: str, folder: str) -> bool:
    return os.path.isdir(stored) and os.path.samefile(stored, local_path(folder) or ".")


def get_checkpoint_state(checkpoint_dir: Any, latest_filename: str | None = None) -> Any:
    """The folder's `CheckpointState`, with paths that can be opened; None if it has none."""
    path = _state_path(checkpoint_dir, latest_filename)
    try:
        with open(path, "rb") as file:
            state = parse_text(file.read(), protos.CheckpointState())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    except ValueError as error:
        raise ValueError(f"{path} is no checkpoint state file: {error}") from None
    if not state.model_checkpoint_path:
        raise ValueError(f"{path} names no checkpoint: it has no model_checkpoint_path")
    latest, *paths = _resolved(state, os.fsdecode(checkpoint_dir))
    state.model_checkpoint_path, state.all_model_checkpoint_paths[:] = latest, paths
    return state


def latest_checkpoint(checkpoint_dir: Any, latest_filename: str | None = None) -> str | None:
    """The prefix of the folder's newest checkpoint, or None."""
    state = get_checkpoint_state(checkpoint_dir, latest_filename)
    if state is None:
        return None
    prefix: str = state.model_checkpoint_path
    if checkpoint_exists(prefix):
        return prefix
    state_path = _state_path(checkpoint_dir, latest_filename)
    warnings.warn(f"{state_path} names the checkpoint {prefix}, which is missing", stacklevel=2)
    return None
