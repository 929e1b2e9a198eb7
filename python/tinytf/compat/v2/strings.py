"""Ops on strings."""

from tinytf._names import export as _export

_NAMES = """
like: strings
_ops.string_ops: length=length_v2 reduce_join=reduce_join_v2 substr=substr_v2
    to_hash_bucket=to_hash_bucket_v2 to_number=to_number_v2
_ragged.strings: split=split_v2
"""
_export(globals(), _NAMES)
