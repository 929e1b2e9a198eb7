"""The standard optimizers. Each update is one fused op.

A hyperparameter is a number, a tensor, or a function that returns one.
"""

from __future__ import annotations

from typing import Any

from tinytf._core import raw_ops
from tinytf._core.composite import IndexedSlices
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import control_dependencies, current_context, executing_eagerly
from tinytf._ops import array_ops, math_ops
from tinytf._ops.control_flow import group
from tinytf._state.variables import ResourceVariable, Variable
from tinytf.train._optimizer import Optimizer
from tinytf.train._slots import zeros_like


class _FusedOptimizer(Optimizer):
    """An optimizer that is a description of its op."""

    # The op's name after `Apply`.
    _rule: str

    def __init__(
        self,
        use_locking: bool,
        name: str,
        slots: dict[str, tuple[str, float]],
        hyperparameters: dict[str, Any],
        **attrs: Any,
    ) -> None:
        """`slots` maps the op's keywords to each slot's name and first value."""
        super().__init__(use_locking, name)
        self._slot_specs = slots
        self._hyperparameters = hyperparameters
        self._attrs = attrs
        # For slots whose variables are not named after the optimizer.
        self._slot_variable_names: dict[str, str | None] = {}

    def _create_slots(self, var_list: list[Variable]) -> None:
        for variable in var_list:
            for slot_name, start in self._slot_specs.values():
                self._filled_slot(variable, slot_name, start)

    def _filled_slot(self, variable: Variable, slot_name: str, start: float) -> None:
        def initial_value() -> Any:
            return zeros_like(variable) + start if start else zeros_like(variable)

        name = self._slot_variable_names.get(slot_name) or self._name
        self._get_or_make_slot(variable, initial_value, slot_name, name)

    def _prepare(self) -> None:
        self._tensors = {
            keyword: convert_to_tensor(self._call_if_callable(value), name=keyword)
            for keyword, value in self._hyperparameters.items()
        }

    def _scalars(self, variable: Variable) -> dict[str, Any]:
        dtype = variable.dtype.base_dtype
        return {keyword: math_ops.cast(value, dtype) for keyword, value in self._tensors.items()}

    def _state(self, variable: Variable) -> dict[str, Any]:
        slots = {
            keyword: self.get_slot(variable, spec[0]) for keyword, spec in self._slot_specs.items()
        }
        return {"var": variable, **slots}

    def _apply(self, prefix: str, variable: Variable, **gradient: Any) -> Any:
        kind = "Resource" if isinstance(variable, ResourceVariable) else ""
        handles = {keyword: state._handle for keyword, state in self._state(variable).items()}
        update = getattr(raw_ops, f"{kind}{prefix}{self._rule}")
        return update(
            **handles,
            **self._scalars(variable),
            **gradient,
            **self._attrs,
            use_locking=self._use_locking,
        )

    def _apply_dense(self, grad: Any, var: Variable) -> Any:
        return self._apply("Apply", var, grad=grad)

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Any:
        return self._apply("SparseApply", var, grad=grad.values, indices=grad.indices)


class GradientDescentOptimizer(_FusedOptimizer):
    """Subtracts `learning_rate` times the gradient."""

    _rule = "GradientDescent"

    def __init__(
        self, learning_rate: Any, use_locking: bool = False, name: str = "GradientDescent"
    ) -> None:
        super().__init__(use_locking, name, {}, {"alpha": learning_rate})
        self._learning_rate = learning_rate

    def _apply_dense(self, grad: Any, var: Variable) -> Any:
        return self._apply("Apply", var, delta=grad)

    def _apply_sparse_duplicate_indices(self, grad: IndexedSlices, var: Variable) -> Any:
        step = IndexedSlices(grad.values * self._scalars(var)["alpha"], grad.indices)
        return var.scatter_sub(step, self._use_locking)

    def _resource_apply_sparse_duplicate_indices(
        self, grad: Any, handle: Variable, indices: Any
    ) -> Any:
        return self._apply_sparse_duplicate_indices(IndexedSlices(grad, indices), handle)


class MomentumOptimizer(_FusedOptimizer):
    """Descends along a decaying sum of gradients."""

    _rule = "Momentum"

    def __init__(
        self,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        hyperparameters = {"lr": learning_rate, "momentum": momentum}
        super().__init__(
            use_locking,
            name,
            {"accum": ("momentum", 0)},
            hyperparameters,
            use_nesterov=use_nesterov,
        )
        self._learning_rate = learning_rate


class AdagradOptimizer(_FusedOptimizer):
    """Divides each gradient by the root of the sum of its past squares."""

    _rule = "Adagrad"

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:
        if initial_accumulator_value <= 0:
            raise ValueError(
                f"initial_accumulator_value must be positive, not {initial_accumulator_value}"
            )
        slots = {"accum": ("accumulator", initial_accumulator_value)}
        super().__init__(use_locking, name, slots, {"lr": learning_rate})
        self._learning_rate = learning_rate


class AdadeltaOptimizer(_FusedOptimizer):
    """Scales each gradient by the ratio of its recent steps to its recent gradients."""

    _rule = "Adadelta"

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: Any = 0.95,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adadelta",
    ) -> None:
        slots = {"accum": ("accum", 0.0), "accum_update": ("accum_update", 0.0)}
        super().__init__(
            use_locking, name, slots, {"lr": learning_rate, "rho": rho, "epsilon": epsilon}
        )
        self._lr = learning_rate


