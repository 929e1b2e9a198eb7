"""Connectionist temporal classification: labels for frames, with a blank between them."""

from __future__ import annotations

from typing import Any

from tinytf._core import raw_ops
from tinytf._core.composite import SPARSE_TYPES, SparseTensor
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name, either


def ctc_loss(
    labels: Any,
    inputs: Any = None,
    sequence_length: Any = None,
    preprocess_collapse_repeated: bool = False,
    ctc_merge_repeated: bool = True,
    ignore_longer_outputs_than_inputs: bool = False,
    time_major: bool = True,
    logits: Any = None,
) -> Tensor:
    """The negative log-probability of each sparse row of labels. The last class is the blank."""
    if not isinstance(labels, SPARSE_TYPES):
        raise TypeError(f"labels must be a SparseTensor, not {type(labels).__name__}")
    inputs = convert_to_tensor(either("logits", logits, "inputs", inputs))
    return raw_ops.CTCLoss(
        inputs=inputs if time_major else array_ops.transpose(inputs, [1, 0, 2]),
        labels_indices=labels.indices,
        labels_values=labels.values,
        sequence_length=sequence_length,
        preprocess_collapse_repeated=preprocess_collapse_repeated,
        ctc_merge_repeated=ctc_merge_repeated,
        ignore_longer_outputs_than_inputs=ignore_longer_outputs_than_inputs,
    )[0]


def sparse_labels(labels: Any, lengths: Any) -> SparseTensor:
    """The first labels of each row."""
    labels = convert_to_tensor(labels)
    shape = array_ops.shape(labels, out_type="int64")
    indices = array_ops.where(array_ops.sequence_mask(lengths, array_ops.shape(labels)[1]))
    return SparseTensor(indices, array_ops.gather_nd(labels, indices), shape)


def ctc_loss_v2(
    labels: Any,
    logits: Any,
    label_length: Any,
    logit_length: Any,
    logits_time_major: bool = True,
    unique: Any = None,
    blank_index: int | None = None,
    name: Name = None,
) -> Tensor:
    """The negative log-probability of each row of labels. For dense ones, the blank is class 0."""
    with name_scope(name, "ctc_loss", [logits]):
        if not isinstance(labels, SPARSE_TYPES):
            labels, blank_index = sparse_labels(labels, label_length), blank_index or 0
        elif blank_index is None:
            raise ValueError("Sparse labels need a blank_index")
        logits, values = convert_to_tensor(logits), math_ops.to_int32(labels.values)
        blank = blank_index % array_ops.sizes_or_tensors(logits)[2]
        parts = logits[:, :, :blank], logits[:, :, blank + 1 :], logits[:, :, blank : blank + 1]
        values -= math_ops.to_int32(values > blank)
        return ctc_loss(
            SparseTensor(labels.indices, values, labels.dense_shape),
            array_ops.concat(parts, 2),
            math_ops.to_int32(logit_length),
            time_major=logits_time_major,
        )


def ctc_greedy_decoder(
    inputs: Any, sequence_length: Any, merge_repeated: bool = True, blank_index: int | None = None
) -> tuple[list[SparseTensor], Tensor]:
    """The likeliest class of each frame, less blanks; and minus the sum of their logits."""
    *decoded, scores = raw_ops.CTCGreedyDecoder(
        inputs=inputs,
        sequence_length=sequence_length,
        merge_repeated=merge_repeated,
        blank_index=blank_index,
    )
    return [SparseTensor(*decoded)], scores


def ctc_beam_search_decoder(
    inputs: Any,
    sequence_length: Any,
    beam_width: int = 100,
    top_paths: int = 1,
    merge_repeated: bool = True,
) -> tuple[list[SparseTensor], Tensor]:
    """The likeliest label sequences, and their log-probabilities. The last class is the blank."""
    *decoded, scores = raw_ops.CTCBeamSearchDecoder(
        inputs=inputs,
        sequence_length=sequence_length,
        beam_width=beam_width,
        top_paths=top_paths,
        merge_repeated=merge_repeated,
    )
    return [*map(SparseTensor, *decoded)], scores


def ctc_beam_search_decoder_v2(
    inputs: Any, sequence_length: Any, beam_width: int = 100, top_paths: int = 1
) -> tuple[list[SparseTensor], Tensor]:
    """The likeliest label sequences, and their log-probabilities. The last class is the blank."""
    return ctc_beam_search_decoder(inputs, sequence_length, beam_width, top_paths, False)
