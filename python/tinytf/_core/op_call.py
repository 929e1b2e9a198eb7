"""Calling an op by keyword: converts the inputs, infers type attributes, groups the outputs."""

from __future__ import annotations

import collections
import functools
from collections.abc import Callable
from typing import Any

from tinytf import _modes, _native, dtypes, errors
from tinytf._core.context import Attrs
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.defaults import stacks
from tinytf._core.eager_context import EAGER
from tinytf._core.eager_tensor import EagerTensor
from tinytf._core.operation import Operation
from tinytf._core.scopes import context_of, current_context, name_scope
from tinytf._core.signature import Argument, Signature, signature_of
from tinytf._core.tensor import Tensor
from tinytf._values.operand import Operand


class _EagerDTypeError(errors.InvalidArgumentError, TypeError):
    """Eagerly, TensorFlow raises either class, depending on the wrapper."""


def _dtype_error(message: str) -> Exception:
    is_eager = current_context()._is_eager
    return _EagerDTypeError(None, None, message) if is_eager else TypeError(message)


def _is_list(argument: Argument) -> bool:
    return bool(argument.count_attr or argument.type_list_attr)


class _OpCall:
    """What calls of one op share."""

    def __init__(self, op_type: str, signature: Signature) -> None:
        self.op_type = op_type
        self.signature = signature
        self.by_keyword = {attr.keyword: attr for attr in signature.attrs.values()}
        self.allowed_types = {
            attr.name: [number for _, number in attr.allowed]
            for attr in signature.attrs.values()
            if attr.kind == "type" and attr.allowed
        }
        inferred = {name for argument in signature.inputs for name in argument[3:6]}
        self.required = [
            attr
            for attr in signature.attrs.values()
            if attr.default is None and attr.name not in inferred
        ]
        # Such an op runs where its variable is.
        self.takes_ref = bool(signature.inputs) and signature.inputs[0].is_ref
        self.keywords = [argument.keyword for argument in signature.inputs]
        self.takes_tensors = not self.takes_ref and not any(map(_is_list, signature.inputs))
        self.has_one_output = [*map(_is_list, signature.outputs)] == [False]
        names = [output.keyword for output in signature.outputs]
        self.record: Any = None
        if len(names) > 1:
            self.record = collections.namedtuple(op_type.lstrip("_"), names, rename=True)  # type: ignore[misc]

    def by_keywords(self, name: str | None, arguments: dict[str, Any]) -> Any:
        try:
            values = [*map(arguments.pop, self.keywords)]
        except KeyError as missing:
            raise TypeError(f"{self.op_type}() needs the argument {missing}") from None
        attrs = self.given_attrs(arguments) if arguments or self.required else {}
        if current_context() is EAGER and self.are_ready(values, attrs):
            outputs = self.run(values, attrs)
        elif context_of(values) is EAGER:
            self.infer_from_tensors(values, attrs)
            outputs = self.run(self.converted(values, attrs), attrs)
        else:
            operation = self.add(name, values, attrs)
            if not operation.outputs and self.record is None:
                return operation
            outputs = operation.outputs
        return outputs[0] if self.has_one_output else self.group(outputs, attrs)

    def are_ready(self, values: list[Any], attrs: Attrs) -> bool:
        """Whether the inputs are eager tensors whose dtypes agree. Sets the type attributes."""
        for argument, value in zip(self.signature.inputs, values):  # noqa: B905
            if type(value) is not EagerTensor or not self.takes_tensors:
                return False
            found, type_attr = value._value.dtype, argument.type_attr
            if found != (attrs.setdefault(type_attr, found) if type_attr else argument.dtype):
                return False
        return True

    def run(self, inputs: list[Tensor], attrs: Attrs) -> list[Tensor]:
        try:
            return EAGER.run(self.op_type, inputs, attrs)
        except errors.InvalidArgumentError:
            self.check_types(attrs)
            raise

    def converted(self, values: list[Any], attrs: Attrs) -> list[Tensor]:
        inputs: list[Tensor] = []
        for argument, value in zip(self.signature.inputs, values, strict=True):
            if _is_list(argument):
                inputs += self.convert_list(argument, value, attrs)
            else:
                inputs.append(self.convert(argument, value, argument.name, attrs))
        return inputs

    def add(self, name: str | None, values: list[Any], attrs: Attrs) -> Operation:
        with name_scope(name or self.op_type.lstrip("_"), None, values) as scope:
            graph, inputs = current_context(), self.converted(values, attrs)
            self.check_types(attrs)
            if self.takes_ref and (graph._state.devices or inputs[0].device):
                with graph.colocate_with(inputs[0]):
                    return graph._add_operation(self.op_type, inputs, attrs, scope[:-1])
            return graph._add_operation(self.op_type, inputs, attrs, scope[:-1])

    def given_attrs(self, arguments: dict[str, Any]) -> dict[str, Any]:
        attrs = {}
        for keyword, value in arguments.items():
            attr = self.by_keyword.get(keyword)
            if attr is None:
                raise TypeError(f"{self.op_type}() got an unexpected argument '{keyword}'")
            if value is not None or (attr.kind == "shape" and not attr.is_list):
                attrs[attr.name] = attr.to_native(value)
        for attr in self.required:
            if attr.name not in attrs:
                raise TypeError(f"{self.op_type}() needs the argument '{attr.keyword}'")
        return attrs

    def infer_from_tensors(self, values: list[Any], attrs: Attrs) -> None:
        """Eagerly, a plain value follows a later tensor too, not only an earlier one."""
        for argument, value in zip(self.signature.inputs, values, strict=True):
            if argument.type_attr and isinstance(value, Operand):
                attrs.setdefault(argument.type_attr, value.dtype.as_datatype_enum)

    def convert(self, argument: Argument, value: Any, name: str, attrs: Attrs) -> Tensor:
        type_attr = argument.type_attr
        wanted = attrs.get(type_attr) if type_attr else argument.dtype
        if not isinstance(value, Tensor):
            hint = wanted
            if hint is None and type_attr and (default := self.signature.attrs[type_attr].default):
                # The default must not narrow an array whose own dtype the op takes.
                own = dtypes._find(value.dtype) if hasattr(value, "dtype") else None
                is_taken = own and own.as_datatype_enum in self.allowed_types.get(type_attr, ())
                hint = None if is_taken else default[1]
            try:
                value = convert_to_tensor(value, None, name, hint, as_ref=argument.is_ref)
            except (TypeError, ValueError) as error:
                kind = TypeError if isinstance(error, TypeError) else ValueError
                raise kind(f"Input '{argument.keyword}' of '{self.op_type}': {error}") from error
        found = value.dtype.base_dtype.as_datatype_enum
        if wanted and found and found != wanted:
            raise _dtype_error(
                f"Input '{argument.keyword}' of '{self.op_type}' Op has type "
                f"{value.dtype.base_dtype.name}, but must be {dtypes.as_dtype(wanted).name}: "
                "use tf.cast"
            )
        if argument.is_ref and not value.dtype._is_ref_dtype:
            raise TypeError(f"Input '{argument.keyword}' of '{self.op_type}' must be a variable")
        if type_attr and not wanted:
            attrs[type_attr] = found
        return value

    def convert_list(self, argument: Argument, values: object, attrs: Attrs) -> list[Tensor]:
        if not isinstance(values, (list, tuple)):
            raise TypeError(
                f"Input '{argument.keyword}' of '{self.op_type}' must be a list, "
                f"not {type(values).__name__}"
            )
        if argument.type_attr and argument.type_attr not in attrs:
            # Plain values follow the list's tensors, wherever those stand.
            typed = (getattr(value, "dtype", None) for value in values)
            dtype = next((dtype for dtype in typed if isinstance(dtype, dtypes.DType)), None)
            if dtype is not None:
                attrs[argument.type_attr] = dtype.base_dtype.as_datatype_enum
        tensors = [
            self.convert(argument, value, f"{argument.name}_{index}", attrs)
            for index, value in enumerate(values)
        ]
        if argument.type_list_attr:
            types = [tensor.dtype.base_dtype.as_datatype_enum for tensor in tensors]
            attrs.setdefault(argument.type_list_attr, types)
        elif argument.count_attr and attrs.setdefault(argument.count_attr, len(values)) != len(
            values
        ):
            raise ValueError(
                f"Input '{argument.keyword}' of '{self.op_type}' must have "
                f"{attrs[argument.count_attr]} tensors, not {len(values)}"
            )
        return tensors

    def check_types(self, attrs: Attrs) -> None:
        for name, allowed in self.allowed_types.items():
            value = attrs.get(name)
            for number in value if isinstance(value, list) else (value,):
                if number and number not in allowed:
                    names = ", ".join(dtypes.as_dtype(number).name for number in allowed)
                    raise _dtype_error(
                        f"'{self.op_type}' does not take {dtypes.as_dtype(number).name} for "
                        f"'{name}', only {names}"
                    )

    def group(self, tensors: list[Tensor], attrs: Attrs) -> Any:
        """The outputs by argument: a tensor or list for one, a namedtuple for several."""
        groups: list[Any] = []
        start = 0
        for output in self.signature.outputs:
            length_attr = output.count_attr or output.type_list_attr
            if length_attr is None:
                groups.append(tensors[start])
                start += 1
                continue
            default = self.signature.attrs[length_attr].default
            length = attrs.get(length_attr, default[1] if default else 0)
            end = start + (len(length) if output.type_list_attr else int(length))
            groups.append(tensors[start:end])
            start = end
        if EAGER is current_context() and not tensors and self.record is None:
            return None
        return self.record(*groups) if self.record else groups[0]


