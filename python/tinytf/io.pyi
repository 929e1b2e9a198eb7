# Written by scripts/write_stubs.py.
from tinytf import gfile
from tinytf._files.compression import TFRecordCompressionType, TFRecordOptions
from tinytf._files.records import TFRecordWriter, tf_record_iterator
from tinytf._image.codecs import decode_bmp, decode_image, decode_jpeg, decode_png, encode_png
from tinytf._ops.parsing import FixedLenFeature, FixedLenSequenceFeature, VarLenFeature, decode_base64, decode_csv, decode_raw, encode_base64, parse_example, parse_single_example, parse_single_sequence_example, parse_tensor, read_file, serialize_tensor, write_file
from tinytf._saving.message_files import write_graph
__all__ = ['gfile', 'TFRecordCompressionType', 'TFRecordOptions', 'TFRecordWriter', 'tf_record_iterator', 'decode_bmp', 'decode_image', 'decode_jpeg', 'decode_png', 'encode_png', 'FixedLenFeature', 'FixedLenSequenceFeature', 'VarLenFeature', 'decode_base64', 'decode_csv', 'decode_raw', 'encode_base64', 'parse_example', 'parse_single_example', 'parse_single_sequence_example', 'parse_tensor', 'read_file', 'serialize_tensor', 'write_file', 'write_graph']
