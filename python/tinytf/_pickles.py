"""What pickles name. Users store them, so nothing here may be renamed or removed."""

from __future__ import annotations

import importlib.machinery
import sys
from types import ModuleType
from typing import Any, SupportsIndex

from tinytf._names import find, parse

# The functions that rebuild an object from its parts, and the classes that keep their attributes.
_KINDS = parse(
    "tinytf",
    """
    _core.composite: IndexedSlices SparseTensor
    _core.eager_tensor: eager_tensor=_restore
    _core.graph: graph=_restore element=_restore_element
    _flow.py_func: _PythonCall
    _keras.pickling: keras_model=restore_model
    _models.pickling: model=restore_model
    _queues.queues: FIFOQueue PaddingFIFOQueue PriorityQueue QueueBase RandomShuffleQueue
    _queues.runners: QueueRunner
    _ragged.tensor: RaggedTensor
    _saving.saver: Saver
    _saving.saver_graph: Saved
    _state.eager_variable: eager_variable=_restore
    _state.variable_scope: VariableScope
    _state.variables: RefVariable ResourceVariable VariableAggregation VariableSynchronization
    _values.device_spec: DeviceSpec
    protos: message=_parse
    """,
)
# Older pickles name private modules. These have moved, and the rest of `_framework` is `_core`.
_MOVED = """
_framework.device_spec=_values.device_spec _framework.specs=_values.specs
_framework.tensor_util=_values.tensor_util _framework.dimension=_dimension
_ops.activations=_nn.activations _ops.convolution=_nn.convolution
_ops.cross_entropy=_nn.cross_entropy _ops.embedding=_nn.embedding
_ops.normalization=_nn.normalization _ops.pooling=_nn.pooling _ops.sampling=_nn.sampling
_ops.conditionals=_flow.conditionals _ops.flow_contexts=_flow.contexts
_ops.functional=_flow.functional _ops.loops=_flow.loops _ops.py_func=_flow.py_func
_ops.tensor_array=_flow.tensor_array _ops.image_boxes=_image.boxes _ops.image_codecs=_image.codecs
_ops.image_color=_image.color _ops.image_geometry=_image.geometry
_ops.image_measures=_image.measures _ops.initializers=_state.initializers
_ops.state_ops=_state.state_ops _ops.tables=_state.tables _ops.templates=_state.templates
_ops.variable_collections=_state.variable_collections _ops.variable_scope=_state.variable_scope
_ops.variables=_state.variables eager._variable=_state.eager_variable
eager._tensor=_core.eager_tensor
"""


def _kind(name: str) -> Any:
    module, attribute = _KINDS[name]
    return find(module, attribute or name)


def restore(kind: str, *parts: object) -> object:
    """An object from its parts."""
    return _kind(kind)(*parts)


def allocate(kind: str) -> object:
    """An object that pickle then gives its attributes."""
    return object.__new__(_kind(kind))


class Stored:
    """An object that pickles as its attributes, under its kind in place of its module."""

    __slots__ = ()

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[object, ...]:
        usual, kind = super().__reduce_ex__(2), type(self).__name__
        is_ours = kind in _KINDS and _kind(kind) is type(self)
        return (allocate, (kind,), *usual[2:]) if is_ours else usual


def _new_home(name: str) -> str | None:
    moved = dict(word.split("=") for word in _MOVED.split())
    old = name.removeprefix("tinytf.")
    is_core = old.partition(".")[0] == "_framework"
    return moved.get(old, old.replace("_framework", "_core") if is_core else None)


class _MovedModules:
    """A finder and loader, without `importlib.abc`, which is slow to import."""

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        if not name.startswith("tinytf.") or _new_home(name) is None:
            return None
        return importlib.machinery.ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        home = f"tinytf.{_new_home(module.__name__)}"
        if module.__name__ == "tinytf._framework":
            module.__path__ = []
        else:
            sys.modules[module.__name__] = sys.modules[str(find(home, "__name__"))]


def find_moved_modules() -> None:
    """Let old pickles import the modules that they name. It is asked last, so it costs nothing."""
    sys.meta_path.append(_MovedModules())
