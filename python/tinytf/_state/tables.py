"""Tables from keys to values, which live in a session as variables do."""

from __future__ import annotations

import functools
import os
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.scopes import add_to_collection, executing_eagerly, init_scope, name_scope
from tinytf._core.tensor import Tensor
from tinytf._core.tracing import lifted
from tinytf._ops import array_ops, math_ops, string_ops
from tinytf._ops.arguments import Name
from tinytf._values.operand import Operand


class TextFileIndex:
    """What a `TextFileInitializer` can take from a line, besides a column's number."""

    WHOLE_LINE = -2
    LINE_NUMBER = -1


class KeyValueTensorInitializer:
    """Fills a table from a vector of keys and one of values."""

    def __init__(
        self,
        keys: Any,
        values: Any,
        key_dtype: Any = None,
        value_dtype: Any = None,
        name: Name = None,
    ) -> None:
        with init_scope():
            self._keys = lifted(convert_to_tensor(keys, key_dtype, "keys"))
            self._values = lifted(convert_to_tensor(values, value_dtype, "values"))
        self.key_dtype, self.value_dtype = self._keys.dtype, self._values.dtype
        self._name = name or "key_value_init"

    def initialize(self, table: Any) -> Any:
        """The operation that fills `table`."""
        with name_scope(self._name):
            return raw_ops.LookupTableImportV2(
                table_handle=table.resource_handle, keys=self._keys, values=self._values
            )


class TextFileInitializer:
    """Fills a table with an entry for each line of a file, or of its first `vocab_size`."""

    def __init__(
        self,
        filename: Any,
        key_dtype: Any,
        key_index: int,
        value_dtype: Any,
        value_index: int,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: Name = None,
        value_index_offset: int = 0,
    ) -> None:
        self.key_dtype, self.value_dtype = dtypes.as_dtype(key_dtype), dtypes.as_dtype(value_dtype)
        for index, dtype in ((key_index, self.key_dtype), (value_index, self.value_dtype)):
            if index < -2 or (index == TextFileIndex.LINE_NUMBER and dtype is not dtypes.int64):
                raise ValueError(f"The index {index} cannot give {dtype.name}: see TextFileIndex")
        if vocab_size is not None and vocab_size <= 0:
            raise ValueError(f"vocab_size must be positive, not {vocab_size}")
        self._filename = filename if isinstance(filename, Operand) else os.fspath(filename)
        self._name = name or "text_file_init"
        self._attrs = {
            "key_index": key_index,
            "value_index": value_index,
            "vocab_size": vocab_size,
            "delimiter": delimiter,
            "offset": value_index_offset,
        }

    def initialize(self, table: Any) -> Any:
        """The operation that fills `table`."""
        with name_scope(self._name):
            filename = convert_to_tensor(self._filename, dtypes.string, "asset_filepath")
            if not isinstance(self._filename, Operand):
                add_to_collection(GraphKeys.ASSET_FILEPATHS, filename)
            return raw_ops.InitializeTableFromTextFileV2(
                table_handle=table.resource_handle, filename=filename, **self._attrs
            )


class _Table:
    def __init__(
        self, op_type: str, scope: str, key_dtype: Any, value_dtype: Any, default: Any, **attrs: Any
    ) -> None:
        self.key_dtype, self.value_dtype = dtypes.as_dtype(key_dtype), dtypes.as_dtype(value_dtype)
        self.name = scope[:-1].rpartition("/")[2]
        self.default_value = default
        self.resource_handle = getattr(raw_ops, op_type)(
            key_dtype=key_dtype,
            value_dtype=value_dtype,
            use_node_name_sharing=True,
            name=scope,
            **attrs,
        )

    def _checkpoint_children(self) -> dict[str, object]:
        return {}

    def _keys(self, keys: Any) -> Tensor:
        keys = convert_to_tensor(keys, name="keys", dtype_hint=self.key_dtype)
        if keys.dtype.base_dtype is not self.key_dtype:
            raise TypeError(
                f"The keys of {self.name} are {self.key_dtype.name}, not {keys.dtype.name}"
            )
        return keys

    def size(self, name: Name = None) -> Tensor:
        """The number of entries."""
        name = name or f"{self.name}_Size"
        return raw_ops.LookupTableSizeV2(table_handle=self.resource_handle, name=name)

    def lookup(self, keys: Any, name: Name = None) -> Any:
        """The value of each key, or the default."""
        return self._find(keys, self.default_value, name)

    def _find(self, keys: Any, default: Any, name: Name) -> Any:
        if hasattr(keys, "with_values"):
            return keys.with_values(self._find(keys.values, default, name))
        with name_scope(name, f"{self.name}_Lookup", [self.resource_handle]):
            keys = self._keys(keys)
            values = raw_ops.LookupTableFindV2(
                table_handle=self.resource_handle, keys=keys, default_value=default
            )
            values.set_shape(keys.shape.concatenate(self.default_value.shape))
            return values

    __getitem__ = lookup

    def export(self, name: Name = None) -> tuple[Tensor, Tensor]:
        """All the keys, and their values."""
        return raw_ops.LookupTableExportV2(
            table_handle=self.resource_handle,
            Tkeys=self.key_dtype,
            Tvalues=self.value_dtype,
            name=name or f"{self.name}_Export",
        )[:]


