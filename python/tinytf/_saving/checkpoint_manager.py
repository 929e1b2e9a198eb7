"""Numbered checkpoints in one folder, of which the newest stay."""

from __future__ import annotations

import os
import time
from typing import Any

from tinytf._paths import is_same_path, is_within
from tinytf._saving.checkpoint_state import (
    checkpoint_exists,
    get_checkpoint_state,
    remove_checkpoint,
    update_checkpoint_state,
)
from tinytf._saving.object_checkpoint import Checkpoint


class CheckpointManager:
    """Saves `checkpoint` in `directory`, and keeps the newest `max_to_keep`; all, with None.

    It deletes only what a manager wrote in that folder, and spares one checkpoint for every
    `keep_checkpoint_every_n_hours`.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: Any,
        max_to_keep: int | None,
        keep_checkpoint_every_n_hours: float | None = None,
        checkpoint_name: str = "ckpt",
        step_counter: Any = None,
        checkpoint_interval: int | None = None,
        init_fn: object = None,
        last_checkpoint_step: object = None,
    ) -> None:
        if any(it is not None for it in (checkpoint_interval, init_fn, last_checkpoint_step)):
            raise NotImplementedError(
                "checkpoint_interval, init_fn and last_checkpoint_step are left out: "
                "decide in your program when to save and to initialise"
            )
        if max_to_keep is not None and max_to_keep <= 0:
            raise ValueError(f"max_to_keep must be positive or None, not {max_to_keep}")
        self.checkpoint, self.directory = checkpoint, os.fsdecode(directory)
        self._max_to_keep, self._hours = max_to_keep, keep_checkpoint_every_n_hours
        self._prefix = os.path.join(self.directory, checkpoint_name)
        state = get_checkpoint_state(self.directory)
        self._latest: str | None = None if state is None else state.model_checkpoint_path
        self._last_preserved: float = (
            getattr(state, "last_preserved_timestamp", 0) or time.time() - 1
        )
        # When each checkpoint that may yet be deleted was made, oldest first. Only a manager
        # writes timestamps.
        self._kept: dict[str, float] = {}
        if state is not None:
            paths, times = state.all_model_checkpoint_paths, state.all_model_checkpoint_timestamps
            self._kept = {
                path: made
                for path, made in zip(paths, times, strict=False)
                if made > self._last_preserved
                and is_within(path, self.directory)
                and checkpoint_exists(path)
            }

    @property
    def checkpoints(self) -> list[str]:
        """The prefixes of the checkpoints that may yet be deleted, oldest first."""
        return list(self._kept)

    @property
    def latest_checkpoint(self) -> str | None:
        """The prefix of the newest checkpoint, or None."""
        return self._latest

    def restore_or_initialize(self) -> str | None:
        """Restore the newest checkpoint, if there is one, and return its prefix."""
        if self.latest_checkpoint is not None:
            self.checkpoint.restore(self.latest_checkpoint).run_restore_ops()
        return self.latest_checkpoint

    def save(
        self, checkpoint_number: Any = None, check_interval: bool = True, options: object = None
    ) -> str:
        """Write a checkpoint, numbered by `save_counter` by default, and return its prefix."""
        count = self.checkpoint._count_save(None)
        number = count if checkpoint_number is None else _as_int(checkpoint_number)
        prefix = self.checkpoint.write(f"{self._prefix}-{number}")
        kept = [pair for pair in self._kept.items() if not is_same_path(pair[0], prefix)]
        kept.append((prefix, time.time()))
        excess = max(len(kept) - (self._max_to_keep or len(kept)), 0)
        self._kept, self._latest, expired = dict(kept[excess:]), prefix, []
        for path, made in kept[:excess]:
            if self._hours and made >= self._last_preserved + 3600 * self._hours:
                self._last_preserved = made
            else:
                expired.append(path)
        update_checkpoint_state(
            self.directory,
            prefix,
            list(self._kept),
            all_model_checkpoint_timestamps=list(self._kept.values()),
            last_preserved_timestamp=self._last_preserved,
            save_relative_paths=True,
        )
        for path in expired:
            remove_checkpoint(path)
        return prefix


def _as_int(number: Any) -> int:
    is_symbolic = hasattr(number, "graph") and not number.graph._is_eager
    return int(number.eval() if is_symbolic else number)
