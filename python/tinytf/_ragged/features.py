"""Crosses of ragged features."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tinytf._core.composite import SPARSE_TYPES
from tinytf._ops import sparse_features
from tinytf._ops.arguments import Name
from tinytf._ragged.tensor import RaggedTensor, as_operand, with_ragged_rank


def _all_sparse(inputs: Sequence[Any]) -> list[Any]:
    """A sparse cross would put dense inputs last."""
    return [
        part
        if isinstance(part, SPARSE_TYPES)
        else with_ragged_rank(as_operand(part), 1).to_sparse()
        for part in inputs
    ]


def cross(inputs: Sequence[Any], name: Name = None) -> RaggedTensor:
    """For each row, every way to take one value from each input, joined by `_X_`."""
    return RaggedTensor.from_sparse(sparse_features.cross(_all_sparse(inputs), name))


def cross_hashed(
    inputs: Sequence[Any], num_buckets: int = 0, hash_key: int | None = None, name: Name = None
) -> RaggedTensor:
    """Like `cross`, with a hash for each combination; modulo `num_buckets`, unless that is 0."""
    hashes = sparse_features.cross_hashed(_all_sparse(inputs), num_buckets, hash_key, name)
    return RaggedTensor.from_sparse(hashes)
