"""Ops on strings."""

from tinytf._names import export as _export

_NAMES = """
_ops.printing: format
_ops.string_ops: as_string join length lower reduce_join regex_full_match regex_replace split strip
    substr to_hash_bucket to_hash_bucket_fast to_hash_bucket_strong to_number upper
"""
_export(globals(), _NAMES)
