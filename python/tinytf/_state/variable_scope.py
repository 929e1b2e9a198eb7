"""Naming and sharing variables: `variable_scope` and `get_variable`."""

from __future__ import annotations

import contextlib
import copy
import enum
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec

from tinytf import _pickles, dtypes
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.scopes import context_of, current_context, init_scope, name_scope
from tinytf._modes import resource_variables_enabled
from tinytf._spelling import did_you_mean
from tinytf._state import initializers
from tinytf._state.variables import (
    Variable,
    VariableAggregation,
    VariableSynchronization,
)
from tinytf.tensor_shape import as_shape

P = ParamSpec("P")

# Not a string, so that a meta graph leaves the collection out.
_STORE_KEY = ("__variable_store",)


class _ReuseMode(enum.Enum):
    AUTO_REUSE = 1


AUTO_REUSE = _ReuseMode.AUTO_REUSE


def stored_variables() -> dict[str, Variable]:
    """The variables that `get_variable` made in the default graph, by full name."""
    collection = current_context().get_collection_ref(_STORE_KEY)
    if not collection:
        collection.append({})
    return collection[0]


def _parameters(function: Callable[..., Any]) -> Any:
    return inspect.signature(function).parameters


def _initial_value(name: str, shape: Any, dtype: dtypes.DType, initializer: Any) -> Any:
    """A value, or a function without arguments that makes one."""
    if initializer is None:
        if not (dtype.is_floating or dtype.is_integer or dtype.is_bool or dtype == dtypes.string):
            raise ValueError(f"Variable {name} of dtype {dtype.name} needs an initializer")
        initializer = initializers.GlorotUniform if dtype.is_floating else initializers.Zeros
    if not callable(initializer):
        return initializer
    if isinstance(initializer, type):
        initializer = initializer()
    parameters = _parameters(initializer)
    if shape.is_fully_defined():
        extra = {"partition_info": None} if "partition_info" in parameters else {}
        return lambda: convert_to_tensor(
            initializer(shape.as_list(), dtype=dtype, **extra), dtype, "initial_value"
        )
    if any(p.default is p.empty and p.kind < p.VAR_POSITIONAL for p in parameters.values()):
        raise ValueError(f"The new variable {name} needs a fully known shape, not {shape}")
    return initializer


def _get_or_create(
    name: str,
    shape: Any = None,
    dtype: Any = dtypes.float32,
    initializer: Any = None,
    regularizer: Any = None,
    reuse: Any = None,
    trainable: bool | None = None,
    collections: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    constraint: Any = None,
    synchronization: Any = VariableSynchronization.AUTO,
    aggregation: Any = VariableAggregation.NONE,
) -> Variable:
    if partitioner is not None:
        raise NotImplementedError(
            f"tinytf runs in one process and does not partition variables such as {name}: "
            "leave out the partitioner"
        )
    is_value = initializer is not None and not callable(initializer)
    if is_value and shape is not None:
        raise ValueError(f"The initializer of {name} is a value, so do not give a shape")
    dtype, shape = dtypes.as_dtype(dtype).base_dtype, as_shape(shape)
    store = stored_variables()
    # Eagerly, names need not be unique: only `reuse` finds an earlier variable.
    if name in store and (reuse or not current_context()._is_eager):
        if not reuse:
            raise ValueError(
                f"Variable {name} already exists: set reuse=True or reuse=tf.AUTO_REUSE in its "
                "variable scope to share it"
            )
        found = store[name]
        if not shape.is_compatible_with(found.shape):
            raise ValueError(f"Cannot share {name} as shape {shape}: it has shape {found.shape}")
        if dtype != found.dtype.base_dtype:
            raise ValueError(f"Cannot share {name} as {dtype.name}: it is {found.dtype.name}")
        return found
    if reuse is True:
        raise ValueError(
            f"Variable {name} does not exist, or was not made by tf.get_variable: "
            "set reuse=tf.AUTO_REUSE in its variable scope to create it" + did_you_mean(name, store)
        )
    store[name] = variable = Variable(
        _initial_value(name, shape, dtype, initializer),
        trainable,
        collections,
        validate_shape,
        caching_device,
        name,
        constraint=constraint,
        use_resource=resource_variables_enabled() if use_resource is None else use_resource,
        synchronization=synchronization,
        aggregation=aggregation,
    )
    if regularizer:
        with name_scope(f"{name}/Regularizer/"), init_scope():
            loss = regularizer(variable)
        if loss is not None:
            variable.graph.add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)
    return variable