class RMSPropOptimizer(_FusedOptimizer):
    """Divides each gradient by its recent root mean square; if `centered`, by its deviation."""

    def __init__(
        self,
        learning_rate: Any,
        decay: Any = 0.9,
        momentum: Any = 0.0,
        epsilon: Any = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        name: str = "RMSProp",
    ) -> None:
        self._rule = "CenteredRMSProp" if centered else "RMSProp"
        mean = {"mg": ("mg", 0.0)} if centered else {}
        slots = {"ms": ("rms", 1.0), **mean, "mom": ("momentum", 0.0)}
        hyperparameters = {
            "lr": learning_rate,
            "rho": decay,
            "momentum": momentum,
            "epsilon": epsilon,
        }
        super().__init__(use_locking, name, slots, hyperparameters)
        self._learning_rate = learning_rate


class FtrlOptimizer(_FusedOptimizer):
    """Follows the regularised leader. L2 shrinkage is not supported."""

    _rule = "Ftrl"

    def __init__(
        self,
        learning_rate: Any,
        learning_rate_power: float = -0.5,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: float = 0.0,
        l2_regularization_strength: float = 0.0,
        use_locking: bool = False,
        name: str = "Ftrl",
        accum_name: str | None = None,
        linear_name: str | None = None,
        l2_shrinkage_regularization_strength: float = 0.0,
        beta: float | None = None,
    ) -> None:
        if l2_shrinkage_regularization_strength:
            raise NotImplementedError("tinytf has no L2 shrinkage: use l2_regularization_strength")
        l1, l2 = l1_regularization_strength, l2_regularization_strength
        if min(initial_accumulator_value, l1, l2, -learning_rate_power) < 0:
            raise ValueError(
                "learning_rate_power must be at most 0, "
                "and the accumulator and strengths at least 0"
            )
        slots = {"accum": ("accum", initial_accumulator_value), "linear": ("linear", 0.0)}
        hyperparameters = {"lr": learning_rate, "l1": l1, "l2": l2, "lr_power": learning_rate_power}
        super().__init__(use_locking, name, slots, hyperparameters)
        self._learning_rate, self._beta = learning_rate, beta
        self._slot_variable_names = {"accum": accum_name, "linear": linear_name}

    def _prepare(self) -> None:
        super()._prepare()
        if self._beta is not None:
            # The op has no beta, but this term has the same effect.
            self._tensors["l2"] += self._beta / (2 * math_ops.maximum(self._tensors["lr"], 1e-36))


class AdamOptimizer(_FusedOptimizer):
    """Descends along the recent mean of each gradient, divided by its recent root mean square."""

    _rule = "Adam"

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        hyperparameters = {"lr": learning_rate, "beta1": beta1, "beta2": beta2, "epsilon": epsilon}
        super().__init__(use_locking, name, {"m": ("m", 0), "v": ("v", 0)}, hyperparameters)
        self._lr, self._beta1, self._beta2, self._epsilon = hyperparameters.values()

    def _get_beta_accumulators(self) -> tuple[Any, Any]:
        graph = None if executing_eagerly() else current_context()
        return self._get_non_slot_variable("beta1_power", graph), self._get_non_slot_variable(
            "beta2_power", graph
        )

    def _create_slots(self, var_list: list[Variable]) -> None:
        first = min(var_list, key=lambda variable: variable.name)
        for name, beta in (("beta1_power", self._beta1), ("beta2_power", self._beta2)):
            self._create_non_slot_variable(self._call_if_callable(beta), name, first)
        super()._create_slots(var_list)

    def _prepare(self) -> None:
        super()._prepare()
        self._tensors["beta1_power"], self._tensors["beta2_power"] = self._get_beta_accumulators()
        # Published variants of Adam subclass this one, and read these.
        self._lr_t, self._beta1_t, self._beta2_t, self._epsilon_t = (
            self._tensors[keyword] for keyword in self._hyperparameters
        )

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Any:
        # Every row's averages decay and every row moves, just as with a dense gradient.
        rows = array_ops.shape(var)[0]
        return self._apply_dense(
            raw_ops.UnsortedSegmentSum(
                data=grad.values, segment_ids=grad.indices, num_segments=rows
            ),
            var,
        )

    def _finish(self, update_ops: list[Any], name_scope: str) -> Any:
        betas = self._tensors["beta1"], self._tensors["beta2"]
        with control_dependencies(update_ops):
            decays = [
                power.assign(power * beta, self._use_locking, read_value=False)
                for power, beta in zip(self._get_beta_accumulators(), betas, strict=True)
            ]
        return group(*update_ops, *decays, name=name_scope)
