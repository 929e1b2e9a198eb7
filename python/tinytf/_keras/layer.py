"""The base of Keras's layers and models."""

from __future__ import annotations

import collections
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from tinytf import dtypes, nest
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.eager_context import EAGER
from tinytf._core.scopes import context_of, name_scope
from tinytf._core.tensor import Tensor
from tinytf._core.tracing import FunctionGraph
from tinytf._keras import symbolic
from tinytf._keras.arguments import configured_class, constructor_arguments, parameters_of
from tinytf._keras.input_spec import as_shapes, check_inputs, is_shape, shapes_of
from tinytf._keras.objects import serialize_keras_object
from tinytf._keras.policy import as_policy
from tinytf._keras.symbolic import SYMBOLIC, Node, calls, mask_of
from tinytf._keras.weighted import Weighted, scope_name
from tinytf._layers.base import snake_case
from tinytf._names import find
from tinytf._ops import math_ops
from tinytf._state.variables import Variable

_L = TypeVar("_L", bound="Layer")

name_counts: collections.Counter[str] = collections.Counter()


def unique_name(prefix: str) -> str:
    """`prefix`, then `prefix_1` and so on."""
    count = name_counts[prefix]
    name_counts[prefix] += 1
    return f"{prefix}_{count}" if count else prefix


def _building(build: Callable[..., None]) -> Callable[..., None]:
    """`build`, such that it sets `built` whoever calls it."""

    @functools.wraps(build)
    def wrapper(self: Layer, *args: Any, **kwargs: Any) -> None:
        outer, calls.layer = calls.layer, None
        try:
            build(self, *args, **kwargs)
        finally:
            calls.layer = outer
        self.built = True

    return wrapper


