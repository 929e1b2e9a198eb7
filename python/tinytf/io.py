"""Reading files, and parsing and decoding records."""

from tinytf._names import export as _export

_NAMES = """
modules: gfile=gfile
_files.compression: TFRecordCompressionType TFRecordOptions
_files.records: TFRecordWriter tf_record_iterator
_image.codecs: decode_bmp decode_image decode_jpeg decode_png encode_png
_ops.parsing: FixedLenFeature FixedLenSequenceFeature VarLenFeature decode_base64 decode_csv
    decode_raw encode_base64 parse_example parse_single_example parse_single_sequence_example
    parse_tensor read_file serialize_tensor write_file
_saving.message_files: write_graph
"""
_export(globals(), _NAMES)
