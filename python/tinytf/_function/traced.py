"""`tf.function`."""

from __future__ import annotations

import functools
import inspect
import itertools
import sys
import types
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

from tinytf import _modes, _native, nest
from tinytf._core import raw_ops
from tinytf._core.composite import Composite
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.eager_context import EAGER
from tinytf._core.eager_tensor import EagerTensor
from tinytf._core.operation import Operation
from tinytf._core.scopes import context_of, current_context, refuse_in_function
from tinytf._core.tensor import OperatorNotAllowedInGraphError, Tensor
from tinytf._core.tracing import FunctionGraph, Workspace, home_context
from tinytf._flow.tensor_array import TensorArray
from tinytf._function import structures
from tinytf._function.concrete import (
    Arguments,
    ConcreteFunction,
    bound_arguments,
    structured_tensors,
)
from tinytf._ragged.tensor import as_operand
from tinytf._values.operand import Operand
from tinytf._values.specs import TensorSpec, TypeSpec

# The most traces that one function keeps.
MOST_TRACES = 256
_NEST = _native.Nest()
_BY_POSITION = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


class _Untraceable(NamedTuple):
    """Stands for a trace that needed the value of a tensor."""

    reason: str


class _ByIdentity:
    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ByIdentity) and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)


def _key_of(specs: Any) -> object:
    """Equal for two structures that can share a trace."""
    if nest.is_nested(specs):
        labels = tuple(sorted(specs)) if isinstance(specs, Mapping) else ()
        return type(specs), labels, *map(_key_of, _NEST.children(specs))
    try:
        hash(specs)
    except TypeError:
        return _ByIdentity(specs)
    return _ByIdentity(specs) if isinstance(specs, Operand) else (type(specs), specs)


def _as_argument(value: Any) -> Any:
    is_array = structures.is_tensor_like(value) and not isinstance(value, (Tensor, Composite))
    return as_operand(value) if is_array else value


def _as_result(value: Any) -> Any:
    if isinstance(value, TensorArray) or hasattr(value, "element_spec"):
        refuse_in_function(f"return a {type(value).__name__}")
        return value
    if value is None or isinstance(value, Operation):
        return None
    return value if isinstance(value, Composite) else convert_to_tensor(value)


def _as_output(leaf: Tensor | None) -> Tensor | None:
    return None if leaf is None else raw_ops.Identity(input=leaf)


def trace(
    call: Callable[..., Any],
    specs: Arguments,
    names: Sequence[str],
    graph: Any,
    given: Sequence[Tensor] = (),
) -> tuple[list[Tensor], Any]:
    """The parameters and results of `call` in `graph`. `names` are those of the first arguments."""
    with graph.as_default():
        labels = [
            *names[: len(specs[0])],
            *(f"args_{n}" for n in range(len(specs[0]) - len(names))),
        ]
        named = [*zip(labels, specs[0], strict=True), *sorted(specs[1].items())]
        parameters = [it for label, spec in named for it in structures.placeholders(spec, label)]
        if given:
            graph._arguments = dict(zip(parameters, given, strict=True))
        args, kwargs = structures.assemble(specs, parameters)
        results = nest.map_structure(_as_result, call(*args, **kwargs))
        return parameters, nest.map_structure(_as_output, results, expand_composites=True)


