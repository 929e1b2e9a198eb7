"""Reading files, and parsing and decoding records."""

from tinytf._names import export as _export

_NAMES = """
like: io
without: PaddingFIFOQueue PriorityQueue QueueBase RandomShuffleQueue TFRecordCompressionType
    tf_record_iterator
_ops.parsing: decode_csv=decode_csv_v2 decode_raw=decode_raw_v2 parse_example=parse_example_v2
    parse_single_example=parse_single_example_v2
"""
_export(globals(), _NAMES)
