"""The arguments of every public function and class, beside those of an installed TensorFlow.

A call that TensorFlow accepts must mean the same here: the same keywords, in the same positions,
with the same defaults. tinytf may take further optional ones after them.
"""

import enum
import importlib
import importlib.util
import inspect
import os
import re
from inspect import Parameter
from types import ModuleType

import pytest

import tinytf

pytestmark = pytest.mark.skipif(
    importlib.util.find_spec("tensorflow") is None, reason="needs real TensorFlow"
)

# Keras is compared with Keras itself, raw ops by tests/test_op_table.py, and flags and lite are
# other packages'.
SKIPPED_NAMESPACES = {"compat", "flags", "keras", "lite", "raw_ops"}
# Classes that users receive and never construct: only their methods are compared.
NOT_CONSTRUCTED = {"DType", "Dataset", "Operation", "RaggedTensor", "Tensor", "VariableScope"}
NOT_CONSTRUCTED |= {"Distribution", "Iterator", "SummaryWriter", "TypeSpec"}
# Arguments for parts that are left out, such as DTensor. Passing one is a TypeError.
is_refused = re.compile(
    r"experimental_\w+|layout|use_pybind11_proto|use_own_namescope\w+"
).fullmatch
NOT_OURS = ("tinytf._left_out", "tinytf.protos", "unittest.case")
POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def public_attributes(holder):
    for name in dir(holder):
        if not name.startswith("_") and name not in SKIPPED_NAMESPACES:
            yield name, getattr(holder, name, None)


def pairs(ours, theirs, path=""):
    """The path, our callable and TensorFlow's, for each name that both have."""
    for name, own in public_attributes(ours):
        real = getattr(theirs, name, None)
        if real is None or getattr(own, "__module__", "") in NOT_OURS:
            continue
        if isinstance(own, ModuleType):
            if not inspect.isclass(ours) and re.match(r"tinytf\.(?!keras)", own.__name__):
                yield from pairs(own, real, f"{path}{name}.")
        elif inspect.isclass(own):
            if issubclass(own, enum.Enum) or inspect.isclass(ours):
                continue
            if name not in NOT_CONSTRUCTED:
                yield path + name, own, real
            yield from pairs(own, real, f"{path}{name}.")
        elif inspect.isroutine(own) and callable(real):
            yield path + name, own, real


def parameters(function):
    """Without `self`; None for what has no signature."""
    try:
        is_class = inspect.isclass(function) and inspect.isfunction(function.__init__)
        signature = inspect.signature(function.__init__ if is_class else function)
    except ValueError:
        return None
    return [p for p in signature.parameters.values() if p.name not in ("self", "cls", "instance")]


def plain(default):
    """A default in a form that compares across the libraries; None if it has none such."""
    if isinstance(default, (tuple, list)):
        # Sizes that are all the same may be given as one.
        return plain(default[0]) if len(set(default)) == 1 else [*map(plain, default)]
    if type(default).__name__ == "DType":
        return default.name
    return default if isinstance(default, (bool, int, float, str)) else None


def differences(ours, theirs):
    by_name = {p.name: p for p in ours if p.kind not in VARIADIC}
    kinds = {p.kind for p in ours}
    order = [p.name for p in ours if p.kind in POSITIONAL]
    for index, real in enumerate(theirs):
        own = by_name.get(real.name)
        if real.kind in VARIADIC or real.name.startswith("_"):
            continue
        if own is None:
            is_caught = Parameter.VAR_KEYWORD in kinds
            if real.kind in POSITIONAL:
                is_caught &= Parameter.VAR_POSITIONAL in kinds and index >= len(order)
            if not is_caught and not is_refused(real.name):
                yield f"lacks {real.name} (argument {index})"
            continue
        if real.kind in POSITIONAL and order[index : index + 1] != [real.name]:
            yield f"{real.name} must be argument {index}"
        if real.default is not Parameter.empty and own.default is Parameter.empty:
            yield f"{real.name} must be optional"
        elif None not in (pair := (plain(own.default), plain(real.default))) and pair[0] != pair[1]:
            yield f"{real.name} must default to {real.default!r}, not {own.default!r}"
    if not any(p.kind in VARIADIC for p in theirs):
        known = {p.name for p in theirs}
        for own in by_name.values():
            if own.name not in known and own.default is Parameter.empty:
                yield f"needs {own.name}, which TensorFlow has not"


def source_of(function):
    function = inspect.unwrap(function.__init__ if inspect.isclass(function) else function)
    code = getattr(function, "__code__", None)
    return code.co_filename.rpartition("tinytf" + os.sep)[2] if code else "native"


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_arguments_are_tensorflows(version):
    # `layers` and `rnn_cell` exist only with tf-keras.
    os.environ.setdefault("TF_USE_LEGACY_KERAS", "1")
    real = importlib.import_module(f"tensorflow.compat.{version}")
    compared, wrong = 0, []
    for path, own, theirs in pairs(getattr(tinytf.compat, version), real):
        both = parameters(own), parameters(theirs)
        if None not in both:
            compared += 1
            if found := list(differences(*both)):
                wrong.append(f"{source_of(own)}: {version} {path}: {'; '.join(found)}")
    assert compared > 1000
    assert not wrong, "\n".join(sorted(wrong))
