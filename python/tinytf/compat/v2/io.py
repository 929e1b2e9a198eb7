"""Reading files, and parsing and decoding records."""

from tinytf._names import export as _export

_NAMES = """
like: io
without: TFRecordCompressionType tf_record_iterator
"""
_export(globals(), _NAMES)
