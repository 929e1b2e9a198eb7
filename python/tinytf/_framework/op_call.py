"""Calling an op by keyword: converts the inputs, infers type attributes, groups the outputs."""

from __future__ import annotations

import collections
from collections.abc import Callable
from typing import Any

from tinytf import dtypes, errors
from tinytf._framework.conversion import convert_to_tensor
from tinytf._framework.operand import Operand
from tinytf._framework.scopes import get_default_graph, name_scope
from tinytf._framework.signature import Argument, Signature, signature_of
from tinytf._framework.tensor import Tensor


class _EagerDTypeError(errors.InvalidArgumentError, TypeError):
    """Eagerly, TensorFlow raises either class, depending on the wrapper."""


def _dtype_error(message: str) -> Exception:
    is_eager = get_default_graph()._is_eager
    return _EagerDTypeError(None, None, message) if is_eager else TypeError(message)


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
        names = [output.keyword for output in signature.outputs]
        self.record: Any = None
        if len(names) > 1:
            self.record = collections.namedtuple(op_type.lstrip("_"), names, rename=True)  # type: ignore[misc]

    def __call__(self, name: str | None, arguments: dict[str, Any]) -> Any:
        try:
            values = [arguments.pop(argument.keyword) for argument in self.signature.inputs]
        except KeyError as missing:
            raise TypeError(f"{self.op_type}() needs the argument {missing}") from None
        attrs = self.given_attrs(arguments)
        with name_scope(name or self.op_type.lstrip("_"), None, values) as scope:
            graph = get_default_graph()
            if graph._is_eager:
                self.infer_from_tensors(values, attrs)
            inputs: list[Tensor] = []
            for argument, value in zip(self.signature.inputs, values, strict=True):
                if argument.count_attr or argument.type_list_attr:
                    inputs += self.convert_list(argument, value, attrs)
                else:
                    inputs.append(self.convert(argument, value, argument.name, attrs))
            self.check_types(attrs)
            if self.takes_ref and (graph._state.devices or inputs[0].device):
                with graph.colocate_with(inputs[0]):
                    operation = graph._add_operation(self.op_type, inputs, attrs, scope[:-1])
            else:
                operation = graph._add_operation(self.op_type, inputs, attrs, scope[:-1])
        if not operation.outputs and self.record is None:
            return None if graph._is_eager else operation
        return self.group(operation.outputs, attrs)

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

    def infer_from_tensors(self, values: list[Any], attrs: dict[str, Any]) -> None:
        """Eagerly, a plain value follows a later tensor too, not only an earlier one."""
        for argument, value in zip(self.signature.inputs, values, strict=True):
            if argument.type_attr and isinstance(value, Operand):
                attrs.setdefault(argument.type_attr, value.dtype.as_datatype_enum)

    def convert(self, argument: Argument, value: Any, name: str, attrs: dict[str, Any]) -> Tensor:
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

    def convert_list(self, argument: Argument, values: Any, attrs: dict[str, Any]) -> list[Tensor]:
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

    def check_types(self, attrs: dict[str, Any]) -> None:
        for name, allowed in self.allowed_types.items():
            value = attrs.get(name)
            for number in value if isinstance(value, list) else (value,):
                if number and number not in allowed:
                    names = ", ".join(dtypes.as_dtype(number).name for number in allowed)
                    raise _dtype_error(
                        f"'{self.op_type}' does not take {dtypes.as_dtype(number).name} for "
                        f"'{name}', only {names}"
                    )

    def group(self, tensors: list[Tensor], attrs: dict[str, Any]) -> Any:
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
        return self.record(*groups) if self.record else groups[0]


def op_keywords(op_type: str) -> list[str]:
    """The keywords of a supported op's function: its inputs, its attributes and `name`."""
    signature = signature_of(op_type)
    assert signature is not None
    inputs = [argument.keyword for argument in signature.inputs]
    return [*inputs, *_OpCall(op_type, signature).by_keyword, "name"]


def op_function(op_type: str) -> Callable[..., Any] | None:
    """The function that `raw_ops` offers for an op, or None if it is unsupported."""
    signature = signature_of(op_type)
    if signature is None:
        return None
    call = _OpCall(op_type, signature)

    def function(*, name: str | None = None, **arguments: Any) -> Any:
        return call(name, arguments)

    function.__name__ = function.__qualname__ = op_type
    function.__module__ = "tinytf.raw_ops"
    function.__doc__ = f"The {op_type} op. Keywords: {', '.join(op_keywords(op_type))}."
    return function
