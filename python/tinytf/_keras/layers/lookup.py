"""Preprocessing by a vocabulary: of integers, of strings, and of the words of texts."""

from __future__ import annotations

import collections
import math
import os
import re
import string
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from tinytf import dtypes
from tinytf._core.conversion import constant
from tinytf._core.eager_context import EAGER
from tinytf._core.scopes import control_dependencies
from tinytf._core.tensor import Tensor
from tinytf._keras import weights
from tinytf._keras.layers.categorical import Categorical, hashed, map_values
from tinytf._keras.layers.numeric import batches_of
from tinytf._keras.layers.vocabulary import Vocabulary
from tinytf._keras.symbolic import is_inferring_shapes
from tinytf._keras.utils.dialects import by_dialect
from tinytf._keras.utils.identifiers import resolve
from tinytf._ops import array_ops, math_ops, string_ops
from tinytf._ops.control_flow import Assert
from tinytf._ragged import strings
from tinytf._ragged.tensor import RaggedTensor

_LACKING = "a vocabulary: call adapt or set_vocabulary"
_PUNCTUATION = f"[{re.escape(string.punctuation)}]"


class _Lookup(Categorical):
    """Ids count the mask token, the tokens for unknown values, then the vocabulary."""

    max_tokens: int | None = None
    num_oov_indices: int = 1
    mask_token: Any = None
    oov_token: Any = None
    vocabulary: Any = None
    idf_weights: Any = None
    invert: bool = False
    pad_to_max_tokens: bool = False
    salt: Any = None
    oov_method: str = "floormod"
    counts_in_integers: bool = by_dialect(False, False, True, is_own=True)
    _modes = (*Categorical._modes, "tf_idf")  # type: ignore[assignment]
    _unused = "vocabulary_dtype has_input_vocabulary"
    _token_dtype: ClassVar[dtypes.DType]
    _known: Vocabulary | None = None

    def __init__(self, *args: Any, vocabulary_size: int | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._stated_size = vocabulary_size

    def _prepare(self) -> None:
        super()._prepare()
        self._require(not self.invert or self.output_mode == "int", "output_mode='int' to invert")
        self._require(self.max_tokens or not self.pad_to_max_tokens, "max_tokens to pad to")
        self._require_one_of("oov_method", "floormod", "farmhash")
        self._has_mask = self.mask_token is not None and self.output_mode == "int"
        special = [self.mask_token] * self._has_mask + [self.oov_token] * self.num_oov_indices
        self._special = [self._token(token) for token in special]
        if self.vocabulary is not None:
            self.set_vocabulary(self.vocabulary, self.idf_weights)

    def _token(self, value: Any) -> Any:
        """A token as tensors hold it."""
        return int(value)

    def _shown(self, token: Any) -> Any:
        return token

    def set_vocabulary(self, vocabulary: Any, idf_weights: Any = None) -> None:
        """Take the tokens from a list, or from a file with one on each line."""
        if isinstance(vocabulary, (str, os.PathLike)):
            vocabulary = Path(vocabulary).read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
        tokens = [
            self._token(it)
            for it in (vocabulary.numpy() if hasattr(vocabulary, "numpy") else vocabulary)
        ]
        has_special = tokens[: len(self._special)] == self._special
        tokens = tokens[len(self._special) * has_special :]
        reserved = [self.mask_token, self.oov_token if self.invert else None]
        for token in (self._token(it) for it in reserved if it is not None):
            self._require(token not in tokens, f"{token!r} only at the start of the vocabulary")
        size = len(self._special) + len(tokens)
        self._require(
            size <= (self.max_tokens or size), f"at most {self.max_tokens} tokens, not {size}"
        )
        if self.output_mode == "tf_idf":
            self._require(idf_weights is not None, "idf_weights with its vocabulary")
            given = np.asarray(idf_weights, np.float32)
            self._require(len(given) >= len(tokens), "one of idf_weights for each token")
            self._idf = (
                given[:size]
                if len(given) >= size
                else np.pad(given, (size - len(given), 0), "mean")
            )
        self._known = Vocabulary(tokens, self._token_dtype)
        # Models plan again.
        weights.write([], [])

    def get_vocabulary(self, include_special_tokens: bool = True) -> list[Any]:
        """The tokens in the order of their ids."""
        tokens = self._special * include_special_tokens + (
            self._known.tokens if self._known else []
        )
        return [self._shown(token) for token in tokens]

    def vocabulary_size(self) -> int:
        """The number of ids."""
        return len(self._special) + len(self._known.tokens if self._known else ())

    def _options(self) -> dict[str, Any]:
        tokens = self.get_vocabulary() if self._known else None
        return super()._options() | {
            "vocabulary": tokens,
            "idf_weights": getattr(self, "_idf", None),
        }

    def set_weights(self, values: Any) -> None:
        """Take what Keras 2's `get_weights` gave: the tokens, perhaps with their ids or weights."""
        arrays = [np.asarray(value) for value in values]
        if len(arrays) > 1 and arrays[1].dtype.kind == "i":
            arrays[:2] = [arrays[0][np.argsort(arrays[1])]]
        if arrays:
            self.set_vocabulary(*arrays[:2])

    def _tokens_of(self, inputs: Any) -> Any:
        return map_values(lambda x: math_ops.cast(x, self._token_dtype), inputs)

    def adapt(self, data: Any, batch_size: int | None = None, steps: int | None = None) -> None:
        """Take the commonest tokens of an array or a dataset as the vocabulary."""
        counts: collections.Counter[Any] = collections.Counter()
        in_documents, documents = counts.copy(), 0
        with EAGER.as_default():
            for batch in batches_of(data, batch_size, steps):
                tokens = self._tokens_of(self._as_tensors(batch))
                rows = (
                    tokens.to_list()
                    if isinstance(tokens, RaggedTensor)
                    else np.atleast_2d(tokens.numpy())
                )
                for row in rows:
                    row = np.ravel(np.array(row, object)).tolist()
                    counts.update(row)
                    in_documents.update(set(row))
                    documents += 1
        for token in (self.mask_token, self.oov_token):
            counts.pop(None if token is None else self._token(token), None)
        ranked = sorted(counts, key=lambda token: (counts[token], token), reverse=True)
        ranked = ranked[: self.max_tokens and self.max_tokens - len(self._special)]
        self.set_vocabulary(
            ranked, [math.log(1 + documents / (1 + in_documents[it])) for it in ranked]
        )

    def _unknown_ids(self, tokens: Tensor, is_known: Tensor) -> Tensor:
        count = self.num_oov_indices
        if count == 0:
            complaint = f"The vocabulary of '{self.name}' lacks a value, and num_oov_indices is 0:"
            unknown = array_ops.boolean_mask(
                array_ops.reshape(tokens, [-1]), array_ops.reshape(~is_known, [-1])
            )
            check = Assert(math_ops.reduce_all(is_known), [complaint, unknown])
            with control_dependencies([] if check is None else [check]):
                return array_ops.identity(constant(-1, dtypes.int64))
        if count == 1:
            return constant(int(self._has_mask), dtypes.int64)
        is_hashed = tokens.dtype is dtypes.string or self.oov_method == "farmhash"
        return (hashed(tokens, count, self.salt) if is_hashed else tokens % count) + int(
            self._has_mask
        )

    def _ids(self, tokens: Tensor, known: Vocabulary) -> Tensor:
        is_known, ids = known.find(tokens)
        ids += len(self._special)
        if self.mask_token is not None:
            is_mask = math_ops.equal(tokens, self._token(self.mask_token))
            ids = array_ops.where_v2(is_mask, constant(0 if self._has_mask else -1, ids.dtype), ids)
            is_known |= is_mask
        return array_ops.where_v2(is_known, ids, self._unknown_ids(tokens, is_known))

    def _named(self, ids: Tensor, known: Vocabulary) -> Tensor:
        ids = math_ops.cast(ids, dtypes.int64)
        tokens = known.at(ids - len(self._special), self._token(self.oov_token))
        if not self._has_mask:
            return tokens
        return array_ops.where_v2(
            math_ops.equal(ids, 0), constant(self._special[0], tokens.dtype), tokens
        )

    def call(self, inputs: Any) -> Any:
        # A file may give the vocabulary after the model is put together.
        self._require(self._known or is_inferring_shapes(), _LACKING)
        known = self._known or Vocabulary([], self._token_dtype)
        if self.invert:
            return map_values(lambda ids: self._named(ids, known), inputs)
        ids = map_values(lambda tokens: self._ids(tokens, known), self._tokens_of(inputs))
        if self.output_mode == "int":
            return self._encoded(ids, 0)
        is_padded = self.pad_to_max_tokens and self.max_tokens
        self._require(self._known or is_padded or self._stated_size, _LACKING)
        depth = is_padded or (self.vocabulary_size() if self._known else self._stated_size or 0)
        vectors = self._encoded(ids, depth)
        if self.output_mode != "tf_idf":
            return math_ops.cast(vectors, dtypes.int64) if self.counts_in_integers else vectors
        idf = getattr(self, "_idf", np.zeros(0, np.float32))
        return vectors * np.pad(idf, (0, depth - len(idf)))


class IntegerLookup(_Lookup):
    """The id of each integer in a vocabulary."""

    oov_token: Any = -1
    _positional = "max_tokens num_oov_indices mask_token oov_token vocabulary"
    _renamed: ClassVar = {
        "max_values": "max_tokens",
        "mask_value": "mask_token",
        "oov_value": "oov_token",
    }
    _token_dtype = dtypes.int64


class StringLookup(_Lookup):
    """The id of each string in a vocabulary."""

    oov_token: Any = "[UNK]"
    encoding: str | None = "utf-8"
    _positional = "max_tokens num_oov_indices mask_token oov_token vocabulary idf_weights"
    _token_dtype = dtypes.string

    def _token(self, value: Any) -> bytes:
        return value if isinstance(value, bytes) else str(value).encode(self.encoding or "utf-8")

    def _shown(self, token: bytes) -> str:
        return token.decode(self.encoding or "utf-8", "surrogateescape")


class TextVectorization(StringLookup):
    """Cleans texts, cuts them into tokens, and gives their ids or counts."""

    standardize: Any = "lower_and_strip_punctuation"
    split: Any = "whitespace"
    ngrams: Any = None
    output_sequence_length: int | None = None
    ragged: bool = False
    mask_token: Any = ""
    _positional = """max_tokens standardize split ngrams output_mode output_sequence_length
        pad_to_max_tokens vocabulary idf_weights"""

    def _prepare(self) -> None:
        super()._prepare()
        self._require(
            self.output_mode == "int" or not self.output_sequence_length,
            "output_mode='int' for output_sequence_length",
        )
        if self.standardize not in (
            None,
            "lower",
            "strip_punctuation",
            "lower_and_strip_punctuation",
        ):
            self.standardize = resolve(self.standardize, "standardization", lambda name: None)
        if self.split not in (None, "whitespace", "character"):
            self.split = resolve(self.split, "split", lambda name: None)

    def _options(self) -> dict[str, Any]:
        fixed = ("num_oov_indices", "mask_token", "oov_token", "invert", "salt", "oov_method")
        return {name: value for name, value in super()._options().items() if name not in fixed}

    def _cleaned(self, texts: Tensor) -> Tensor:
        if callable(self.standardize):
            return self.standardize(texts)
        if "lower" in (self.standardize or ""):
            texts = string_ops.lower(texts)
        if "strip" in (self.standardize or ""):
            texts = string_ops.regex_replace(texts, _PUNCTUATION, "")
        return texts

    def _tokens_of(self, inputs: Any) -> Any:
        tokens = map_values(self._cleaned, inputs)
        if self.split is not None:
            if tokens.shape.rank > 1:
                demand = f"one text in each row, not the shape {tokens.shape}"
                self._require(tokens.shape.as_list()[-1] in (1, None), demand)
                tokens = array_ops.squeeze(tokens, [-1])
            if self.split == "character":
                tokens = strings.unicode_split(tokens, "UTF-8")
            else:
                tokens = (self.split if callable(self.split) else strings.split_v2)(tokens)
        if self.ngrams is None:
            return tokens
        widths = range(1, self.ngrams + 1) if isinstance(self.ngrams, int) else self.ngrams
        return strings.ngrams(tokens, list(widths))

    def call(self, inputs: Any) -> Any:
        ids, length = super().call(inputs), self.output_sequence_length
        if self.output_mode != "int" or self.ragged:
            return ids
        ids = ids.to_tensor(0) if isinstance(ids, RaggedTensor) else ids
        if length is None:
            return ids
        borders = [[0, 0]] * (len(ids.shape) - 1) + [[0, length]]
        padded = array_ops.pad(ids[..., :length], borders)[..., :length]
        padded.set_shape(ids.shape[:-1].concatenate([length]))
        return padded
