# Written by scripts/write_stubs.py.
from tinytf._keras.preprocessing.words import Tokenizer, hashing_trick, one_hot, text_to_word_sequence, tokenizer_from_json
__all__ = ['Tokenizer', 'hashing_trick', 'one_hot', 'text_to_word_sequence', 'tokenizer_from_json']
