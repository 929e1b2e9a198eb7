"""Giving a model the weights in a file."""

from __future__ import annotations

from typing import Any

from tinytf import errors
from tinytf._keras.files.opening import BadFile
from tinytf._keras.files.reading import read
from tinytf._keras.files.stored import Changes, Stored


class LoadStatus:
    """What `load_weights` returns. It has raised if a weight of the model had no value."""

    def expect_partial(self) -> LoadStatus:
        """Do nothing: values that the model does not need are never reported."""
        return self

    assert_existing_objects_matched = assert_nontrivial_match = assert_consumed = expect_partial


def restore(model: Any, stored: Stored, by_name: bool = False, skip_mismatch: bool = False) -> None:
    """Set the weights now; or at the first call, if only that makes them."""

    def now() -> None:
        changes = Changes(stored.name, skip_mismatch)
        try:
            stored.find(model, changes, by_name)
        except (errors.OpError, LookupError, AttributeError, UnicodeError) as error:
            raise BadFile(f"{stored.name} is damaged: {error}") from error
        changes.apply()

    if model._has_all_weights():
        model._pending = None
        now()
    else:
        model._pending = now


def load_weights(model: Any, filepath: Any, by_name: bool, skip_mismatch: bool) -> LoadStatus:
    restore(model, read(filepath), by_name, skip_mismatch)
    return LoadStatus()
