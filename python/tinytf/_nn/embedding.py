"""Looking up rows of a table that may be split into shards."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.composite import SparseTensor
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.dispatch import takes_ragged
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops, sparse_ops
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


@takes_ragged("embedding")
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


def safe_embedding_lookup_sparse(
    embedding_weights: Any,
    sparse_ids: Any,
    sparse_weights: Any = None,
    combiner: str = "mean",
    default_id: int | None = None,
    name: Name = None,
    partition_strategy: str = "div",
    max_norm: Any = None,
    allow_fast_lookup: bool = False,
) -> Tensor:
    """`embedding_lookup_sparse` along the last axis, where empty rows give zeros or `default_id`.

    Negative ids are dropped, and so are weights that are not positive, unless summing.
    """
    with name_scope(name, "embedding_lookup", [sparse_ids]):
        keep, leading = sparse_ids.values >= 0, sparse_ids.dense_shape[:-1]
        if sparse_weights is not None and combiner != "sum":
            keep &= sparse_weights.values > 0

        def cleaned(sparse: SparseTensor, filler: Any) -> tuple[SparseTensor, Tensor]:
            rows = sparse_ops.reshape(
                sparse, [math_ops.reduce_prod(leading), sparse.dense_shape[-1]]
            )
            return sparse_ops.fill_empty_rows(sparse_ops.retain(rows, keep), filler)

        ids, was_empty = cleaned(sparse_ids, default_id or 0)
        weights = None if sparse_weights is None else cleaned(sparse_weights, 1)[0]
        rows = embedding_lookup_sparse(
            embedding_weights, ids, weights, partition_strategy, None, combiner, max_norm
        )
        if default_id is None:
            rows = array_ops.where(was_empty, array_ops.zeros_like(rows), rows)
        shape = array_ops.concat([math_ops.to_int32(leading), array_ops.shape(rows)[1:]], 0)
        result = array_ops.reshape(rows, shape)
        result.set_shape(sparse_ids.shape[:-1].concatenate(rows.shape[1:]))
        return result
