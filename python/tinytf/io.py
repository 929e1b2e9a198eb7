"""Reading files, and parsing and decoding records."""

from tinytf import gfile as gfile
from tinytf._exports.parsing import *
from tinytf._files.compression import (
    TFRecordCompressionType as TFRecordCompressionType,
    TFRecordOptions as TFRecordOptions,
)
from tinytf._files.records import (
    TFRecordWriter as TFRecordWriter,
    tf_record_iterator as tf_record_iterator,
)
from tinytf._ops.image_codecs import (
    decode_bmp as decode_bmp,
    decode_image as decode_image,
    decode_jpeg as decode_jpeg,
    decode_png as decode_png,
    encode_png as encode_png,
)
from tinytf._saving.message_files import write_graph as write_graph