class StaticHashTable(_Table):
    """A table that `initializer`, or `tf.tables_initializer()`, fills once."""

    def __init__(self, initializer: Any, default_value: Any, name: Name = None) -> None:
        with init_scope(), name_scope(name, "hash_table") as scope:
            types = initializer.key_dtype, initializer.value_dtype
            default = lifted(convert_to_tensor(default_value, types[1]))
            default.shape.assert_has_rank(0)
            super().__init__("HashTableV2", scope, *types, default)
            self.initializer = initializer.initialize(self)
        add_to_collection(GraphKeys.TABLE_INITIALIZERS, self.initializer)


class StaticVocabularyTable:
    """A table of ids that hashes unknown keys to `num_oov_buckets` ids after its own."""

    value_dtype = dtypes.int64

    def __init__(
        self,
        initializer: Any,
        num_oov_buckets: int,
        lookup_key_dtype: Any = None,
        name: Name = None,
    ) -> None:
        if num_oov_buckets <= 0:
            raise ValueError(f"num_oov_buckets must be positive, not {num_oov_buckets}")
        if initializer.value_dtype is not dtypes.int64:
            raise TypeError(f"The ids must be int64, not {initializer.value_dtype.name}")
        self._table, self._buckets = StaticHashTable(initializer, -1, name), num_oov_buckets
        self.key_dtype = dtypes.as_dtype(lookup_key_dtype or initializer.key_dtype)
        self.initializer, self.name = self._table.initializer, self._table.name

    def size(self, name: Name = None) -> Tensor:
        """The number of ids, with the buckets."""
        return self._table.size(name) + self._buckets

    def lookup(self, keys: Any, name: Name = None) -> Any:
        """The id of each key."""
        if hasattr(keys, "with_values"):
            return keys.with_values(self.lookup(keys.values, name))
        with name_scope(name, f"{self.name}_Lookup", [keys]):
            keys = math_ops.cast(convert_to_tensor(keys, self.key_dtype), self._table.key_dtype)
            text = keys if keys.dtype is dtypes.string else string_ops.as_string(keys)
            buckets = string_ops.to_hash_bucket_fast(text, self._buckets) + self._table.size()
            ids = self._table.lookup(keys)
            return array_ops.where_v2(math_ops.not_equal(ids, -1), ids, buckets)

    __getitem__ = lookup

    def _checkpoint_children(self) -> dict[str, object]:
        return {}


class MutableHashTable(_Table):
    """A table that runs can change. With `checkpoint`, a default `Saver` saves it."""

    def __init__(
        self,
        key_dtype: Any,
        value_dtype: Any,
        default_value: Any,
        name: Name = "MutableHashTable",
        checkpoint: bool = True,
    ) -> None:
        with init_scope(), name_scope(name, "MutableHashTable") as scope:
            default = lifted(convert_to_tensor(default_value, value_dtype))
            attrs = {"value_shape": default.shape} if default.shape.rank else {}
            op_type = "MutableHashTableOfTensorsV2" if attrs else "MutableHashTableV2"
            super().__init__(op_type, scope, key_dtype, value_dtype, default, **attrs)
        if checkpoint and not executing_eagerly():
            add_to_collection(GraphKeys.SAVEABLE_OBJECTS, self)

    def lookup(self, keys: Any, dynamic_default_values: Any = None, name: Name = None) -> Any:  # type: ignore[override]
        """The value of each key, or else its own default or the table's."""
        given = dynamic_default_values
        default = (
            self.default_value if given is None else convert_to_tensor(given, self.value_dtype)
        )
        return self._find(keys, default, name)

    @functools.cached_property
    def _transfer(self) -> tuple[tuple[Tensor, Tensor], Any]:
        """In a graph: the exported entries, and an operation that imports what is fed for them."""
        with self.resource_handle.graph.as_default(), init_scope():
            entries = self.export()
            return entries, self._import(*entries)

    def _import(self, keys: Any, values: Any) -> Any:
        return raw_ops.LookupTableImportV2(
            table_handle=self.resource_handle,
            keys=self._keys(keys),
            values=convert_to_tensor(values, self.value_dtype),
        )

    def insert(self, keys: Any, values: Any, name: Name = None) -> Any:
        """An operation that adds or replaces entries."""
        with name_scope(name, f"{self.name}_lookup_table_insert", [self.resource_handle]):
            keys, values = self._keys(keys), convert_to_tensor(values, self.value_dtype, "values")
            return raw_ops.LookupTableInsertV2(
                table_handle=self.resource_handle, keys=keys, values=values
            )

    def remove(self, keys: Any, name: Name = None) -> Any:
        """An operation that removes the entries of those keys that are there."""
        with name_scope(name, f"{self.name}_lookup_table_remove", [self.resource_handle]):
            keys = self._keys(keys)
            return raw_ops.LookupTableRemoveV2(table_handle=self.resource_handle, keys=keys)
