# Written by scripts/write_stubs.py.
from tinytf._ops.printing import format
from tinytf._ops.string_ops import as_string, join, length, lower, reduce_join, regex_full_match, regex_replace, strip, substr, to_hash_bucket, to_hash_bucket_fast, to_hash_bucket_strong, to_number, unicode_transcode, unsorted_segment_join, upper
from tinytf._ragged.strings import bytes_split, ngrams, split, unicode_decode, unicode_decode_with_offsets, unicode_encode, unicode_split, unicode_split_with_offsets
__all__ = ['format', 'as_string', 'join', 'length', 'lower', 'reduce_join', 'regex_full_match', 'regex_replace', 'strip', 'substr', 'to_hash_bucket', 'to_hash_bucket_fast', 'to_hash_bucket_strong', 'to_number', 'unicode_transcode', 'unsorted_segment_join', 'upper', 'bytes_split', 'ngrams', 'split', 'unicode_decode', 'unicode_decode_with_offsets', 'unicode_encode', 'unicode_split', 'unicode_split_with_offsets']
