"""Tables from keys to values."""

from tinytf._names import export as _export

_NAMES = """
modules: experimental
_state.tables: KeyValueTensorInitializer StaticHashTable StaticVocabularyTable TextFileIndex
    TextFileInitializer
"""
_export(globals(), _NAMES)