class Function:
    """A Python function that is traced once for each kind of arguments, and then runs natively."""

    def __init__(
        self,
        python_function: Callable[..., Any],
        input_signature: Sequence[Any] | None = None,
    ) -> None:
        if input_signature is not None:
            is_list = isinstance(input_signature, (list, tuple))
            if not (
                is_list and all(isinstance(it, TypeSpec) for it in nest.flatten(input_signature))
            ):
                raise TypeError(f"input_signature must list TensorSpecs, not {input_signature!r}")
            input_signature = tuple(input_signature)
        functools.update_wrapper(self, python_function, updated=())
        self.python_function, self.input_signature = python_function, input_signature
        self._name = getattr(python_function, "__name__", type(python_function).__name__)
        self._traces: dict[Hashable, ConcreteFunction | _Untraceable] = {}
        # The same traces, for calls that give only eager tensors, by their dtypes and shapes.
        self._shortcuts: dict[Hashable, ConcreteFunction] = {}
        self._trace_count = 0
        self._workspace: Workspace | None = None
        self._op_seeds = EAGER._op_seeds

    @functools.cached_property
    def _signature(self) -> inspect.Signature:
        try:
            return inspect.signature(self.python_function, follow_wrapped=False)
        except ValueError:
            return inspect.signature(lambda *args, **kwargs: None)

    def __get__(self, instance: object, owner: type | None = None) -> Function:
        """Each object has its own traces of a method."""
        if instance is None:
            return self
        if getattr(vars(instance).get("_traced_methods"), "owner", None) is not instance:
            vars(instance)["_traced_methods"] = _Methods(instance)
        methods = vars(instance)["_traced_methods"].bound
        if self not in methods:
            method = types.MethodType(self.python_function, instance)
            methods[self] = Function(method, self.input_signature)
        return methods[self]

    def __reduce__(self) -> str | tuple[Any, ...]:
        if getattr(sys.modules.get(self.__module__), self._name, None) is self:
            return self._name
        return function, (self.python_function, self.input_signature)

    def _specs_for(self, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Arguments, Any]:
        """What the arguments are traced as, and the arguments."""
        values = bound_arguments(self._signature, args, kwargs)
        if self.input_signature is None:
            values = nest.map_structure(_as_argument, values)
            return nest.map_structure(structures.described, values), values
        count = len(self.input_signature)
        rest = nest.map_structure(structures.described, (values[0][count:], values[1]))
        return ((*self.input_signature, *rest[0]), rest[1]), values

    def _trace_once(self, specs: Arguments, tensors: Sequence[Tensor]) -> ConcreteFunction:
        self._workspace = self._workspace or Workspace()
        graph = FunctionGraph(self._workspace, first_op_seed=0)
        names = [it.name for it in self._signature.parameters.values() if it.kind in _BY_POSITION]
        self._trace_count += 1
        parameters, results = trace(self.python_function, specs, names, graph, tensors)
        graph._arguments = {}
        named = tuple(
            TensorSpec.from_spec(spec, spec.name or name) if type(spec) is TensorSpec else spec
            for spec, name in itertools.zip_longest(specs[0], names[: len(specs[0])])
        )
        effects = graph._order.effects()
        concrete = ConcreteFunction(
            self._name, graph, parameters, results, effects, (named, specs[1])
        )
        concrete._python_signature = self._signature
        return concrete

    def _trace(self, specs: Arguments, tensors: Sequence[Tensor]) -> Any:
        key = _key_of(specs), home_context()
        if key not in self._traces:
            try:
                found: Any = self._trace_once(specs, tensors)
                if found.graph._has_made_variables:
                    found = self._trace_once(specs, tensors)
                if found.graph._has_made_variables:
                    raise ValueError(
                        f"The tf.function {self._name} makes new variables in each call: make "
                        "them outside it, or only if they do not exist yet"
                    )
            except OperatorNotAllowedInGraphError as error:
                found = _Untraceable(str(error))
            if len(self._traces) >= MOST_TRACES:
                self._traces, self._shortcuts = dict([*self._traces.items()][1:]), {}
            self._traces[key] = found
        return self._traces[key]

    def _restart_random_ops(self) -> None:
        """What setting the global seed does."""
        self._op_seeds = EAGER._op_seeds
        for concrete in self._traces.values():
            if isinstance(concrete, ConcreteFunction):
                vars(concrete).pop("_native", None)
        if self._workspace:
            self._workspace.native = self._workspace._new_native()

    def _call_python(self, specs: Arguments, tensors: Sequence[Tensor]) -> Any:
        args, kwargs = structures.assemble(specs, tensors)
        return nest.map_structure(_as_result, self.python_function(*args, **kwargs))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if _modes.run_functions_eagerly and current_context() is EAGER:
            return self.python_function(*args, **kwargs)
        if self._op_seeds is not EAGER._op_seeds:
            self._restart_random_ops()
        shortcut = None
        is_plain = not kwargs and all(type(it) is EagerTensor for it in args)
        if is_plain and current_context() is EAGER and not EAGER._state.recordings:
            shortcut = *[(it.dtype, *it._value.shape) for it in args], None
            if concrete := self._shortcuts.get(shortcut):
                return concrete._call_flat(args)
        specs, values = self._specs_for(args, kwargs)
        try:
            tensors = structures.tensors_for(specs, values)
        except TypeError as error:
            raise TypeError(f"The arguments of {self._name} break its signature: {error}") from None
        context = context_of(tensors)
        if context is not current_context():
            return self._call_python(specs, tensors)
        found = self._trace(specs, tensors)
        if isinstance(found, _Untraceable):
            if context is not EAGER:
                raise OperatorNotAllowedInGraphError(found.reason)
            return self._call_python(specs, tensors)
        # A custom gradient is Python that refers to the tensors of its own call.
        if (context is not EAGER or EAGER._state.recordings) and _has_custom_gradient(found):
            return self._call_python(specs, tensors)
        if shortcut and [*map(id, tensors)] == [*map(id, args)]:
            self._shortcuts = {} if len(self._shortcuts) >= MOST_TRACES else self._shortcuts
            self._shortcuts[shortcut] = found
        return found._call_flat(tensors)

    def get_concrete_function(self, /, *args: Any, **kwargs: Any) -> Any:
        """The trace for these tensors, specs and Python values; by default, `input_signature`."""
        if not args and not kwargs:
            args = self.input_signature or ()
        specs, _ = self._specs_for(args, kwargs)
        found = self._trace(specs, ())
        return _EagerBody(self, specs, found.reason) if isinstance(found, _Untraceable) else found

    def experimental_get_tracing_count(self) -> int:
        """How often the Python function was traced."""
        return self._trace_count

    def pretty_printed_concrete_signatures(self, verbose: bool = True) -> str:
        """A line for each trace."""
        traces = (it for it in self._traces.values() if isinstance(it, ConcreteFunction))
        return "\n".join(concrete.pretty_printed_signature() for concrete in traces)