class VariableScope(_pickles.Stored):
    """A prefix for the names of variables, and the defaults of `get_variable`."""

    def __init__(
        self,
        reuse: Any,
        name: str = "",
        initializer: Any = None,
        regularizer: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        custom_getter: Any = None,
        name_scope: str = "",
        dtype: Any = dtypes.float32,
        use_resource: bool | None = None,
        constraint: Any = None,
    ) -> None:
        self.reuse = reuse
        self.name = name
        self.initializer = initializer
        self.regularizer = regularizer
        self.caching_device = caching_device
        self.partitioner = partitioner
        self.custom_getter = custom_getter
        self.original_name_scope = name_scope
        self.dtype = dtype
        self.use_resource = use_resource
        self.constraint = constraint

    def set_initializer(self, initializer: object) -> None:
        """Change the scope's `initializer`."""
        self.initializer = initializer

    def set_regularizer(self, regularizer: Callable[..., object] | None) -> None:
        """Change the scope's `regularizer`."""
        self.regularizer = regularizer

    def set_caching_device(self, caching_device: object) -> None:
        """Change the scope's `caching_device`."""
        self.caching_device = caching_device

    def set_partitioner(self, partitioner: object) -> None:
        """Change the scope's `partitioner`."""
        self.partitioner = partitioner

    def set_custom_getter(self, custom_getter: Callable[..., object] | None) -> None:
        """Change the scope's `custom_getter`."""
        self.custom_getter = custom_getter

    def set_dtype(self, dtype: object) -> None:
        """Change the scope's `dtype`."""
        self.dtype = dtype

    def set_use_resource(self, use_resource: bool | None) -> None:
        """Change the scope's `use_resource`."""
        self.use_resource = use_resource

    def _inner_name(self, name: str) -> str:
        return f"{self.name}/{name}" if self.name else name

    def reuse_variables(self) -> None:
        """Share existing variables from now on."""
        self.reuse = True

    def get_collection(self, name: str) -> list[Any]:
        """The items of a collection that are named under this scope."""
        return current_context().get_collection(name, self._inner_name(""))

    def trainable_variables(self) -> list[Variable]:
        """The trainable variables under this scope."""
        return self.get_collection(GraphKeys.TRAINABLE_VARIABLES)

    def global_variables(self) -> list[Variable]:
        """The global variables under this scope."""
        return self.get_collection(GraphKeys.GLOBAL_VARIABLES)

    def local_variables(self) -> list[Variable]:
        """The local variables under this scope."""
        return self.get_collection(GraphKeys.LOCAL_VARIABLES)


def get_variable_scope() -> VariableScope:
    """This thread's variable scope in the default graph."""
    state = current_context()._state
    if state.variable_scope is None:
        state.variable_scope = VariableScope(False)
    return state.variable_scope


def get_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool | None = None,
    collections: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Any = None,
    constraint: Any = None,
    synchronization: Any = VariableSynchronization.AUTO,
    aggregation: Any = VariableAggregation.NONE,
) -> Any:
    """The variable `name` of the current variable scope: new, or shared if the scope reuses.

    Arguments that are None come from the scope. The default initializer is Glorot uniform for
    floats, and zeros otherwise.
    """
    scope = get_variable_scope()
    inherited = {
        "dtype": dtype,
        "initializer": initializer,
        "regularizer": regularizer,
        "caching_device": caching_device,
        "partitioner": partitioner,
        "use_resource": use_resource,
        "constraint": constraint,
        "custom_getter": custom_getter,
    }
    options = {key: getattr(scope, key) if v is None else v for key, v in inherited.items()}
    options["dtype"] = dtypes.as_dtype(options["dtype"]).base_dtype
    if trainable is None:
        trainable = synchronization is not VariableSynchronization.ON_READ
    getter = options.pop("custom_getter")
    options.update(
        name=scope._inner_name(name),
        shape=shape,
        reuse=scope.reuse,
        trainable=trainable,
        collections=collections,
        validate_shape=validate_shape,
        synchronization=synchronization,
        aggregation=aggregation,
    )
    with name_scope(None):
        if dtype is not None and initializer is not None and not callable(initializer):
            with init_scope():
                options["initializer"] = value = convert_to_tensor(initializer)
            if value.dtype.base_dtype != options["dtype"]:
                raise ValueError(
                    f"The initializer of {name} is {value.dtype.name}, not {options['dtype'].name}"
                )
        if getter is None:
            return _get_or_create(**options)
        if not callable(getter):
            raise ValueError(f"custom_getter must be a function, not {getter!r}")
        parameters = _parameters(getter).values()
        if not any(p.name == "constraint" or p.kind is p.VAR_KEYWORD for p in parameters):
            del options["constraint"]
        return getter(getter=_get_or_create, **options)


