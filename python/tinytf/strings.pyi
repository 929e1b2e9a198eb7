# Written by scripts/write_stubs.py.
from tinytf._ops.printing import format
from tinytf._ops.string_ops import as_string, join, length, lower, reduce_join, regex_full_match, regex_replace, split, strip, substr, to_hash_bucket, to_hash_bucket_fast, to_hash_bucket_strong, to_number, upper
__all__ = ['format', 'as_string', 'join', 'length', 'lower', 'reduce_join', 'regex_full_match', 'regex_replace', 'split', 'strip', 'substr', 'to_hash_bucket', 'to_hash_bucket_fast', 'to_hash_bucket_strong', 'to_number', 'upper']
