"""Loading a model."""

from __future__ import annotations

import functools
import operator
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from tinytf import _native, _pickles, errors
from tinytf._models.names import DEFAULT_SIGNATURE
from tinytf._models.paths import is_keras_file, model_path
from tinytf._models.signature import Signature, Signatures
from tinytf._models.tags import meta_graph_index
from tinytf._names import find
from tinytf._values import python_functions

_PERMISSIONS = ("read", "write", "python")
_Names = str | Iterable[str] | None


def _call_python(token: str, arrays: list[np.ndarray]) -> list[_native.Value]:
    function = python_functions.find(token)
    if function is None:
        raise errors.NotFoundError(
            None,
            None,
            f"The model calls the Python function '{token}', which no file stores: "
            "it must come from a py_func in this process's default graph",
        )
    return function(arrays)


class Settings(NamedTuple):
    """The arguments of `load` that a pickle carries along."""

    threads: int
    memory_limit: int | None
    allow: tuple[str, ...]
    precision: str = "float32"

    def native(self) -> tuple[int, int | None, str, bool, bool, object]:
        host = _call_python if "python" in self.allow else None
        may_read, may_write = "read" in self.allow, "write" in self.allow
        return self.threads, self.memory_limit, self.precision, may_read, may_write, host


class Model:
    """A model from `tinytf.load`. Calling it calls its default signature.

    `signatures` maps names to callable signatures. Any number of threads may use a model at
    once. It pickles whole, with its current variables, tables and assets.
    """

    def __init__(
        self, native: _native.Model, source: str, settings: Settings, identity: bytes
    ) -> None:
        self._native = native
        self._source = source
        self._settings = settings
        # Tells a worker that it has unpickled this model before.
        self._identity = identity
        self.signatures = Signatures(
            (name, Signature(native, name)) for name in native.signature_names()
        )

    @property
    def precision(self) -> str:
        """The one that was asked for, or `"float32"` if this CPU lacks its instructions."""
        return _native.used_precision(self._settings.precision)

    @functools.cached_property
    def functions(self) -> dict[str, Any]:
        """The functions of a TensorFlow 2 model's object, by paths such as `encoder.__call__`."""
        if self._native.objects() is None:
            return {}
        return find("tinytf._function.model_functions", "functions_of")(self)

    @functools.cached_property
    def _default(self) -> Signature:
        signatures = self.signatures
        if len(signatures) == 1:
            return next(iter(signatures.values()))
        if DEFAULT_SIGNATURE in signatures:
            return signatures[DEFAULT_SIGNATURE]
        if signatures:
            raise ValueError(f"The model has no default signature: choose from {list(signatures)}")
        if self.functions:
            raise ValueError(f"The model has no signatures, only the functions {[*self.functions]}")
        raise ValueError("The model has no signatures: load it with inputs= and outputs=")

    def __call__(self, inputs: object = None, /, **keywords: object) -> dict[str, Any]:
        """Call `serving_default`, or the only signature; without any, the object's `__call__`."""
        if not self.signatures and "__call__" in self.functions:
            return self.functions["__call__"](*[inputs] * (inputs is not None), **keywords)
        signature = self._default
        outputs = (
            None
            if inputs is not None and keywords
            else signature._run(keywords if inputs is None else inputs)
        )
        return signature._plan_and_run(inputs, keywords) if outputs is None else outputs

    def __repr__(self) -> str:
        lines = [f"  {signature._describe()}\n" for signature in self.signatures.values()]
        return f"<tinytf.Model from {self._source!r}\n{''.join(lines)}>"

    def __reduce__(self) -> tuple[object, ...]:
        # A model that changes its own state has no identity.
        identity = None if self._native.changes_state() else self._identity
        parts = self._native.snapshot(), identity, self._source, *self._settings
        return _pickles.restore, ("model", *parts)


def _names(value: _Names, argument: str) -> list[str] | None:
    if value is None:
        return None
    names = [value] if isinstance(value, (str, bytes)) else list(value)
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"{argument} must be a name or a list of names, not {value!r}")
    return names


def _positive(value: int | None, argument: str) -> int | None:
    if value is not None and not 0 < operator.index(value) < 2**63:
        raise ValueError(f"{argument} must be a positive whole number or None, not {value}")
    return value


def open_model(
    path: str | bytes | os.PathLike[Any],
    tags: _Names,
    inputs: _Names,
    outputs: _Names,
    settings: Settings,
    start: bool,
    custom_objects: Mapping[str, object] | None = None,
) -> Model:
    """Without `start`, a model can be described but has no state to run with."""
    source = model_path(path)
    inputs, outputs = _names(inputs, "inputs"), _names(outputs, "outputs")
    if is_keras_file(source):
        wire = find("tinytf._keras.freezing", "saved_model_of")(source, custom_objects)
        file = _native.ModelFile.from_saved_model(wire, source)
    elif custom_objects:
        raise ValueError(f"{source} is no Keras file, so it takes no custom_objects")
    else:
        file = _native.ModelFile(source)
    tag_sets = file.tag_sets()
    if tag_sets is None and tags is not None:
        raise ValueError(f"{source} is a frozen GraphDef, not a SavedModel, so it has no tags")
    index = 0 if tag_sets is None else meta_graph_index(tag_sets, tags)
    native = _native.Model(file, index, inputs, outputs, settings.native(), start)
    return Model(native, source, settings, os.urandom(16))


def load(
    path: str | bytes | os.PathLike[Any],
    *,
    tags: _Names = None,
    inputs: _Names = None,
    outputs: _Names = None,
    threads: int | None = None,
    allow: _Names = None,
    memory_limit: int | None = None,
    custom_objects: Mapping[str, object] | None = None,
    precision: str = "float32",
) -> Model:
    """Load a SavedModel's folder or file, a frozen `.pb` or `.pbtxt` graph, or a Keras file.

    `tags` picks a SavedModel's meta graph. `inputs` and `outputs` name the tensors of the
    signature `serving_default`; for a frozen graph they default to its placeholders and final
    nodes. `threads` caps the threads of one call, and `memory_limit` the bytes of its tensors.

    `custom_objects` is as for Keras's `load_model`. A `precision` of `"bfloat16"` or `"int8"`
    trades accuracy for speed in the large products with constant weights.

    The model cannot write files, read outside its folder or call Python, unless `allow` lists
    `"write"`, `"read"` or `"python"`.
    """
    allowed = tuple(_names(allow, "allow") or ())
    if unknown := [name for name in allowed if name not in _PERMISSIONS]:
        raise ValueError(f"allow takes {list(_PERMISSIONS)}, not {unknown}")
    _native.used_precision(precision)
    settings = Settings(
        _positive(threads, "threads") or 0,
        _positive(memory_limit, "memory_limit"),
        allowed,
        precision,
    )
    return open_model(path, tags, inputs, outputs, settings, True, custom_objects)