class Layer(Weighted):
    """A function with weights. Subclasses make them in `build`, and compute in `call`."""

    supports_masking = False
    stateful = False
    input_spec: Any = None
    # Whether arrays among the inputs become tensors.
    _converts_inputs = True
    # Whether a mixed layer that this one calls rounds its results, as one called by a program does.
    _is_network = False
    _is_model = False
    # Keras 3 passes no `mask` to a call that has other tensors, such as first states.
    _masks_only_lone_inputs = False
    # The name of its class in the file that it came from.
    _stored_class: str | None = None
    # Whether `Model.layers` has it, as it has no operation of Keras 3.
    _is_listed = True
    # Counts the changes that programs made to built layers, after which models trace again.
    _edits = 0
    _arguments: tuple[tuple[Any, ...], dict[str, Any]]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "build" in vars(cls):
            cls.build = _building(vars(cls)["build"])  # type: ignore[method-assign]

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        self = super().__new__(cls)
        vars(self)["_arguments"] = args, kwargs
        return self

    def __setattr__(self, name: str, value: object) -> None:
        is_edit = calls.layer is None and vars(self).get("built") and name[0] != "_"
        if is_edit and vars(self).get(name, value) is not value and not self._is_model:
            Layer._edits += 1
        super().__setattr__(name, value)

    def __init__(
        self,
        trainable: bool = True,
        name: str | None = None,
        dtype: Any = None,
        dynamic: bool = False,
        *,
        autocast: bool = True,
        activity_regularizer: Any = None,
        input_shape: Sequence[int | None] | None = None,
        input_dim: int | None = None,
        batch_size: int | None = None,
        batch_input_shape: Sequence[int | None] | None = None,
        weights: Sequence[Any] | None = None,
        **unknown: Any,
    ) -> None:
        if unknown:
            raise ValueError(f"{type(self).__name__} does not take the arguments {sorted(unknown)}")
        name = name or unique_name(snake_case(type(self).__name__))
        super().__init__(name, as_policy(dtype), trainable)
        self.autocast, self.dynamic = autocast, dynamic
        self.activity_regularizer = activity_regularizer
        self._inbound_nodes: list[Node] = []
        self._initial_weights = weights
        if input_shape is None and input_dim is not None:
            input_shape = (input_dim,)
        if batch_input_shape is None and input_shape is not None:
            batch_input_shape = (batch_size, *input_shape)
        self._batch_input_shape = as_shapes(batch_input_shape)

    def add_loss(self, *args: Any, **kwargs: Any) -> None:
        """Accepted and unused, since only training reads it."""

    add_metric = add_loss

    def add_update(self, updates: Any, inputs: Any = None) -> None:
        """Run the updates that are given as functions. The others have run."""
        for update in filter(callable, nest.flatten(updates)):
            update()

    @property
    def losses(self) -> list[Tensor]:
        """Refused: only training reads them."""
        raise NotImplementedError("tinytf's Keras keeps no losses: train with TensorFlow")

    def build(self, input_shape: Any) -> None:
        """Make the weights. The first call does this."""
        self.built = True

    def call(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        """Compute the outputs."""
        return inputs

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        """The mask of the outputs, given that of the inputs."""
        return mask if self.supports_masking else None

    def compute_output_shape(self, input_shape: Any) -> Any:
        """The shapes of the outputs, for inputs of these shapes."""
        with symbolic.ShapeTrace().as_default():
            return shapes_of(self(placeholders(input_shape, self.input_dtype)))

    def _build_for(self, arguments: Mapping[str, Any], inputs: Any) -> None:
        """Call `build` with the shapes of the inputs, or with those that it names."""
        wanted = [name for name in parameters_of(self.build) if name not in ("**", "args")]
        named = {
            name: shapes_of(arguments[name.removesuffix("_shape")])
            for name in wanted
            if name.removesuffix("_shape") in arguments
        }
        if len(wanted) > 1 and wanted[0] in named:
            self.build(**named)
        else:
            self.build(*[shapes_of(inputs)][: len(parameters_of(self.build))])
        if self._initial_weights is not None:
            self.set_weights(self._initial_weights)
            self._initial_weights = None

    def _prepared(self, value: Any) -> Any:
        """An input as a tensor, whose floats have the layer's dtype."""
        if self._converts_inputs and isinstance(value, (np.ndarray, np.generic, int, float)):
            value = convert_to_tensor(value)
        if not (self.autocast and isinstance(value, Tensor) and value.dtype.is_floating):
            return value
        wanted = dtypes.as_dtype(self.dtype)
        return cast_keeping_mask(value, wanted) if wanted.is_floating else value

    def _conformed(self, inputs: Any) -> Any:
        """The first argument, as `call` gets it."""
        return nest.map_structure(self._prepared, inputs)

    def _compute(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Build if need be, and call with the masks and the `training` that are in force."""
        names, first = parameters_of(self.call), args[0]
        inputs = self._conformed(first)
        args = (inputs, *[self._prepared(it) if _is_array(it) else it for it in args[1:]])
        kwargs = {key: self._prepared(it) if _is_array(it) else it for key, it in kwargs.items()}
        given = dict(zip(names, args, strict=False)) | kwargs
        if self.input_spec is not None:
            check_inputs(self.input_spec, inputs, self.name)
        if not self.built:
            self._build_for(given, inputs)
        training = given.get("training")
        training = calls.training if training is None else training
        masks = nest.map_structure(mask_of, inputs)
        masks = masks if any(mask is not None for mask in nest.flatten(masks)) else None
        implied = {f"{key}_mask": mask_of(value) for key, value in given.items()}
        implied |= {"mask": masks, "training": training}
        others = nest.flatten([*given.values()][1:])
        if self._masks_only_lone_inputs and any(isinstance(it, Tensor) for it in others):
            implied["mask"] = None
        for key, value in implied.items():
            if key in names[len(args) :] and value is not None and kwargs.get(key) is None:
                kwargs[key] = value
            elif key in ("mask", "training") and key not in names and "**" not in names:
                kwargs.pop(key, None)
        outer = calls.layer, calls.training
        calls.layer, calls.training = self, training
        try:
            outputs = self.call(*args, **kwargs)
            outputs = self._masked(inputs, outputs, given.get("mask", masks))
        finally:
            calls.layer, calls.training = outer
        if self.dtype_policy.compute_dtype != self.dtype and self._rounds_for(outer[0]):
            return nest.map_structure(self._rounded, outputs)
        return outputs

    def _rounds_for(self, caller: Layer | None) -> bool:
        return not self._is_network and (caller is None or caller._is_network)

    def _rounded(self, value: Any) -> Any:
        is_wide = isinstance(value, Tensor) and value.dtype.name == self.dtype
        return (
            cast_keeping_mask(value, dtypes.as_dtype(self.dtype_policy.compute_dtype))
            if is_wide
            else value
        )

    def _masked(self, inputs: Any, outputs: Any, mask: Any) -> Any:
        """The outputs with their masks attached."""
        is_own = type(self).compute_mask is not Layer.compute_mask
        if self._is_network or (mask is None and not is_own):
            return outputs
        leaves, given = nest.flatten(outputs), [*map(id, nest.flatten(inputs))]
        if not is_own and any(mask_of(it) is not None and id(it) not in given for it in leaves):
            return outputs
        masks = nest.flatten(self.compute_mask(inputs, mask))
        for index, (leaf, new) in enumerate(zip(leaves, masks, strict=False)):
            if isinstance(leaf, Tensor) and new is not mask_of(leaf):
                leaves[index] = symbolic.with_mask(leaf, new)
        return nest.pack_sequence_as(outputs, leaves)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if "_added" not in vars(self):
            raise RuntimeError(f"{type(self).__name__}.__init__ must call super().__init__()")
        if not args:
            first = parameters_of(self.call)[0]
            if first not in kwargs:
                raise TypeError(f"The layer '{self.name}' needs the argument '{first}'")
            args = (kwargs.pop(first),)
        leaves = symbolic.flat_arguments([args, kwargs])
        context = context_of(leaves)
        if context is EAGER:
            return self._compute(args, kwargs)
        if context is SYMBOLIC:
            with symbolic.ShapeTrace().as_default():
                traced = self._compute(*symbolic.map_arguments(symbolic.stand_in, (args, kwargs)))
            with SYMBOLIC.as_default(), name_scope(scope_name(self.name)):
                outputs = nest.map_structure(_symbolic_output, traced)
        else:
            with context.as_default(), name_scope(scope_name(self.name)):
                outputs = self._compute(args, kwargs)
                if calls.layer is not None or isinstance(context, FunctionGraph):
                    return outputs
                outputs = nest.map_structure(lambda it: _apart_from(leaves, it), outputs)
        Node(self, args, kwargs, outputs).record()
        return outputs

    def apply(self, *args: Any, **kwargs: Any) -> Any:
        """The same as calling the layer."""
        return self(*args, **kwargs)

    def _node(self, index: int) -> Node:
        if not self._inbound_nodes:
            raise AttributeError(
                f"The layer '{self.name}' has never been called on the tensors of keras.Input"
            )
        return self._inbound_nodes[index]

    @property
    def inbound_nodes(self) -> list[Node]:
        """The calls of the layer on symbolic tensors."""
        return self._inbound_nodes

    def get_input_at(self, node_index: int) -> Any:
        """The symbolic input of one of the layer's calls."""
        return self._node(node_index).input_tensors

    def get_output_at(self, node_index: int) -> Any:
        """The symbolic output of one of the layer's calls."""
        return self._node(node_index).outputs

    def get_input_shape_at(self, node_index: int) -> Any:
        """The shape of `get_input_at`."""
        return shapes_of(self.get_input_at(node_index))

    def get_output_shape_at(self, node_index: int) -> Any:
        """The shape of `get_output_at`."""
        return shapes_of(self.get_output_at(node_index))

    @property
    def input(self) -> Any:
        """The symbolic input of the layer's first call."""
        return self.get_input_at(0)

    @property
    def output(self) -> Any:
        """The symbolic output of the layer's first call."""
        return self.get_output_at(0)

    @property
    def input_shape(self) -> Any:
        """The shape of `input`."""
        return shapes_of(self.input)

    @property
    def output_shape(self) -> Any:
        """The shape of `output`."""
        return shapes_of(self.output)

    def get_config(self) -> dict[str, Any]:
        """What `from_config` takes. By default, the arguments of the constructor."""
        config = {"name": self.name, "trainable": self.trainable, "dtype": self.dtype_policy.name}
        if self._batch_input_shape is not None:
            config["batch_input_shape"] = tuple(self._batch_input_shape)
        kind = configured_class(type(self))
        return serialize_keras_object(self._constructor_arguments(kind)) | config

    def _constructor_arguments(self, kind: type[Layer]) -> dict[str, Any]:
        return constructor_arguments(self, kind, Layer)

    @classmethod
    def from_config(cls: type[_L], config: Mapping[str, Any]) -> _L:
        """A new layer, without weights, from what `get_config` gave."""
        if cls.__module__.startswith("tinytf."):
            config = find("tinytf._keras.configs", "with_objects")(config)
        return cls(**config)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} name={self.name}, built={self.built}>"


def placeholders(shapes: Any, dtype: str) -> Any:
    """Tensors of the current graph, for a shape or a structure of them."""
    if is_shape(shapes):
        return raw_ops.Placeholder(dtype=dtype, shape=shapes)
    if isinstance(shapes, Mapping):
        return {key: placeholders(shape, dtype) for key, shape in shapes.items()}
    return [placeholders(shape, dtype) for shape in shapes]


def _is_array(value: object) -> bool:
    return isinstance(value, (Tensor, np.ndarray))


def cast_keeping_mask(tensor: Tensor, dtype: dtypes.DType) -> Tensor:
    if tensor.dtype.base_dtype is dtype:
        return tensor
    result = math_ops.cast(tensor, dtype)
    result._keras_mask = mask_of(tensor)
    return result


def _symbolic_output(value: Any) -> Any:
    if isinstance(value, Variable) or (isinstance(value, Tensor) and value.graph is EAGER):
        return raw_ops.Placeholder(dtype=value.dtype, shape=value.shape)
    return symbolic.stand_in(value)


def _apart_from(inputs: Sequence[Any], value: Any) -> Any:
    """An output as a tensor of its own, which can tell of the call that made it."""
    is_taken = isinstance(value, Tensor) and (
        symbolic.node_of(value) is not None or any(value is it for it in inputs)
    )
    if not (is_taken or isinstance(value, Variable)):
        return value
    return symbolic.with_mask(value, mask_of(value))
