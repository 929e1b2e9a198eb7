"""TFRecord files."""

from tinytf._names import export as _export

_NAMES = """
_files.compression: TFRecordCompressionType TFRecordOptions
_files.records: TFRecordWriter tf_record_iterator
"""
_export(globals(), _NAMES)
