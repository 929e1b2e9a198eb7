"""Ops on strings."""

from tinytf._names import export as _export

_NAMES = """
_ops.printing: format
_ops.string_ops: as_string join length lower reduce_join regex_full_match regex_replace strip substr
    to_hash_bucket to_hash_bucket_fast to_hash_bucket_strong to_number unicode_transcode
    unsorted_segment_join upper
_ragged.strings: bytes_split ngrams split unicode_decode unicode_decode_with_offsets unicode_encode
    unicode_split unicode_split_with_offsets
"""
_export(globals(), _NAMES)
