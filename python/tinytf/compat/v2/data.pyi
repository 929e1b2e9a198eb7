# Written by scripts/write_stubs.py.
from tinytf.data import experimental
from tinytf.data._cardinality import INFINITE_CARDINALITY, UNKNOWN_CARDINALITY
from tinytf.data._dataset import AUTOTUNE, Dataset
from tinytf.data._elements import DatasetSpec
from tinytf.data._iterator import EagerIterator as Iterator, NumpyIterator
from tinytf.data._options import Options
from tinytf.data._readers import FixedLengthRecordDataset, TFRecordDataset, TextLineDataset
__all__ = ['experimental', 'INFINITE_CARDINALITY', 'UNKNOWN_CARDINALITY', 'AUTOTUNE', 'Dataset', 'DatasetSpec', 'Iterator', 'NumpyIterator', 'Options', 'FixedLengthRecordDataset', 'TFRecordDataset', 'TextLineDataset']
