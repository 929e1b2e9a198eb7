"""Operations that stand among a functional model's layers.

A file names them, so each kind has a list of what is allowed: arithmetic on tensors, and nothing
that reaches files, Python or the state of the process.
"""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from google.protobuf import json_format

from tinytf import _native, nest, protos
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.operation import Operation as GraphOperation, attr_value
from tinytf._core.signature import signature_of
from tinytf._core.tensor import Tensor
from tinytf._keras import ops
from tinytf._keras.layer import Layer, unique_name
from tinytf._keras.symbolic import mask_of
from tinytf._keras.utils import dialects
from tinytf._names import find
from tinytf._ops import array_ops, math_ops
from tinytf._values import tensor_util

# Each stands for its family in the op table.
_FAMILY_MEMBERS = "Abs AdjustHue AsString AvgPool BatchToSpace RandomUniform RaggedGather"
_OTHER_OPS = "Const EnsureShape Identity IdentityN Snapshot StopGradient PreventGradient"
_NAMESPACES = "bitwise image linalg math nn random signal strings"
_FUNCTIONS = """
abs acos add add_n argmax argmin argsort as_string asin atan atan2 batch_gather batch_to_space
batch_to_space_nd bitcast boolean_mask broadcast_to cast clip_by_norm clip_by_value complex concat
convert_to_tensor cos cosh count_nonzero cumsum depth_to_space div div_no_nan divide einsum
ensure_shape equal exp expand_dims extract_image_patches eye fill floor floor_div gather gather_nd
greater greater_equal identity less less_equal linspace logical_and logical_not logical_or matmul
maximum meshgrid minimum multiply negative norm not_equal one_hot ones ones_like pad pow range rank
realdiv reduce_all reduce_any reduce_logsumexp reduce_max reduce_mean reduce_min reduce_prod
reduce_sum repeat reshape reverse reverse_sequence roll round saturate_cast scalar_mul scatter_nd
searchsorted sequence_mask shape sigmoid sign sin sinh size slice sort space_to_batch
space_to_batch_nd space_to_depth split sqrt square squeeze stack stop_gradient strided_slice
subtract tan tanh tensor_scatter_nd_add tensor_scatter_nd_update tensordot tile to_float to_int32
transpose truediv truncatediv truncatemod unique unstack where where_v2 zeros zeros_like
"""
_IMPURE = ("set_seed", "set_random_seed", "set_global_generator")


def _either(function: Callable[[Any, Any], Any], x: Any, y: Any) -> Any:
    """Apply `function`, with a plain operand in the other's dtype."""
    return function(x if isinstance(x, Tensor) else convert_to_tensor(x, y.dtype), y)


_OPERATORS: dict[str, Callable[..., Any]] = {
    "add": lambda x, y, name=None: _either(operator.add, x, y),
    "eq": lambda self, other: _either(math_ops.equal, self, other),
    "ne": lambda self, other: _either(math_ops.not_equal, self, other),
    "getitem": lambda tensor, slice_spec, var=None: tensor[_as_index(slice_spec)],
}


def _as_index(stored: Any) -> Any:
    if isinstance(stored, Mapping):
        return slice(stored["start"], stored["stop"], stored["step"])
    return tuple(map(_as_index, stored)) if isinstance(stored, (list, tuple)) else stored


def is_allowed_op(op_type: str) -> bool:
    """Whether a file may name this op."""
    families, signature = _native.op_names(), signature_of(op_type)
    if signature is None or (signature.is_stateful and "seed" not in signature.attrs):
        return False
    allowed = {families[member] for member in _FAMILY_MEMBERS.split()}
    return families[op_type] in allowed or op_type in _OTHER_OPS.split()


def allowed_function(path: str) -> Callable[..., Any] | None:
    """The function of TensorFlow 2 at `path`, if a file may name it."""
    home, _, name = path.removeprefix("compat.v1.").removeprefix("compat.v2.").rpartition(".")
    if home == "__operators__":
        return _OPERATORS.get(name)
    if home == "raw_ops":
        return getattr(raw_ops, name) if is_allowed_op(name) else None
    is_listed = home in _NAMESPACES.split() if home else name in _FUNCTIONS.split()
    if not is_listed or name in _IMPURE:
        return None
    root = find("tinytf.compat", "v1" if path.startswith("compat.v1.") else "v2")
    namespace = getattr(root, home) if home else root
    found = getattr(namespace, name) if name in dir(namespace) else None
    return found if inspect.isfunction(found) else None


class OpLayer(Layer):
    """A layer without weights, whose arguments reach it as they are."""

    _converts_inputs = False

    def __init__(self, **common: Any) -> None:
        common.update(autocast=False, dtype="float32")
        super().__init__(**common)


