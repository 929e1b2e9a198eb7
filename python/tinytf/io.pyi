# Written by scripts/write_stubs.py.
from tinytf import gfile
from tinytf._files.compression import TFRecordCompressionType, TFRecordOptions
from tinytf._files.records import TFRecordWriter, tf_record_iterator
from tinytf._image.codecs import decode_and_crop_jpeg, decode_bmp, decode_gif, decode_image, decode_jpeg, decode_png, encode_jpeg, encode_png, extract_jpeg_shape, is_jpeg
from tinytf._ops.parsing import FixedLenFeature, FixedLenSequenceFeature, RaggedFeature, SparseFeature, VarLenFeature, decode_base64, decode_compressed, decode_csv, decode_raw, encode_base64, matching_files, parse_example, parse_sequence_example, parse_single_example, parse_single_sequence_example, parse_tensor, read_file, serialize_tensor, write_file
from tinytf._queues.producers import match_filenames_once
from tinytf._queues.queues import PaddingFIFOQueue, PriorityQueue, QueueBase, RandomShuffleQueue
from tinytf._saving.message_files import write_graph
__all__ = ['gfile', 'TFRecordCompressionType', 'TFRecordOptions', 'TFRecordWriter', 'tf_record_iterator', 'decode_and_crop_jpeg', 'decode_bmp', 'decode_gif', 'decode_image', 'decode_jpeg', 'decode_png', 'encode_jpeg', 'encode_png', 'extract_jpeg_shape', 'is_jpeg', 'FixedLenFeature', 'FixedLenSequenceFeature', 'RaggedFeature', 'SparseFeature', 'VarLenFeature', 'decode_base64', 'decode_compressed', 'decode_csv', 'decode_raw', 'encode_base64', 'matching_files', 'parse_example', 'parse_sequence_example', 'parse_single_example', 'parse_single_sequence_example', 'parse_tensor', 'read_file', 'serialize_tensor', 'write_file', 'match_filenames_once', 'PaddingFIFOQueue', 'PriorityQueue', 'QueueBase', 'RandomShuffleQueue', 'write_graph']
