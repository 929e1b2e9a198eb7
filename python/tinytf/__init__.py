"""TensorFlow's graph runtime in a wheel of a few megabytes: `import tinytf as tf`."""

import importlib as _importlib
import importlib.util as _importlib_util
import typing as _typing

if _typing.TYPE_CHECKING:
    from tinytf._exports.control_flow import *
    from tinytf._exports.core import *
    from tinytf._exports.files import *
    from tinytf._exports.models import *
    from tinytf._exports.ops import *
    from tinytf._exports.training import *
    from tinytf._exports.values import *
    from tinytf._exports.variables import *

# Cheapest and most used first: a look-up imports areas until one has the name.
_AREAS = ("values", "core", "ops", "variables", "control_flow", "training", "files", "models")
# Running a stored model must not import the areas that build graphs.
_MODEL_NAMES = ("Model", "load")
_MESSAGES = (
    *("AttrValue", "ConfigProto", "Event", "GPUOptions", "GraphDef", "GraphOptions"),
    *("HistogramProto", "MetaGraphDef", "NameAttrList", "NodeDef", "OptimizerOptions"),
    *("RunMetadata", "RunOptions", "Summary", "SummaryMetadata", "TensorInfo"),
)


def _area(name: str) -> _typing.Any:
    return _importlib.import_module(f"tinytf._exports.{name}")


def __getattr__(name: str) -> _typing.Any:
    if name.isidentifier() and _importlib_util.find_spec(f"tinytf.{name}") is not None:
        return _importlib.import_module(f"tinytf.{name}")
    if name in _MESSAGES:
        return getattr(_importlib.import_module("tinytf.protos"), name)
    for area in map(_area, ["models"] if name in _MODEL_NAMES else _AREAS):
        if name in area.__all__:
            globals()[name] = value = getattr(area, name)
            return value
    raise _importlib.import_module("tinytf._left_out").missing_attribute(__name__, name)


def __dir__() -> list[str]:
    import pkgutil

    modules = [module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_"]
    return sorted(
        {*modules, *_MESSAGES, *(name for area in _AREAS for name in _area(area).__all__)}
    )