class TFOpLambda(OpLayer):
    """A function of TensorFlow, by its public name."""

    supports_masking = True

    def __init__(self, function: str | Callable[..., Any], **common: Any) -> None:
        super().__init__(**common)
        self.function = function if isinstance(function, str) else function.__name__
        self._body = allowed_function(function) if isinstance(function, str) else function
        if self._body is None:
            raise ValueError(f"The layer '{self.name}' calls tf.{function}, which no file may")

    def call(self, *args: Any, **kwargs: Any) -> Any:
        assert self._body is not None
        if self.function.startswith("raw_ops."):
            signature = signature_of(self.function.removeprefix("raw_ops."))
            assert signature is not None
            return self._body(**{signature.inputs[0].keyword: args[0]}, **kwargs)
        return self._body(*args, **{key: it for key, it in kwargs.items() if key != "name"})


class SlicingOpLambda(TFOpLambda):
    """A function that takes slices."""


def _plain(value: Any) -> Any:
    return tensor_util.make_ndarray(value) if isinstance(value, protos.TensorProto) else value


class TensorFlowOpLayer(OpLayer):
    """One node of a graph. `constants` has the inputs that no layer gives, by position."""

    def __init__(
        self, node_def: Any, constants: Mapping[Any, Any] | None = None, **common: Any
    ) -> None:
        super().__init__(**common)
        if isinstance(node_def, Mapping):
            node_def = json_format.ParseDict(dict(node_def), protos.NodeDef(), True)
        self._node_def = node_def
        self._constants = {int(index): value for index, value in (constants or {}).items()}

    @classmethod
    def of(cls, operation: GraphOperation, constants: Mapping[int, Any]) -> TensorFlowOpLayer:
        """The layer that repeats an operation on symbolic tensors."""
        layer = cls(operation.node_def, constants, name=unique_name(f"tf_op_{operation.type}"))
        layer._is_listed = layer.supports_masking = dialects.current() < 3
        return layer

    def _attrs(self) -> dict[str, Any]:
        """The node's attributes, as `raw_ops` takes them."""
        signature, found = signature_of(self._node_def.op), {}
        assert signature is not None
        for name, message in self._node_def.attr.items():
            if name in signature.attrs and (kind := message.WhichOneof("value")):
                value = attr_value(("message", message.SerializeToString()))
                if kind == "list":
                    value = [item for _, items in value.ListFields() for item in items]
                found[signature.attrs[name].keyword] = nest.map_structure(_plain, value)
        return found

    def call(self, inputs: Sequence[Any]) -> Any:
        signature, arguments = signature_of(self._node_def.op), self._attrs()
        assert signature is not None
        values = nest.flatten(inputs)
        for index, constant in sorted(self._constants.items()):
            values.insert(index, constant() if callable(constant) else constant)
        for argument in signature.inputs:
            length = arguments.get(argument.count_attr or argument.type_list_attr or "")
            count = len(length) if isinstance(length, list) else length
            taken, values = values[: count or 1], values[count or 1 :]
            arguments[argument.keyword] = taken[0] if count is None else taken
        outputs = nest.flatten(getattr(raw_ops, self._node_def.op)(**arguments))
        return outputs[0] if len(outputs) == 1 else outputs

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return nest.flatten(mask)[0] if self.supports_masking and mask is not None else None

    def get_config(self) -> dict[str, Any]:
        config = super().get_config() | {"node_def": json_format.MessageToDict(self._node_def)}
        return config | {"constants": self._stored_constants()}

    def _stored_constants(self) -> dict[int, Any]:
        if any(map(callable, self._constants.values())):
            raise ValueError(f"'{self.name}' uses a variable outside any layer, so has no config")
        return self._constants


class Operation(OpLayer):
    """A function of `keras.ops`, by the name of Keras 3's class for it."""

    _is_listed = False

    def __init__(self, function: str, options: Mapping[str, Any], **common: Any) -> None:
        super().__init__(**common)
        self.function, self.options = function, options

    def call(self, *args: Any, **kwargs: Any) -> Any:
        function, options = ops.find(self.function), dict(self.options)
        names = list(inspect.signature(function).parameters)
        if "subscripts" in options:
            args = (options.pop("subscripts"), *args)
        # Some versions store arguments that only their class takes.
        options = {
            key: it for key, it in options.items() if key in names or it not in (None, "float32")
        }
        extra = dict(zip([name for name in names if name not in options], args, strict=False))
        if options and len(extra) == len(args):
            return function(**extra, **kwargs, **options)
        return function(*args, **kwargs, **options)


class MaskOf(OpLayer):
    """Gives the mask that its input carries."""

    _is_listed = False

    def call(self, inputs: Tensor) -> Tensor:
        return array_ops.identity(mask_of(inputs))
