# Written by scripts/write_stubs.py.
from tinytf.lookup import experimental
from tinytf._state.tables import KeyValueTensorInitializer, StaticHashTable, StaticVocabularyTable, TextFileIndex, TextFileInitializer
__all__ = ['experimental', 'KeyValueTensorInitializer', 'StaticHashTable', 'StaticVocabularyTable', 'TextFileIndex', 'TextFileInitializer']
