# Written by scripts/write_stubs.py.
from tinytf.data import experimental, nest
from tinytf.data._cardinality import INFINITE_CARDINALITY, UNKNOWN_CARDINALITY
from tinytf.data._dataset import AUTOTUNE, Dataset
from tinytf.data._elements import DatasetSpec
from tinytf.data._iterator import Iterator, NumpyIterator, get_output_classes, get_output_shapes, get_output_types, make_initializable_iterator, make_one_shot_iterator
from tinytf.data._options import Options
from tinytf.data._readers import FixedLengthRecordDataset, TFRecordDataset, TextLineDataset
__all__ = ['experimental', 'nest', 'INFINITE_CARDINALITY', 'UNKNOWN_CARDINALITY', 'AUTOTUNE', 'Dataset', 'DatasetSpec', 'Iterator', 'NumpyIterator', 'get_output_classes', 'get_output_shapes', 'get_output_types', 'make_initializable_iterator', 'make_one_shot_iterator', 'Options', 'FixedLengthRecordDataset', 'TFRecordDataset', 'TextLineDataset']
