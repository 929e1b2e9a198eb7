# Written by scripts/write_stubs.py.
from tinytf.data import experimental, nest
from tinytf.data._dataset import AUTOTUNE, Dataset
from tinytf.data._iterator import Iterator, get_output_classes, get_output_shapes, get_output_types, make_initializable_iterator, make_one_shot_iterator
from tinytf.data._readers import FixedLengthRecordDataset, TFRecordDataset, TextLineDataset
__all__ = ['experimental', 'nest', 'AUTOTUNE', 'Dataset', 'Iterator', 'get_output_classes', 'get_output_shapes', 'get_output_types', 'make_initializable_iterator', 'make_one_shot_iterator', 'FixedLengthRecordDataset', 'TFRecordDataset', 'TextLineDataset']
