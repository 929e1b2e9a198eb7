"""Functional and subclassed models."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from tinytf import _native, nest
from tinytf._core.eager_context import EAGER
from tinytf._core.eager_tensor import EagerTensor
from tinytf._core.scopes import current_context
from tinytf._keras import batches, configs, symbolic
from tinytf._keras.arguments import is_ours, parameters_of
from tinytf._keras.files.load_weights import LoadStatus, load_weights
from tinytf._keras.lambdas import Lambda
from tinytf._keras.layer import Layer, placeholders, unique_name
from tinytf._keras.network import Network
from tinytf._keras.objects import custom_object_scope, serialize_keras_object
from tinytf._keras.prediction import Plan, Plans
from tinytf._keras.summary import summary_lines
from tinytf._keras.symbolic import Node, calls, mask_of
from tinytf._keras.training import ADVICE as TRAINING_ADVICE
from tinytf._keras.utils import dialects
from tinytf._keras.versions import version
from tinytf._names import find

_EVALUATING = "losses and metrics are left out with training. Compute them from `predict`"
_SAVING = "saving is left out of tinytf's Keras. Keep to_json() and get_weights(), or pickle it"


def _refused(name: str, reason: str) -> Callable[..., NoReturn]:
    def method(self: Model, *args: object, **kwargs: object) -> NoReturn:
        raise NotImplementedError(f"Cannot call {name}: {reason}")

    method.__doc__ = f"Refused: {reason}."
    return method


def _is_functional(args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    has_inputs = "inputs" in kwargs or "input" in kwargs
    return has_inputs or (bool(args) and any(map(symbolic.is_symbolic, nest.flatten(args[0]))))


class Model(Layer):
    """Layers as one. `Model(inputs, outputs)` is functional; a subclass has its own `call`."""

    _is_model = True
    _network: Network | None = None
    _plans: Plans | None = None
    _precision = "float32"
    _was_called = False
    # Loads weights that came before the model had any.
    _pending: Callable[[], None] | None = None
    _untracked: tuple[str, ...] = ("optimizer", "loss")
    run_eagerly = False
    optimizer: Any = None
    loss: Any = None

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        kind = Functional if cls is Model and _is_functional(args, kwargs) else cls
        return super().__new__(kind, *args, **kwargs)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if not _is_functional(args, kwargs):
            super().__init__(*args, **kwargs)
            return
        given = dict(zip(("inputs", "outputs", "name", "trainable"), args, strict=False)) | kwargs
        inputs = given.pop("inputs") if "inputs" in given else given.pop("input")
        outputs = given.pop("outputs") if "outputs" in given else given.pop("output")
        if type(self) is Functional and dialects.current() < 3 and not given.get("name"):
            given["name"] = unique_name("model")
        super().__init__(**given)
        self._connect(inputs, outputs)
        if not self.trainable:
            self.trainable = False

    def _connect(self, inputs: Any, outputs: Any) -> None:
        """Become the functional model of these tensors."""

        def unwrapped(tensors: Any) -> Any:
            is_single = isinstance(tensors, (list, tuple)) and len(tensors) == 1
            return tensors[0] if is_single and symbolic.is_symbolic(tensors[0]) else tensors

        self._network = network = Network(unwrapped(inputs), unwrapped(outputs))
        self._inbound_nodes[:1] = [Node(self, (network.inputs,), {}, network.outputs)]
        self._is_network, self.autocast, self.built, self._plans = True, False, True, None

    def _connected(self) -> Network:
        if self._network is None:
            raise AttributeError(f"The model '{self.name}' did not start with a keras.Input")
        return self._network

    def _declared(self) -> Network | None:
        """The network, if its inputs say what the model takes."""
        return self._network if type(self).call.__module__.startswith("tinytf.") else None

    def _sublayers(self) -> list[Any]:
        own = self._network.layers if self._network else []
        return list({id(layer): layer for layer in own + super()._sublayers()}.values())

    def _checkpoint_children(self) -> dict[str, Any]:
        layers = self.layers if self._is_network else []
        weighted = [layer for layer in layers if layer.weights]
        children = {f"layer_with_weights-{index}": layer for index, layer in enumerate(weighted)}
        children |= {f"layer-{index}": layer for index, layer in enumerate(layers)}
        return children | super()._checkpoint_children()

    @property
    def layers(self) -> list[Any]:
        """The layers directly within the model."""
        return [layer for layer in self._sublayers() if layer._is_listed]

    @property
    def inputs(self) -> list[Any]:
        """The symbolic inputs, as a list."""
        return list(self._connected().flat_inputs)

    @property
    def outputs(self) -> list[Any]:
        """The symbolic outputs, as a list."""
        return list(self._connected().flat_outputs)

    @property
    def input_names(self) -> list[str]:
        """The names of the input layers."""
        return [layer.name for layer in self._connected().input_layers]

    @property
    def output_names(self) -> list[str]:
        """The names of the layers that give the outputs."""
        return self._connected().output_names

    def get_layer(self, name: str | None = None, index: int | None = None) -> Any:
        """The layer with this name, or at this position in `layers`."""
        layers = self.layers
        if (name is None) == (index is None):
            raise ValueError("get_layer takes either a name or an index")
        if index is not None and not -len(layers) <= index < len(layers):
            raise ValueError(f"The model has {len(layers)} layers, so none has the index {index}")
        found = [layers[index]] if index is not None else [it for it in layers if it.name == name]
        if not found:
            raise ValueError(f"No such layer: {name}. The layers are {[it.name for it in layers]}")
        return found[0]

    def build(self, input_shape: Any) -> None:
        """Make the weights of all the layers, for inputs of this shape."""
        if type(self).build is Model.build and not self.built and input_shape is not None:
            self.built = True
            try:
                with symbolic.ShapeTrace().as_default():
                    self(placeholders(input_shape, self.dtype))
            except BaseException:
                self.built = False
                raise

    def _has_all_weights(self) -> bool:
        """False before a subclassed model's first call, unless its layers were built by hand."""
        layers = self._flatten_layers(include_self=False)
        return (
            self._was_called
            or self._network is not None
            or (self.built and all(it.built for it in layers))
        )

    def _build_for(self, arguments: Mapping[str, Any], inputs: Any) -> None:
        if type(self).build is Model.build:
            self.built = True
        else:
            super()._build_for(arguments, inputs)

    def _conformed(self, inputs: Any) -> Any:
        if (network := self._declared()) is None:
            return super()._conformed(inputs)
        is_checked = calls.layer is None and not configs.is_building()
        return network.conformed(inputs, self.name, is_checked)

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        """Compute the outputs."""
        if self._network is None:
            raise NotImplementedError(f"{type(self).__name__} needs a call(self, inputs) method")
        return self._network.run(self._network.conformed(inputs, self.name, False), training, mask)

    def _compute(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if (pending := self._pending) is not None:
            self._pending = None
            # A first call makes the weights, and its results are of no use.
            with (
                symbolic.ShapeTrace().as_default()
                if current_context() is not EAGER
                else EAGER._scoped()
            ):
                super()._compute(*symbolic.map_arguments(symbolic.stand_in, (args, kwargs)))
            pending()
        outputs = super()._compute(args, kwargs)
        self._was_called = True
        return outputs

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        is_plain = len(args) == 1 and kwargs.keys() <= {"training"} and calls.layer is None
        if is_plain and self._network and not isinstance(kwargs.get("training"), EagerTensor):
            planned = self._call_planned(args[0], kwargs.get("training"))
            if planned is not None:
                return planned
        return super().__call__(*args, **kwargs)

    def _call_planned(self, inputs: Any, training: Any) -> Any:
        """An eager call as `predict` makes it, where nothing can tell the difference."""
        if training is not False and training is not None:
            return None
        if current_context() is not EAGER or EAGER._state.recordings or self.run_eagerly:
            return None
        leaves = nest.flatten(inputs)
        if not all(type(it) in (np.ndarray, EagerTensor) and mask_of(it) is None for it in leaves):
            return None
        if not self._current_plans().is_transparent():
            return None
        plan, arrays = self._planned(*self._as_arrays(inputs))
        return plan.packed([*map(EagerTensor, plan.run(arrays))])

    @property
    def precision(self) -> str:
        """What `predict` computes in: as `load_model` was asked, if this CPU can."""
        return vars(self).get("precision", _native.used_precision(self._precision))

    @precision.setter
    def precision(self, value: Any) -> None:
        # A subclass may keep something of its own under this name.
        vars(self)["precision"] = value

    def _has_own_code(self) -> bool:
        """Whether a program's Python runs in a call."""
        return any(
            isinstance(layer, Lambda)
            or not is_ours(type(layer))
            or not getattr(getattr(layer, "activation", None), "__module__", "tinytf").startswith(
                "tinytf"
            )
            for layer in self._flatten_layers()
        )

    def _runs_eagerly(self) -> bool:
        return self.run_eagerly or any(layer.dynamic for layer in self._flatten_layers())

    def _predicted(self, inputs: Any) -> Any:
        is_replaced = type(self).predict_step is not Model.predict_step
        return self.predict_step(inputs if is_replaced else (inputs,))

    def predict_step(self, data: Any) -> Any:
        """The outputs for one batch. A subclass may replace it."""
        inputs = data[0] if type(data) is tuple and len(data) <= 3 else data
        takes_training = not {"training", "**"}.isdisjoint(parameters_of(self.call))
        return Layer.__call__(self, inputs, **{"training": False} if takes_training else {})

    def _current_plans(self) -> Plans:
        plans = self._plans
        if plans is None or plans.edits != Layer._edits:
            plans = self._plans = Plans(self)
        return plans

    def _as_arrays(self, x: Any) -> tuple[Any, list[Any]]:
        """The structure of the inputs, or None for a lone array; and the arrays."""
        network = self._declared()
        if network is None:
            x = batches.as_arrays(x)
            structure = nest.map_structure(lambda _: 0, x) if nest.is_nested(x) else None
            return structure, nest.flatten(x)
        if type(x) is np.ndarray and len(network.flat_inputs) == 1:
            return None, [x]
        arrays = [*map(batches.as_array, network.in_order(x))]
        return (None if len(arrays) == 1 else [0] * len(arrays)), arrays

    def _planned(self, structure: Any, arrays: list[Any]) -> tuple[Plan, list[Any]]:
        plan = self._current_plans().find(structure, arrays)
        return plan, [array for array in arrays if array is not None]

    def _predict_batches(self, parts: Iterable[tuple[Any, list[Any]]]) -> Any:
        results = []
        for structure, arrays in parts:
            plan, arrays = self._planned(structure, arrays)
            results.append(plan.run(arrays))
        if not results:
            raise ValueError("predict was given no batches")
        if len(results) == 1:
            return plan.packed(results[0])
        joined = [np.concatenate([*map(np.atleast_1d, it)]) for it in zip(*results, strict=True)]
        return plan.packed(joined)

    def predict(
        self,
        x: Any,
        batch_size: int | None = None,
        verbose: int | str = "auto",
        steps: int | None = None,
        callbacks: Sequence[Any] | None = None,
        max_queue_size: int = 10,
        workers: int = 1,
        use_multiprocessing: bool = False,
    ) -> Any:
        """The outputs as arrays, for arrays, a dataset, a generator or a `Sequence`.

        It prints no progress.
        """
        if any(not is_ours(type(callback)) for callback in callbacks or ()):
            raise NotImplementedError("predict calls no callbacks: loop over predict_on_batch")
        if type(x) is not np.ndarray and batches.is_stream(x):
            return self._predict_batches(map(self._as_arrays, batches.streamed(x, steps)))
        if type(x) is tuple and len(x) == 1:
            x = x[0]
        structure, arrays = self._as_arrays(x)
        if batch_size is None and steps is None and self._network is not None:
            batch_size = self._network.batch_size
        is_lone = structure is None and steps is None and arrays[0].ndim
        if is_lone and len(arrays[0]) <= (batch_size or batches.DEFAULT_BATCH_SIZE):
            plan = self._current_plans().find(None, arrays)
            return plan.packed(plan.run(arrays))
        parts = batches.sliced(arrays, batch_size, steps)
        return self._predict_batches((structure, part) for part in parts)

    def predict_on_batch(self, x: Any) -> Any:
        """The outputs as arrays, for one batch of any size."""
        return self._predict_batches([self._as_arrays(x)])

    def predict_generator(self, generator: Any, steps: int | None = None, **options: Any) -> Any:
        """Keras 2's name for `predict` on a generator."""
        return self.predict(generator, steps=steps, **options)

    def make_predict_function(self, force: bool = False) -> None:
        """The first `predict` does this. With `force`, the next one does it again."""
        self._plans = None if force else self._plans

    _make_predict_function = make_predict_function

    def reset_states(self) -> None:
        """Return every stateful layer to zeros."""
        for layer in self._flatten_layers(include_self=False):
            if layer.stateful and not layer._is_model:
                layer.reset_states()

    def compile(
        self, optimizer: Any = "rmsprop", loss: Any = None, *args: Any, **options: Any
    ) -> None:
        """Keep the optimizer and loss, which nothing uses. `run_eagerly` turns tracing off."""
        self.optimizer, self.loss = optimizer, loss
        self.run_eagerly, self._plans = bool(options.get("run_eagerly")), None

    fit = _refused("fit", TRAINING_ADVICE)
    fit_generator = _refused("fit_generator", TRAINING_ADVICE)
    train_on_batch = _refused("train_on_batch", TRAINING_ADVICE)
    train_step = _refused("train_step", TRAINING_ADVICE)
    evaluate = _refused("evaluate", _EVALUATING)
    evaluate_generator = _refused("evaluate_generator", _EVALUATING)
    test_on_batch = _refused("test_on_batch", _EVALUATING)
    save = _refused("save", _SAVING)
    save_weights = _refused("save_weights", _SAVING)
    export = _refused("export", _SAVING)

    def load_weights(
        self, filepath: Any, by_name: bool = False, skip_mismatch: bool = False, options: Any = None
    ) -> LoadStatus:
        """Load the weights of any Keras file or TensorFlow checkpoint; all of them, or none.

        `by_name` takes those of an HDF5 file's layers that have the names of the model's.
        `skip_mismatch` leaves a layer whose weights do not fit as it is, with a warning.
        """
        self._plans = None
        return load_weights(self, filepath, by_name, skip_mismatch)

    def summary(
        self,
        line_length: int | None = None,
        positions: Sequence[float] | None = None,
        print_fn: Callable[[str], object] | None = None,
        expand_nested: bool = False,
        show_trainable: bool = False,
        layer_range: Sequence[str] | None = None,
    ) -> None:
        """Print a table of the layers, or of those from one name to another."""
        layers = self.layers
        if layer_range is not None:
            first, last = sorted(layers.index(self.get_layer(name)) for name in layer_range)
            layers = layers[first : last + 1]
        for line in summary_lines(self, layers, expand_nested, show_trainable):
            (print_fn or print)(line)

    def get_config(self) -> dict[str, Any]:
        if self._network is None or type(self).__init__ is not Model.__init__:
            return super().get_config()
        return {"name": self.name, "trainable": self.trainable} | self._network.get_config()

    @classmethod
    def from_config(cls, config: Any, custom_objects: Mapping[str, Any] | None = None) -> Any:
        """A new model, with new weights, from what `get_config` gave in any Keras."""
        with custom_object_scope(custom_objects):
            if "input_layers" not in config:
                return cls(**config)
            return configs.deserialize_layer({"class_name": "Functional", "config": config})

    def to_json(self, **options: Any) -> str:
        """What `model_from_json` takes. `options` are those of `json.dumps`."""
        origin = {"keras_version": version(), "backend": "tensorflow"}
        return json.dumps(serialize_keras_object(self) | origin, **options)

    def __reduce__(self) -> tuple[object, ...]:
        return find("tinytf._keras.pickling", "reduce_model")(self)


class Functional(Model):
    """What `Model(inputs, outputs)` makes."""


save_model = _refused("save_model", _SAVING)