def get_local_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = False,
    collections: Any = None,
    *args: Any,
    **kwargs: Any,
) -> Any:
    """`get_variable` for a local variable, which is never trainable."""
    collections = [*(collections or ()), GraphKeys.LOCAL_VARIABLES]
    return get_variable(
        name, shape, dtype, initializer, regularizer, False, collections, *args, **kwargs
    )


def no_regularizer(_: Any) -> None:
    """A regularizer that turns off that of the scope."""


def _chained(inner: Callable[..., Any], outer: Callable[..., Any] | None) -> Callable[..., Any]:
    """A custom getter that hands `inner` the getter of the enclosing scopes."""
    if outer is None:
        return inner
    return lambda getter, *args, **kwargs: inner(functools.partial(outer, getter), *args, **kwargs)


def _unique_scope_name(prefix: str) -> str:
    counts, scope = current_context()._state.variable_scope_counts, get_variable_scope()
    name, suffix = prefix, 0
    while counts.get(scope._inner_name(name)):
        suffix += 1
        name = f"{prefix}_{suffix}"
    return name


class _Reusable:
    """A context that starts afresh each time it is entered."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make
        self._entered: list[Any] = []

    def __enter__(self) -> VariableScope:
        context = self._make()
        scope = context.__enter__()
        self._entered.append(context)
        return scope

    def __exit__(self, *exception: Any) -> None:
        self._entered.pop().__exit__(*exception)


def _reusable(generator: Callable[P, Iterator[VariableScope]]) -> Callable[P, _Reusable]:
    make = contextlib.contextmanager(generator)

    @functools.wraps(generator)
    def function(*args: P.args, **kwargs: P.kwargs) -> _Reusable:
        return _Reusable(lambda: make(*args, **kwargs))

    return function


@_reusable
def variable_scope(
    name_or_scope: str | VariableScope | None,
    default_name: str | None = None,
    values: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    reuse: Any = None,
    dtype: Any = None,
    use_resource: bool | None = None,
    constraint: Any = None,
    auxiliary_name_scope: bool = True,
) -> Iterator[VariableScope]:
    """A context that prefixes the names of `get_variable`, sets its defaults, and names ops.

    A name nests in the current scope, and a `VariableScope` replaces it. Without either,
    `default_name` is made unique. `reuse` is True, `AUTO_REUSE`, or None to inherit.
    """
    if name_or_scope is None:
        if default_name is None:
            raise TypeError("variable_scope needs name_or_scope or default_name")
        if reuse:
            raise ValueError("reuse needs name_or_scope: a default name is always new")
    elif not isinstance(name_or_scope, (str, VariableScope)):
        raise TypeError(f"name_or_scope must be a str or VariableScope, not {name_or_scope!r}")
    if not isinstance(auxiliary_name_scope, bool):
        raise TypeError(f"auxiliary_name_scope must be a bool, not {auxiliary_name_scope!r}")
    graph = context_of(values or ())
    state = graph._state
    with graph.as_default():
        outer = get_variable_scope()
        if isinstance(name_or_scope, VariableScope):
            scope, op_scope = copy.copy(name_or_scope), name_or_scope.name.rpartition("/")[2]
        else:
            scope, op_scope = copy.copy(outer), name_or_scope or default_name or ""
            if name_or_scope is None:
                name_or_scope = _unique_scope_name(op_scope)
            scope.name = outer._inner_name(name_or_scope)
        settings = {
            "reuse": reuse or None,
            "initializer": initializer,
            "regularizer": regularizer,
            "caching_device": caching_device,
            "partitioner": partitioner,
            "custom_getter": custom_getter and _chained(custom_getter, scope.custom_getter),
            "dtype": dtype,
            "use_resource": use_resource,
            "constraint": constraint,
        }
        vars(scope).update({key: value for key, value in settings.items() if value is not None})
        counts = state.variable_scope_counts
        with name_scope(op_scope if op_scope and auxiliary_name_scope else state.prefix) as prefix:
            counts[scope.name] = counts.get(scope.name, 0) + 1
            if isinstance(name_or_scope, VariableScope):
                state.variable_scope_counts = dict(counts)
            else:
                scope.original_name_scope = prefix if op_scope else ""
            state.variable_scope = scope
            try:
                yield scope
            finally:
                state.variable_scope, state.variable_scope_counts = outer, counts
                if isinstance(name_or_scope, str):
                    # Entering the scope again gives the same default names again.
                    for inner in [name for name in counts if name.startswith(scope.name + "/")]:
                        del counts[inner]