def op_keywords(op_type: str) -> list[str]:
    """The keywords of a supported op's function: its inputs, its attributes and `name`."""
    signature = signature_of(op_type)
    assert signature is not None
    inputs = [argument.keyword for argument in signature.inputs]
    return [*inputs, *_OpCall(op_type, signature).by_keyword, "name"]


@functools.cache
def op_function(op_type: str) -> Callable[..., Any] | None:
    """The function that `raw_ops` offers for an op, or None if it is unsupported."""
    signature = signature_of(op_type)
    if signature is None:
        return None
    call, state = _OpCall(op_type, signature), EAGER._state
    has_shortcut = call.takes_tensors and call.has_one_output and bool(signature.inputs)
    shortcut = _native.EagerCall(op_type, EagerTensor).run if has_shortcut else None

    def function(*, name: str | None = None, **arguments: Any) -> Any:
        contexts = stacks.contexts
        if (
            (contexts[-1] is EAGER if contexts else _modes.eager)
            and shortcut
            and not (state.recordings or state.devices or _modes.log_device_placement)
            and (value := shortcut(arguments, _modes.intra_op_parallelism_threads))
        ):
            return EagerTensor(value)
        return call.by_keywords(name, arguments)

    function.__name__ = function.__qualname__ = op_type
    function.__module__ = "tinytf.raw_ops"
    function.__doc__ = f"The {op_type} op. Keywords: {', '.join(op_keywords(op_type))}."
    return function