class _Methods:
    """An object's traced methods, which its copies, pickles and checkpoints leave out."""

    def __init__(self, owner: object) -> None:
        self.owner = owner
        self.bound: dict[Function, Function] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, ()


class _EagerBody:
    """What stands for the concrete function of code that cannot be traced."""

    def __init__(self, function: Function, specs: Arguments, reason: str) -> None:
        self._function, self._reason = function, reason
        self.structured_input_signature = specs

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        specs, signature = self.structured_input_signature, self._function._signature
        tensors = structured_tensors(signature, specs, args, kwargs)
        return self._function._call_python(specs, tensors)

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(
            f"{self._function._name} runs eagerly, so it has no graph and no {name}. {self._reason}"
        )


def _has_custom_gradient(concrete: ConcreteFunction) -> bool:
    return any(callable(op._gradient_type) for op in concrete._piece[0].operations)


def function(
    func: Callable[..., Any] | None = None,
    input_signature: Sequence[Any] | None = None,
    autograph: bool = True,
    jit_compile: bool | None = None,
    reduce_retracing: bool = False,
    experimental_implements: object = None,
    experimental_autograph_options: object = None,
    experimental_attributes: object = None,
    experimental_relax_shapes: bool | None = None,
    experimental_compile: bool | None = None,
    experimental_follow_type_hints: bool | None = None,
) -> Any:
    """A decorator that traces a function into a planned graph, once for each kind of arguments.

    One that branches on a tensor's value runs eagerly instead. The options after
    `input_signature` steer TensorFlow's compilers, and change no result.
    """
    if func is None:
        return functools.partial(Function, input_signature=input_signature)
    if not callable(func):
        raise TypeError(f"tf.function takes a function, not {func!r}")
    return Function(func, input_signature)


def run_functions_eagerly(run_eagerly: bool) -> None:
    """Whether `tf.function` calls its Python function each time, for debugging."""
    _modes.run_functions_eagerly = bool(run_eagerly)


def functions_run_eagerly() -> bool:
    """What `run_functions_eagerly` was last given."""
    return _modes.run_functions_eagerly
