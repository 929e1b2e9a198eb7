"""The base of the standard layers, whose annotated attributes are their constructor's arguments."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any, ClassVar

from tinytf._core.tensor import Tensor
from tinytf._keras.input_spec import InputSpec
from tinytf._keras.layer import Layer
from tinytf._keras.objects import serialize_keras_object
from tinytf._keras.utils import activations, initializers
from tinytf._keras.utils.dialects import Meanings
from tinytf._keras.utils.settings import data_format_of
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import positive_axis, rank_of
from tinytf._state.variables import Variable

Shape = Sequence[Any]
_REQUIRED = inspect.Parameter.empty


def _prepared(option: str, value: Any) -> Any:
    if option.endswith("activation"):
        return activations.get(value)
    if option.endswith("_initializer"):
        return initializers.get(value)
    return data_format_of(value) if option == "data_format" else value


def _described(option: str, value: Any) -> Any:
    if option.endswith("activation"):
        return activations.serialize(value)
    if option.endswith("_initializer"):
        return initializers.serialize(value)
    return serialize_keras_object(value)


def _is_option(name: str, annotation: object) -> bool:
    return not name.startswith("_") and not str(annotation).startswith("ClassVar")


class Standard(Layer):
    """A layer that declares its options as a dataclass does, and checks them in `_prepare`."""

    # The options that may come by position, if not all in their order. Initializers follow them.
    _positional: ClassVar[str | None] = None
    # Weights with their default initializers. Each has a regularizer and a constraint too.
    _initializers: ClassVar[dict[str, str]] = {}
    # Arguments that choose how Keras computes or trains, and change no result.
    _unused: ClassVar[str] = ""
    # Arguments that are refused unless they are off.
    _refused: ClassVar[str] = ""
    # Other names of options.
    _renamed: ClassVar[dict[str, str]] = {}
    _defaults: ClassVar[dict[str, Any]] = {}
    _order: ClassVar[list[str]] = []

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not cls.__module__.startswith(__package__):
            return
        declared = {}
        for kind in reversed(cls.__mro__[: cls.__mro__.index(Standard)]):
            for name, annotation in inspect.get_annotations(kind).items():
                if _is_option(name, annotation):
                    declared[name] = vars(kind).get(name, _REQUIRED)
        starts = {f"{weight}_initializer": start for weight, start in cls._initializers.items()}
        cls._order = [*(declared if cls._positional is None else cls._positional.split()), *starts]
        for kind_of_option in ("regularizer", "constraint"):
            declared |= {f"{weight}_{kind_of_option}": None for weight in cls._initializers}
        cls._defaults = declared | starts

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kind = type(self).__name__
        if len(args) > len(self._order):
            raise TypeError(f"{kind} takes only {self._order} by position: name the others")
        kwargs = {self._renamed.get(name, name): value for name, value in kwargs.items()}
        given = dict(**dict(zip(self._order, args, strict=False)), **kwargs)
        for name in self._unused.split():
            given.pop(name, None)
        for name in self._refused.split():
            if given.pop(name, None):
                raise NotImplementedError(f"tinytf's {kind} has no {name}: leave it out")
        options = {name: given.pop(name, default) for name, default in self._defaults.items()}
        super().__init__(**given)
        for name, value in options.items():
            if value is _REQUIRED:
                raise TypeError(f"{kind} needs the argument {name!r}")
            setattr(
                self, name, _prepared(name, value.now if isinstance(value, Meanings) else value)
            )
        self._prepare()

    def _prepare(self) -> None:
        """Check the options, and put them in their usual form."""

    def _require(self, condition: object, demand: str) -> None:
        if not condition:
            raise ValueError(f"The {type(self).__name__} layer '{self.name}' needs {demand}")

    def _require_one_of(self, option: str, *choices: object) -> None:
        value = getattr(self, option)
        self._require(value in choices, f"{option} to be one of {choices}, not {value!r}")

    def _axes(self, axis: Any, rank: int) -> list[int]:
        """One axis or several, counted from the front."""
        return [positive_axis(it, rank) for it in (axis if hasattr(axis, "__iter__") else [axis])]

    def _fix_sizes(self, shape: Shape, axes: Sequence[int], **demands: int) -> list[int]:
        """The sizes that the weights depend on, which later inputs must have too."""
        sizes = [shape[axis] for axis in axes]
        self._require(None not in sizes, f"known sizes on the axes {list(axes)}, unlike {shape}")
        self.input_spec = InputSpec(axes=dict(zip(axes, sizes, strict=True)), **demands)  # type: ignore[arg-type]
        return sizes

    def _weight(self, name: str, shape: Shape, like: str | None = None, **more: Any) -> Variable:
        """A new weight, with the initializer of its name or of `like`."""
        start = getattr(self, f"{like or name}_initializer")
        return self.add_weight(name=name, shape=shape, initializer=start, **more)

    def _options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._defaults}

    def _constructor_arguments(self, kind: type[Layer]) -> dict[str, Any]:
        found = {}
        if not kind.__init__.__module__.startswith(__package__):
            # A program's subclass, whose constructor has arguments of its own.
            return super()._constructor_arguments(kind)
        for name, value in self._options().items():
            default = self._defaults[name]
            if not (isinstance(default, Meanings) and default.is_own and value == default.now):
                found[name] = _described(name, value)
        return found


def spread_mask(mask: Tensor, like: Tensor) -> Tensor:
    """A mask with axes of size 1 added, up to the rank of `like`."""
    for _ in range((rank_of(like) or 0) - (rank_of(mask) or 0)):
        mask = array_ops.expand_dims(mask, -1)
    return mask


def mask_weights(mask: Tensor, like: Tensor) -> Tensor:
    """A mask as ones and zeros that broadcast with `like`."""
    return math_ops.cast(spread_mask(mask, like), like.dtype)
