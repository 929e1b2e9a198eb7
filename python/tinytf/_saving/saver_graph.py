"""The operations that a `Saver` adds to a graph."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from tinytf import _pickles, dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import constant
from tinytf._core.operation import Operation
from tinytf._core.scopes import control_dependencies, init_scope, name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops.control_flow import group, no_op
from tinytf._state.tables import MutableHashTable
from tinytf._state.variables import Variable


class Saved(NamedTuple):
    """A variable under its key. `region` is empty unless it is one part of a larger tensor."""

    key: str
    region: str
    # A legacy variable's reference, or a resource variable's handle.
    handle: Tensor

    @property
    def dtype(self) -> dtypes.DType:
        if self.handle.dtype == dtypes.resource:
            return dtypes.as_dtype(self.handle.op.get_attr("dtype"))
        return self.handle.dtype.base_dtype

    @property
    def sizes(self) -> list[int | None] | None:
        if self.handle.dtype == dtypes.resource:
            return self.handle._content_sizes()
        return self.handle._sizes()

    def read(self) -> Tensor:
        if self.handle.dtype == dtypes.resource:
            return raw_ops.ReadVariableOp(resource=self.handle, dtype=self.dtype)
        return self.handle

    def assign(self, value: Tensor, reshape: bool = False) -> Operation:
        """Fails on a value of another shape, or with `reshape` of another size."""
        sizes = self.sizes
        is_fixed = sizes is not None and None not in sizes
        if reshape and is_fixed:
            value = raw_ops.Reshape(tensor=value, shape=constant(sizes, dtypes.int64))
        if self.handle.dtype == dtypes.resource:
            return raw_ops.AssignVariableOp(
                resource=self.handle, value=value, validate_shape=is_fixed
            )
        return raw_ops.Assign(ref=self.handle, value=value, validate_shape=is_fixed).op

    def __reduce__(self) -> tuple[object, ...]:
        return _pickles.restore, ("Saved", *self)


def saved_as(key: str | None, variable: Any) -> Saved:
    """`variable` under `key`, by default its name."""
    handle = variable._handle if isinstance(variable, Variable) else variable
    if not isinstance(handle, Tensor) or not (
        handle.dtype._is_ref_dtype or handle.op.type == "VarHandleOp"
    ):
        raise TypeError(f"Only variables can be saved, not {variable!r}")
    part = getattr(variable, "_save_slice_info", None)
    if part is None:
        return Saved(key or handle.op.name, "", handle)
    extents = ":".join(f"{a},{b}" for a, b in zip(part.var_offset, part.var_shape, strict=True))
    return Saved(key or part.full_name, " ".join([*map(str, part.full_shape), extents]), handle)


def _parts(key: str | None, item: Any) -> list[Saved]:
    """A variable; or a table's keys and values, whose handles are the outputs of its export."""
    if not isinstance(item, MutableHashTable):
        return [saved_as(key, item)]
    columns = zip(("keys", "values"), item.export(), strict=True)
    return [Saved(f"{key or item.name}-{suffix}", "", column) for suffix, column in columns]


def _restore(item: Saved, values: dict[Tensor, Tensor], reshape: bool) -> Operation:
    source = item.handle.op
    if source.type != "LookupTableExportV2":
        return item.assign(values[item.handle], reshape)
    if item.handle.value_index:
        return no_op()
    keys, entries = (values[column] for column in source.outputs)
    return raw_ops.LookupTableImportV2(table_handle=source.inputs[0], keys=keys, values=entries)


def saved_variables(var_list: Mapping[str, Any] | Iterable[Any]) -> list[Saved]:
    """A `Saver`'s `var_list`, sorted by key."""
    if isinstance(var_list, Mapping):
        if not all(isinstance(key, str) for key in var_list):
            raise TypeError("The keys of var_list must be strings")
        saved = [
            part
            for key, value in var_list.items()
            for item in (value if isinstance(value, (list, tuple)) else [value])
            for part in _parts(key, item)
        ]
    elif isinstance(var_list, (list, tuple, set)):
        saved = [part for item in dict.fromkeys(var_list) for part in _parts(None, item)]
    else:
        raise TypeError(f"var_list must be a list or dict of variables, not {var_list!r}")
    owners: dict[Any, Saved] = {}
    for item in saved:
        if owners.setdefault((item.key, item.region), item) is not item:
            raise ValueError(f"At least two variables would be saved as {item.key!r}")
        if (first := owners.setdefault(item.handle, item)) is not item:
            raise ValueError(f"One variable would be restored from {first.key!r} and {item.key!r}")
    return sorted(saved, key=lambda item: item.key)


def restored_values(prefix: Any, saved: list[Saved]) -> list[Tensor]:
    """The tensors that the checkpoint at `prefix` holds for `saved`."""
    return raw_ops.RestoreV2(
        prefix=prefix,
        tensor_names=[item.key for item in saved],
        shape_and_slices=[item.region for item in saved],
        dtypes=[item.dtype for item in saved],
    )


def add_saver_ops(
    saved: list[Saved], name: str | None, filename: str, reshape: bool
) -> dict[str, str]:
    """Add the operations, and return the fields of the `SaverDef` that name them."""
    with name_scope(name, "save", [item.handle for item in saved]), init_scope():
        default = raw_ops.PlaceholderWithDefault(input=filename, shape=[], name="filename")
        prefix = raw_ops.PlaceholderWithDefault(input=default, shape=[], name="Const")
        save = raw_ops.SaveV2(
            prefix=prefix,
            tensor_names=[item.key for item in saved],
            shape_and_slices=[item.region for item in saved],
            tensors=[item.read() for item in saved],
        )
        with control_dependencies([save]):
            done = raw_ops.Identity(input=prefix, name="control_dependency")
        handles = [item.handle for item in saved]
        values = dict(zip(handles, restored_values(prefix, saved), strict=True))
        restore = group([_restore(item, values, reshape) for item in saved], name="restore_all")
    return {
        "filename_tensor_name": prefix.name,
        "save_tensor_name": done.name,
        "restore_op_name": restore.name,
    }
