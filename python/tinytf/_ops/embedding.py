"""Looking up rows of a table that may be split into shards."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes, raw_ops
from tinytf._framework.composite import SparseTensor
from tinytf._framework.conversion import convert_to_tensor
from tinytf._framework.scopes import name_scope
from tinytf._framework.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name, rank_of
from tinytf._ops.clipping import clip_by_norm


def _locate(shards: list[Any], ids: Tensor, strategy: str) -> tuple[Tensor, Tensor]:
    """Each id's shard, and its row there."""
    count = len(shards)
    if strategy == "mod":
        return ids % count, ids // count
    if strategy != "div":
        raise ValueError(f"partition_strategy must be 'mod' or 'div', not {strategy!r}")
    # The first shards are one row longer if the rows do not divide evenly.
    total = math_ops.add_n([array_ops.shape(shard, out_type=ids.dtype)[0] for shard in shards])
    rows, longer = total // count, total % count
    shard = math_ops.maximum(ids // (rows + 1), (ids - longer) // rows)
    return shard, ids - shard * rows - math_ops.minimum(shard, longer)


def _gather_shards(shards: list[Any], ids: Tensor, strategy: str) -> Tensor:
    flat = array_ops.reshape(ids, [-1])
    shard, row = _locate(shards, flat, strategy)
    shard = math_ops.cast(shard, dtypes.int32)
    rows = array_ops.dynamic_partition(row, shard, len(shards))
    places = array_ops.dynamic_partition(array_ops.range(array_ops.size(flat)), shard, len(shards))
    found = array_ops.dynamic_stitch(places, list(map(array_ops.gather, shards, rows)))
    shape = array_ops.concat([array_ops.shape(ids), array_ops.shape(shards[0])[1:]], 0)
    return array_ops.reshape(found, shape)


def embedding_lookup(
    params: Any,
    ids: Any,
    partition_strategy: str = "mod",
    name: Name = None,
    validate_indices: bool = True,
    max_norm: Any = None,
) -> Tensor:
    """The rows `ids` of a tensor, or of a list of shards; each no longer than `max_norm`."""
    shards = list(params) if isinstance(params, (list, tuple)) else [params]
    if params is None or not shards:
        raise ValueError("embedding_lookup needs at least one tensor in params")
    with name_scope(name, "embedding_lookup", [*shards, ids]) as scope:
        ids = convert_to_tensor(ids, name="ids")
        if len(shards) == 1:
            rows = array_ops.gather(shards[0], ids, name=scope)
        else:
            rows = _gather_shards(shards, ids, partition_strategy)
        if max_norm is not None:
            rows = clip_by_norm(
                rows, max_norm, array_ops.range(array_ops.rank(ids), array_ops.rank(rows))
            )
        return array_ops.identity(rows)


def embedding_lookup_sparse(
    params: Any,
    sp_ids: Any,
    sp_weights: Any,
    partition_strategy: str = "mod",
    name: Name = None,
    combiner: str | None = None,
    max_norm: Any = None,
    allow_fast_lookup: bool = False,
) -> Tensor:
    """For each row of `sp_ids`, the weighted sum, mean or sqrtn of its ids' embeddings."""
    combiner = combiner or "mean"
    if combiner not in ("mean", "sqrtn", "sum"):
        raise ValueError(f"combiner must be 'mean', 'sqrtn' or 'sum', not {combiner!r}")
    if not isinstance(sp_ids, SparseTensor) or not isinstance(sp_weights, SparseTensor | None):
        raise TypeError("sp_ids must be a SparseTensor, and sp_weights one or None")
    with name_scope(name, "embedding_lookup_sparse", [sp_ids]) as scope:
        segments = sp_ids.indices[:, 0]
        ids, places = raw_ops.Unique(x=sp_ids.values)
        rows = embedding_lookup(params, ids, partition_strategy, max_norm=max_norm)
        if sp_weights is None:
            combine = getattr(math_ops, f"sparse_segment_{combiner.replace('tn', 't_n')}")
            return combine(rows, places, segments, scope)
        weights = math_ops.cast(sp_weights.values, rows.dtype)
        weights = array_ops.reshape(weights, [-1] + [1] * ((rank_of(rows) or 2) - 1))
        weighted = array_ops.gather(rows, places) * weights
        if combiner == "sum":
            return math_ops.segment_sum(weighted, segments, scope)
        if combiner == "mean":
            divisor = math_ops.segment_sum(weights, segments)
        else:
            divisor = math_ops.sqrt(math_ops.segment_sum(weights * weights, segments))
        return math_ops.div_no_nan(math_ops.segment_sum(weighted, segments), divisor, scope)
