"""Texts as numbers."""

from tinytf._names import export as _export

_NAMES = """
_keras.preprocessing.words: Tokenizer hashing_trick one_hot text_to_word_sequence
    tokenizer_from_json
"""
_export(globals(), _NAMES)
