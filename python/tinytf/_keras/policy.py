"""The dtypes that a layer keeps its weights in and computes in."""

from __future__ import annotations

from collections.abc import Mapping

from tinytf import dtypes

_floatx = "float32"
_global: Policy | None = None


class Policy:
    """A dtype, or `mixed_float16` or `mixed_bfloat16`.

    A mixed layer computes in float32, and rounds its results to the narrower dtype.
    """

    name: str

    def __init__(self, name: str | None = None) -> None:
        self.name = name = name or global_policy().name
        if name.endswith(("_from_float32", "_from_mixed_float16", "_from_mixed_bfloat16")):
            raise ValueError(f"The quantized dtype {name} is not supported: save float weights")
        self.compute_dtype = dtypes.as_dtype(name.removeprefix("mixed_")).name
        self.variable_dtype = "float32" if name.startswith("mixed_") else self.compute_dtype

    def get_config(self) -> dict[str, str]:
        """The name."""
        return {"name": self.name}

    def __repr__(self) -> str:
        return f'<DTypePolicy "{self.name}">'


def as_policy(dtype: object) -> Policy:
    """The policy for a dtype, a name or a config; for None, the global one."""
    if dtype is None or isinstance(dtype, Policy):
        return dtype or global_policy()
    if isinstance(dtype, Mapping):
        config = dtype["config"]
        if "mode" in config:
            return Policy(f"{config['mode']}_from_float32")
        return Policy(config["name"])
    return Policy(dtype if isinstance(dtype, str) else dtypes.as_dtype(dtype).name)


def global_policy() -> Policy:
    """The policy of layers that are given no dtype."""
    return _global or Policy(floatx())


def set_global_policy(policy: Policy | str | None) -> None:
    """Set the policy of layers that are given no dtype."""
    global _global
    _global = None if policy is None else as_policy(policy)


def floatx() -> str:
    """The default dtype of floats."""
    return _floatx


def set_floatx(value: str) -> None:
    """Set the default dtype of floats."""
    global _floatx
    if value not in ("bfloat16", "float16", "float32", "float64"):
        raise ValueError(f"floatx must be bfloat16, float16, float32 or float64, not {value!r}")
    _floatx = value
