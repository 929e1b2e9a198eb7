"""Texts as sequences of word numbers."""

from __future__ import annotations

import collections
import hashlib
import json
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

_FILTERS = '!"#$%&()*+,-./:;<=>?@[\\]^_`{|}~\t\n'
_OPTIONS = ("num_words", "filters", "lower", "split", "char_level", "oov_token", "document_count")
_TABLES = ("word_counts", "word_docs", "index_docs", "index_word", "word_index")
Analyzer = Callable[[str], list[str]] | None


def text_to_word_sequence(
    input_text: str, filters: str = _FILTERS, lower: bool = True, split: str = " "
) -> list[str]:
    """The words between `split` and the characters of `filters`."""
    text = input_text.lower() if lower else input_text
    return [*filter(None, text.translate(dict.fromkeys(map(ord, filters), split)).split(split))]


def _md5(word: str) -> int:
    return int(hashlib.md5(word.encode(), usedforsecurity=False).hexdigest(), 16)


def hashing_trick(
    text: str,
    n: int,
    hash_function: Any = None,
    filters: str = _FILTERS,
    lower: bool = True,
    split: str = " ",
    analyzer: Analyzer = None,
) -> list[int]:
    """A number from 1 to `n - 1` for each word. Only "md5" gives the same in every process."""
    function = _md5 if hash_function == "md5" else hash_function or hash
    words = analyzer(text) if analyzer else text_to_word_sequence(text, filters, lower, split)
    return [function(word) % (n - 1) + 1 for word in words]


def one_hot(
    input_text: str,
    n: int,
    filters: str = _FILTERS,
    lower: bool = True,
    split: str = " ",
    analyzer: Analyzer = None,
) -> list[int]:
    """`hashing_trick` with Python's `hash`."""
    return hashing_trick(input_text, n, hash, filters, lower, split, analyzer)


