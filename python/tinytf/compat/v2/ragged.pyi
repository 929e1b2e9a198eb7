# Written by scripts/write_stubs.py.
from tinytf._ragged.creation import constant, range
from tinytf._ragged.elementwise import map_flat_values
from tinytf._ragged.features import cross, cross_hashed
from tinytf._ragged.gathering import boolean_mask
from tinytf._ragged.joining import stack, stack_dynamic_partitions
from tinytf._ragged.partitions import row_splits_to_segment_ids, segment_ids_to_row_splits
__all__ = ['constant', 'range', 'map_flat_values', 'cross', 'cross_hashed', 'boolean_mask', 'stack', 'stack_dynamic_partitions', 'row_splits_to_segment_ids', 'segment_ids_to_row_splits']
