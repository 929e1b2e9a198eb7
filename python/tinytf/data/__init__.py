"""Input pipelines."""

from tinytf._names import export as _export

_NAMES = """
modules: experimental nest
data._cardinality: INFINITE_CARDINALITY UNKNOWN_CARDINALITY
data._dataset: AUTOTUNE Dataset
data._elements: DatasetSpec
data._iterator: Iterator NumpyIterator get_output_classes get_output_shapes get_output_types
    make_initializable_iterator make_one_shot_iterator
data._options: Options
data._readers: FixedLengthRecordDataset TFRecordDataset TextLineDataset
"""
_export(globals(), _NAMES)
