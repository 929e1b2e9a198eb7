"""Reading files, and parsing and decoding records."""

from tinytf._names import export as _export

_NAMES = """
modules: gfile=gfile
_files.compression: TFRecordCompressionType TFRecordOptions
_files.records: TFRecordWriter tf_record_iterator
_image.codecs: decode_and_crop_jpeg decode_bmp decode_gif decode_image decode_jpeg decode_png
    encode_jpeg encode_png extract_jpeg_shape is_jpeg
_ops.parsing: FixedLenFeature FixedLenSequenceFeature RaggedFeature SparseFeature VarLenFeature
    decode_base64 decode_compressed decode_csv decode_raw encode_base64 matching_files parse_example
    parse_sequence_example parse_single_example parse_single_sequence_example parse_tensor read_file
    serialize_tensor write_file
_queues.producers: match_filenames_once
_queues.queues: PaddingFIFOQueue PriorityQueue QueueBase RandomShuffleQueue
_saving.message_files: write_graph
"""
_export(globals(), _NAMES)
