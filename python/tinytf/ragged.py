"""Tensors whose rows differ in length."""

from tinytf._names import export as _export

_NAMES = """
_ragged.creation: constant constant_value placeholder range
_ragged.elementwise: map_flat_values
_ragged.features: cross cross_hashed
_ragged.gathering: boolean_mask
_ragged.joining: stack stack_dynamic_partitions
_ragged.partitions: row_splits_to_segment_ids segment_ids_to_row_splits
_ragged.value: RaggedTensorValue
"""
_export(globals(), _NAMES)