class Tokenizer:
    """Numbers words from 1, the most frequent first. Its attributes are those that pickles hold."""

    # Pickles from early versions of Keras lack these.
    analyzer: Analyzer = None
    oov_token: str | None = None
    num_words: int | None = None

    def __init__(
        self,
        num_words: int | None = None,
        filters: str = _FILTERS,
        lower: bool = True,
        split: str = " ",
        char_level: bool = False,
        oov_token: str | None = None,
        analyzer: Analyzer = None,
        *,
        document_count: int = 0,
        nb_words: int | None = None,
    ) -> None:
        self.num_words, self.filters, self.lower = nb_words or num_words, filters, lower
        self.split, self.char_level, self.oov_token = split, char_level, oov_token
        self.analyzer, self.document_count = analyzer, document_count
        self.word_counts: dict[str, int] = collections.OrderedDict()
        self.word_docs: dict[str, int] = collections.defaultdict(int)
        self.index_docs: dict[int, int] = collections.defaultdict(int)
        self.word_index: dict[str, int] = {}
        self.index_word: dict[int, str] = {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.num_words = state.get("num_words", state.get("nb_words"))

    def _words(self, text: Any) -> Iterable[str]:
        if isinstance(text, list):
            return [word.lower() for word in text] if self.lower else text
        if self.char_level:
            return text.lower() if self.lower else text
        if self.analyzer:
            return self.analyzer(text)
        return text_to_word_sequence(text, self.filters, self.lower, self.split)

    def fit_on_texts(self, texts: Iterable[Any]) -> None:
        """Count the words of more texts, and number all words anew."""
        for words in map(self._words, texts):
            self.document_count += 1
            for word, count in collections.Counter(words).items():
                self.word_counts[word] = self.word_counts.get(word, 0) + count
                self.word_docs[word] = self.word_docs.get(word, 0) + 1
        ranked = sorted(self.word_counts, key=lambda word: -self.word_counts[word])
        ranked = ranked if self.oov_token is None else [self.oov_token, *ranked]
        self.word_index = {word: index for index, word in enumerate(ranked, 1)}
        self.index_word = {index: word for word, index in self.word_index.items()}
        self.index_docs.update({self.word_index[word]: n for word, n in self.word_docs.items()})

    def fit_on_sequences(self, sequences: Iterable[Iterable[int]]) -> None:
        """Count the sequences that hold each number, for the mode tfidf."""
        for sequence in sequences:
            self.document_count += 1
            for index in set(sequence):
                self.index_docs[index] = self.index_docs.get(index, 0) + 1

    def _kept(self, indices: Iterable[int | None]) -> list[int]:
        unknown = None if self.oov_token is None else self.word_index.get(self.oov_token)
        limit = self.num_words or math.inf
        found = (unknown if index is None or index >= limit else index for index in indices)
        return [index for index in found if index is not None]

    def texts_to_sequences_generator(self, texts: Iterable[Any]) -> Iterator[list[int]]:
        """`texts_to_sequences`, a text at a time."""
        return (self._kept(map(self.word_index.get, self._words(text))) for text in texts)

    def texts_to_sequences(self, texts: Iterable[Any]) -> list[list[int]]:
        """The numbers of each text's words. Unknown and rare ones are `oov_token`, or dropped."""
        return [*self.texts_to_sequences_generator(texts)]

    def sequences_to_texts(self, sequences: Iterable[Iterable[int]]) -> list[str]:
        """The words of each sequence, joined by spaces."""
        known = ((it if it in self.index_word else None for it in row) for row in sequences)
        return [" ".join(map(self.index_word.__getitem__, self._kept(row))) for row in known]

    def texts_to_matrix(self, texts: Iterable[Any], mode: str = "binary") -> Any:
        """`sequences_to_matrix` for texts."""
        return self.sequences_to_matrix(self.texts_to_sequences(texts), mode)

    def _rarity(self, index: int) -> float:
        return math.log(1 + self.document_count / (1 + self.index_docs.get(index, 0)))

    def sequences_to_matrix(self, sequences: list[list[int]], mode: str = "binary") -> Any:
        """A row for each sequence and a column for each word: binary, count, freq or tfidf."""
        weights: dict[str, Callable[[int, int, int], float]] = {
            "binary": lambda index, count, length: 1,
            "count": lambda index, count, length: count,
            "freq": lambda index, count, length: count / length,
            "tfidf": lambda index, count, length: (1 + math.log(count)) * self._rarity(index),
        }
        if mode not in weights:
            raise ValueError(f"mode must be one of {[*weights]}, not {mode!r}")
        if not (self.num_words or self.word_index) or (mode == "tfidf" and not self.document_count):
            raise ValueError("The Tokenizer knows no texts: call fit_on_texts first")
        matrix = np.zeros((len(sequences), self.num_words or len(self.word_index) + 1))
        for row, sequence in zip(matrix, sequences, strict=True):
            for index, count in collections.Counter(sequence).items():
                if index < len(row):
                    row[index] = weights[mode](index, count, len(sequence))
        return matrix

    def get_config(self) -> dict[str, Any]:
        """The options, and each table as JSON."""
        tables = {name: json.dumps(getattr(self, name)) for name in _TABLES}
        return {name: getattr(self, name) for name in _OPTIONS} | tables

    def to_json(self, **kwargs: Any) -> str:
        """What `tokenizer_from_json` reads."""
        return json.dumps({"class_name": "Tokenizer", "config": self.get_config()}, **kwargs)


def tokenizer_from_json(json_string: str | bytes) -> Tokenizer:
    """The tokenizer that `to_json` wrote."""
    text = json_string.encode() if isinstance(json_string, str) else json_string
    config = json.loads(text)["config"]
    tokenizer = Tokenizer(**{key: it for key, it in config.items() if key not in _TABLES})
    for name in _TABLES:
        as_key: Callable[[str], Any] = int if name.startswith("index") else str
        setattr(tokenizer, name, {as_key(key): it for key, it in json.loads(config[name]).items()})
    return tokenizer
