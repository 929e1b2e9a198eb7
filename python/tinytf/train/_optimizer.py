"""The base class of optimizers."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

from tinytf import nest
from tinytf._core import raw_ops
from tinytf._core.composite import IndexedSlices
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.scopes import (
    control_dependencies,
    current_context,
    executing_eagerly,
    get_collection,
    get_collection_ref,
    init_scope,
    name_scope,
)
from tinytf._gradients import symbolic
from tinytf._gradients.tape import GradientTape
from tinytf._interrupts import uninterrupted
from tinytf._ops import array_ops
from tinytf._ops.control_flow import group
from tinytf._state.variables import ResourceVariable, Variable
from tinytf.train._slots import beside, create_slot, zeros_like


def _sum_duplicates(values: Any, indices: Any) -> tuple[Any, Any]:
    """One row for each distinct index."""
    distinct, positions = raw_ops.Unique(x=indices)
    count = raw_ops.Size(input=distinct)
    return raw_ops.UnsortedSegmentSum(
        data=values, segment_ids=positions, num_segments=count
    ), distinct


class Optimizer:
    """Turns gradients into updates of variables.

    A subclass implements `_apply_dense` and `_apply_sparse`, or their `_resource_` forms, and may
    add `_create_slots`, `_prepare` and `_finish`. Updates hold their variable's lock whatever
    `use_locking` says.
    """

    GATE_NONE = 0
    GATE_OP = 1
    GATE_GRAPH = 2

    def __init__(self, use_locking: bool, name: str) -> None:
        if not name:
            raise ValueError("An optimizer needs a name")
        self._use_locking = use_locking
        self._name = name
        self._slots: dict[str, dict[Any, Variable]] = {}
        self._non_slot_dict: dict[tuple[str, Any], Variable] = {}

    def get_name(self) -> str:
        """The name that the optimizer's operations and slots get."""
        return self._name

    def minimize(
        self,
        loss: Any,
        global_step: Any = None,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Any = None,
    ) -> Any:
        """`compute_gradients` followed by `apply_gradients`."""
        pairs = self.compute_gradients(
            loss,
            var_list=var_list,
            gate_gradients=gate_gradients,
            aggregation_method=aggregation_method,
            colocate_gradients_with_ops=colocate_gradients_with_ops,
            grad_loss=grad_loss,
        )
        return self.apply_gradients(pairs, global_step=global_step, name=name)

    def compute_gradients(
        self,
        loss: Any,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        grad_loss: Any = None,
    ) -> list[tuple[Any, Any]]:
        """(gradient, variable) pairs, by default for the trainable variables.

        `loss` is a tensor or a function that computes it. Every gradient is computed before any
        update runs, so `gate_gradients` changes nothing.
        """
        if gate_gradients not in (self.GATE_NONE, self.GATE_OP, self.GATE_GRAPH):
            raise ValueError(
                f"gate_gradients must be GATE_NONE, GATE_OP or GATE_GRAPH, not {gate_gradients}"
            )
        if isinstance(var_list, (set, Iterator)):
            raise TypeError(f"var_list must be a list, not a {type(var_list).__name__}")
        variables = None if var_list is None else nest.flatten(var_list)
        if callable(loss):
            with GradientTape() as tape:
                tape.watch(variables or [])
                value = loss()
            variables = list(tape.watched_variables()) if variables is None else variables
            return list(zip(tape.gradient(value, variables, grad_loss), variables, strict=True))
        if executing_eagerly():
            raise RuntimeError(
                "With eager execution, `loss` must be a function that computes the loss"
            )
        if not array_ops.is_tensor(loss):
            raise TypeError(f"loss must be one tensor, or a function that gives it, not {loss!r}")
        if not loss.dtype.base_dtype.is_floating:
            raise ValueError(
                f"The loss must be floating point, but '{loss.name}' is {loss.dtype.name}"
            )
        if variables is None:
            variables = get_collection(GraphKeys.TRAINABLE_VARIABLES)
        if not variables:
            raise ValueError("No variables to optimize.")
        gradients = symbolic.gradients(
            loss,
            variables,
            grad_ys=grad_loss,
            aggregation_method=aggregation_method,
            colocate_gradients_with_ops=colocate_gradients_with_ops,
        )
        return list(zip(gradients, variables, strict=True))

    def apply_gradients(
        self,
        grads_and_vars: Iterable[tuple[Any, Any]],
        global_step: Any = None,
        name: str | None = None,
        skip_gradients_aggregation: bool = False,
    ) -> Any:
        """An operation that applies the gradients that are not None, then counts `global_step`.

        One process has no replicas, so there is no aggregation to skip.
        """
        given = list(grads_and_vars)
        if not given:
            raise ValueError("No variables provided.")
        pairs = [(gradient, variable) for gradient, variable in given if gradient is not None]
        if not pairs:
            names = [variable.name for _, variable in given]
            raise ValueError(
                f"No gradients provided for any variable: the loss does not depend on {names}"
            )
        for _, variable in pairs:
            if not isinstance(variable, Variable):
                raise NotImplementedError(f"Only variables can be updated, not {variable!r}")
        with init_scope():
            self._create_slots([variable for _, variable in pairs])
        whole = uninterrupted() if executing_eagerly() else contextlib.nullcontext()
        with name_scope(name, self._name) as scope, whole:
            self._prepare()
            updates = [self._update(gradient, variable) for gradient, variable in pairs]
            if global_step is None:
                train_op = self._finish(updates, scope)
            else:
                with control_dependencies([self._finish(updates, "update")]):
                    train_op = global_step.assign_add(1, name=scope, read_value=False)
        if not executing_eagerly():
            train_op = getattr(train_op, "op", train_op)
            if train_op not in get_collection_ref(GraphKeys.TRAIN_OP):
                get_collection_ref(GraphKeys.TRAIN_OP).append(train_op)
        return train_op

    def _update(self, gradient: Any, variable: Variable) -> Any:
        is_resource = isinstance(variable, ResourceVariable)
        with name_scope(f"update_{variable._shared_name}"), beside(variable):
            if isinstance(gradient, IndexedSlices):
                if variable.constraint is not None:
                    raise RuntimeError(
                        f"{variable.name} has a constraint, so its gradient must be dense"
                    )
                if is_resource:
                    return self._resource_apply_sparse_duplicate_indices(
                        gradient.values, variable, gradient.indices
                    )
                return self._apply_sparse_duplicate_indices(gradient, variable)
            apply = self._resource_apply_dense if is_resource else self._apply_dense
            update = apply(convert_to_tensor(gradient), variable)
            if variable.constraint is None:
                return update
            with control_dependencies([update]):
                return variable.assign(variable.constraint(variable))

    def get_slot(self, var: Variable, name: str) -> Variable | None:
        """The variable in which the optimizer keeps `name` for `var`, if it does."""
        return self._slots.get(name, {}).get(var._handle)

    def get_slot_names(self) -> list[str]:
        """The names that `get_slot` takes."""
        return sorted(self._slots)

    def variables(self) -> list[Variable]:
        """The optimizer's own variables in the default graph, by name."""
        slots = [slot for by_variable in self._slots.values() for slot in by_variable.values()]
        own = [*slots, *self._non_slot_dict.values()]
        if not executing_eagerly():
            own = [variable for variable in own if variable.graph is current_context()]
        return sorted(own, key=lambda variable: variable.name)

    def _create_slots(self, var_list: list[Variable]) -> None:
        """Make the slots of these variables."""

    def _prepare(self) -> None:
        """Make the tensors that all updates share."""

    def _apply_dense(self, grad: Any, var: Variable) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no _apply_dense")

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no _apply_sparse")

    def _resource_apply_dense(self, grad: Any, handle: Variable) -> Any:
        return self._apply_dense(grad, handle)

    def _resource_apply_sparse(self, grad: Any, handle: Variable, indices: Any) -> Any:
        return self._apply_sparse(IndexedSlices(grad, indices), handle)

    def _apply_sparse_duplicate_indices(self, grad: IndexedSlices, var: Variable) -> Any:
        values, indices = _sum_duplicates(grad.values, grad.indices)
        return self._apply_sparse(IndexedSlices(values, indices, grad.dense_shape), var)

    def _resource_apply_sparse_duplicate_indices(
        self, grad: Any, handle: Variable, indices: Any
    ) -> Any:
        values, indices = _sum_duplicates(grad, indices)
        return self._resource_apply_sparse(values, handle, indices)

    def _finish(self, update_ops: list[Any], name_scope: str) -> Any:
        return group(*update_ops, name=name_scope)

    def _call_if_callable(self, param: Any) -> Any:
        return param() if callable(param) else param

    def _get_or_make_slot(self, var: Variable, val: Any, slot_name: str, op_name: str) -> Variable:
        slots = self._slots.setdefault(slot_name, {})
        if var._handle not in slots:
            slots[var._handle] = create_slot(var, val, op_name)
        return slots[var._handle]

    def _get_or_make_slot_with_initializer(
        self, var: Variable, initializer: Any, shape: Any, dtype: Any, slot_name: str, op_name: str
    ) -> Variable:
        return self._get_or_make_slot(
            var, lambda: initializer(shape, dtype=dtype), slot_name, op_name
        )

    def _zeros_slot(self, var: Variable, slot_name: str, op_name: str) -> Variable:
        return self._get_or_make_slot(var, lambda: zeros_like(var), slot_name, op_name)

    def _create_non_slot_variable(
        self, initial_value: Any, name: str, colocate_with: Variable
    ) -> Variable:
        key = name, None if executing_eagerly() else colocate_with.graph
        if key not in self._non_slot_dict:
            use_resource = isinstance(colocate_with, ResourceVariable)
            with beside(colocate_with):
                self._non_slot_dict[key] = Variable(
                    initial_value, name=name, trainable=False, use_resource=use_resource
                )
        return self._non_slot_dict[key]

    def _get_non_slot_variable(self, name: str, graph: Any = None) -> Variable | None:
        return self._non_slot_dict.get((name, graph))
