# Written by scripts/write_stubs.py.
from tinytf._files.compression import TFRecordCompressionType, TFRecordOptions
from tinytf._files.records import TFRecordWriter, tf_record_iterator
__all__ = ['TFRecordCompressionType', 'TFRecordOptions', 'TFRecordWriter', 'tf_record_iterator']
