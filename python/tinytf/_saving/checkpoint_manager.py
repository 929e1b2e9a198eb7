"""Numbered checkpoints in one folder, of which the newest stay."""

from __future__ import annotations

import os
from typing import Any

from tinytf._saving.checkpoint_state import (
    get_checkpoint_state,
    remove_checkpoint,
    update_checkpoint_state,
)
from tinytf._saving.object_checkpoint import Checkpoint


class CheckpointManager:
    """Saves `checkpoint` in `directory`, and keeps the newest `max_to_keep`; all, with None."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: Any,
        max_to_keep: int | None,
        *,
        checkpoint_name: str = "ckpt",
    ) -> None:
        if max_to_keep is not None and max_to_keep <= 0:
            raise ValueError(f"max_to_keep must be positive or None, not {max_to_keep}")
        self.checkpoint, self.directory = checkpoint, os.fsdecode(directory)
        self._max_to_keep = max_to_keep
        self._prefix = os.path.join(self.directory, checkpoint_name)
        state = get_checkpoint_state(self.directory)
        self._kept: list[str] = [] if state is None else list(state.all_model_checkpoint_paths)

    @property
    def checkpoints(self) -> list[str]:
        """The prefixes of the checkpoints that are kept, oldest first."""
        return list(self._kept)

    @property
    def latest_checkpoint(self) -> str | None:
        """The prefix of the newest checkpoint, or None."""
        return self._kept[-1] if self._kept else None

    def restore_or_initialize(self) -> str | None:
        """Restore the newest checkpoint, if there is one, and return its prefix."""
        if self.latest_checkpoint is not None:
            self.checkpoint.restore(self.latest_checkpoint).run_restore_ops()
        return self.latest_checkpoint

    def save(self, checkpoint_number: Any = None) -> str:
        """Write a checkpoint, numbered by `save_counter` by default, and return its prefix."""
        count = self.checkpoint._count_save(None)
        number = count if checkpoint_number is None else _as_int(checkpoint_number)
        prefix = self.checkpoint.write(f"{self._prefix}-{number}")
        paths = [path for path in self._kept if os.path.abspath(path) != os.path.abspath(prefix)]
        paths.append(prefix)
        self._kept = paths[-self._max_to_keep :] if self._max_to_keep else paths
        update_checkpoint_state(self.directory, prefix, self._kept)
        for path in paths[: -len(self._kept)]:
            remove_checkpoint(path)
        return prefix


def _as_int(number: Any) -> int:
    is_symbolic = hasattr(number, "graph") and not number.graph._is_eager
    return int(number.eval() if is_symbolic else number)
