"""Running one of several branches."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tinytf import dtypes, nest
from tinytf._core import raw_ops
from tinytf._core.composite import IndexedSlices, SparseTensor
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.operation import Operation
from tinytf._core.scopes import control_dependencies, executing_eagerly, name_scope
from tinytf._core.tensor import Tensor
from tinytf._flow.contexts import BranchContext, wire
from tinytf._flow.values import as_carried, components, kind_of, rebuild
from tinytf._ops.control_flow import Assert, with_dependencies

Branch = Callable[[], Any]


def _unwrapped(result: Any) -> Any:
    return result[0] if isinstance(result, (list, tuple)) and len(result) == 1 else result


def _build_branch(function: Branch, context: BranchContext, strict: bool) -> tuple[Any, list[Any]]:
    """The function's result, and its leaves."""
    pivot, port = context.pivot.outputs[0], context.port

    def carried(leaf: Any) -> Any:
        return with_dependencies([leaf], pivot) if isinstance(leaf, Operation) else as_carried(leaf)

    with context.inside():
        result = function()
        if result is None:
            raise ValueError(f"{('false_fn', 'true_fn')[port]} must return a value")
        result = result if strict else _unwrapped(result)
        return result, [carried(leaf) for leaf in nest.flatten(result)]


def _tensors(leaves: list[Any], context: BranchContext) -> list[Tensor]:
    """The leaves' tensors, which are dead unless the branch is taken."""
    with context.inside():
        return [context.capture(tensor) for leaf in leaves for tensor in components(leaf)]


def _widen_indices(leaves: list[Any], others: list[Any], context: BranchContext) -> None:
    for position, (leaf, other) in enumerate(zip(leaves, others, strict=True)):
        are_slices = isinstance(leaf, IndexedSlices) and isinstance(other, IndexedSlices)
        if are_slices and leaf.indices.dtype.size < other.indices.dtype.size:
            with context.inside():
                indices = raw_ops.Cast(x=leaf.indices, DstT=other.indices.dtype)
            leaves[position] = IndexedSlices(leaf.values, indices, leaf.dense_shape)


def _keep_program_order(branches: Sequence[BranchContext]) -> None:
    """In a function, make what follows wait for the effects of the branch that is taken."""
    order, outer = branches[0].graph._order, branches[0].outer
    left = [order.leave(branch) for branch in branches] if order else []
    if order and (effect := max(effect for effect, _ in left)):
        ends = [
            wire(branch, "Identity", operations, input=branch.pivot.outputs[0])
            for branch, (_, operations) in zip(branches, left, strict=True)
        ]
        merged = wire(outer, "Merge", inputs=ends)[0]
        order.add(effect, outer, with_dependencies(order.before(effect, outer), merged).op)


def cond(
    pred: Any,
    true_fn: Branch | None = None,
    false_fn: Branch | None = None,
    strict: bool = False,
    name: str | None = None,
    fn1: Branch | None = None,
    fn2: Branch | None = None,
) -> Any:
    """The result of `true_fn` if the scalar `pred` is true, or else that of `false_fn`.

    Both are called now, and only the operations that the chosen one made are run. Unless
    `strict`, a list of one item stands for that item. `fn1` and `fn2` are older names.
    """
    if (true_fn and fn1) or (false_fn and fn2):
        raise TypeError("Give true_fn and false_fn, or fn1 and fn2, not both")
    true_fn, false_fn = true_fn or fn1, false_fn or fn2
    if not callable(true_fn) or not callable(false_fn):
        raise TypeError("true_fn and false_fn must be functions")
    if executing_eagerly():
        result = true_fn() if pred else false_fn()
        return result if strict else _unwrapped(result)
    if isinstance(pred, bool):
        raise TypeError("pred must be a tensor, not a Python bool: use `if`")
    with name_scope(name, "cond", [pred]):
        pred = convert_to_tensor(pred, dtype_hint=dtypes.bool)
        if pred.shape.rank and pred.shape.num_elements() == 1:
            pred = raw_ops.Squeeze(input=pred)
        if_false, if_true = raw_ops.Switch(data=pred, pred=pred)
        if_true = raw_ops.Identity(input=if_true, name="switch_t")
        if_false = raw_ops.Identity(input=if_false, name="switch_f")
        pred = raw_ops.Identity(input=pred, name="pred_id")
        branches = BranchContext(pred, 0, if_false), BranchContext(pred, 1, if_true)
        result, leaves = _build_branch(true_fn, branches[1], strict)
        other, other_leaves = _build_branch(false_fn, branches[0], strict)
        nest.assert_same_structure(result, other)
        _widen_indices(leaves, other_leaves, branches[1])
        _widen_indices(other_leaves, leaves, branches[0])
        true_tensors, false_tensors = (
            _tensors(leaves, branches[1]),
            _tensors(other_leaves, branches[0]),
        )
        _keep_program_order(branches)
        for first, second in zip(map(kind_of, leaves), map(kind_of, other_leaves), strict=True):
            if first != second:
                raise ValueError(f"true_fn gives a {first} where false_fn gives a {second}")

        def merge(inputs: list[Tensor]) -> Tensor:
            is_ref = all(tensor.dtype._is_ref_dtype for tensor in inputs)
            context = pred.op._control_flow_context
            return wire(context, "RefMerge" if is_ref else "Merge", inputs=inputs, name="Merge")[0]

        merged = iter([merge(list(pair)) for pair in zip(false_tensors, true_tensors, strict=True)])
        joined = [rebuild(leaf, merged) for leaf in leaves]
        for value, one, another in zip(joined, leaves, other_leaves, strict=True):
            if isinstance(value, SparseTensor):
                value.set_shape(one.shape.most_specific_compatible_shape(another.shape))
        return nest.pack_sequence_as(result, joined)


def cond_v2(
    pred: Any,
    true_fn: Branch | None = None,
    false_fn: Branch | None = None,
    name: str | None = None,
) -> Any:
    """The result of `true_fn` if the scalar `pred` is true, or else that of `false_fn`."""
    if not callable(true_fn) or not callable(false_fn):
        raise TypeError("true_fn and false_fn must be functions")
    pred = convert_to_tensor(pred)
    return cond(pred, lambda: [true_fn()], lambda: [false_fn()], True, name)[0]


def _pairs(items: Any, argument: str) -> list[tuple[Any, Branch]]:
    pairs = list(items.items() if isinstance(items, Mapping) else items)
    for pair in pairs:
        if not isinstance(pair, tuple) or len(pair) != 2 or not callable(pair[1]):
            raise TypeError(f"Each item of {argument} must pair a key with a function: {pair!r}")
    return pairs


def case(
    pred_fn_pairs: Any,
    default: Branch | None = None,
    exclusive: bool = False,
    strict: bool = False,
    name: str = "case",
) -> Any:
    """The result of the first function whose predicate is true, or else that of `default`.

    A run fails if none is true and there is no default, or if `exclusive` and several are.
    """
    if not isinstance(pred_fn_pairs, (list, tuple, Mapping)):
        raise TypeError("pred_fn_pairs must be a list, tuple or dict")
    pairs = _pairs(pred_fn_pairs, "pred_fn_pairs")
    for predicate, _ in pairs:
        if getattr(getattr(predicate, "dtype", None), "base_dtype", None) != dtypes.bool:
            raise TypeError(f"A predicate must be a boolean tensor, not {predicate!r}")
    if type(pred_fn_pairs) is dict and not executing_eagerly():
        pairs.sort(key=lambda pair: pair[0].name)
    predicates = [predicate for predicate, _ in pairs]
    with name_scope(name, "case", [predicates]):
        if default is None:
            if not pairs:
                raise ValueError("case needs a predicate or a default")
            default = functools.partial(_if_asserted, *pairs.pop())
        chosen = default
        for predicate, function in reversed(pairs):
            chosen = functools.partial(cond, predicate, function, chosen, strict)
        checks = []
        if exclusive and predicates:
            flags = raw_ops.Pack(values=predicates)
            count = raw_ops.Sum(input=raw_ops.Cast(x=flags, DstT=dtypes.int32), axis=0)
            checks = [Assert(count <= 1, ["More than one predicate is true:", flags], len(pairs))]
        with control_dependencies(checks):
            return chosen()


def _if_asserted(predicate: Tensor, function: Branch) -> Any:
    with control_dependencies([Assert(predicate, ["No predicate is true, and no default given"])]):
        # An outer tensor would not wait for the assertion.
        return nest.map_structure(
            lambda leaf: raw_ops.Identity(input=leaf) if isinstance(leaf, Tensor) else leaf,
            function(),
        )


def switch_case(
    branch_index: Any, branch_fns: Any, default: Branch | None = None, name: str = "switch_case"
) -> Any:
    """The result of function number `branch_index`; out of range, of `default` or the last."""
    if not isinstance(branch_index, Tensor) or not branch_index.dtype.is_integer:
        raise TypeError(f"branch_index must be an integer tensor, not {branch_index!r}")
    if not isinstance(branch_fns, (list, tuple, Mapping)):
        raise TypeError("branch_fns must be a list, tuple or dict")
    if not branch_fns:
        raise ValueError("branch_fns must not be empty")
    if not isinstance(branch_fns, Mapping) and all(map(callable, branch_fns)):
        branch_fns = list(enumerate(branch_fns))
    pairs = _pairs(branch_fns, "branch_fns")
    keys = [key for key, _ in pairs]
    if not all(isinstance(key, int) for key in keys):
        raise TypeError(f"The keys of branch_fns must be ints, not {keys}")
    if sorted(keys) != list(range(len(keys))):
        raise ValueError(f"The keys of branch_fns must count from 0 without gaps, unlike {keys}")
    functions = [function for _, function in sorted(pairs)] + ([default] if default else [])

    def bisect(index: Tensor, first: int, among: Sequence[Branch]) -> Any:
        if len(among) == 1:
            return among[0]()
        half = len(among) // 2
        return cond(
            index < first + half,
            lambda: bisect(index, first, among[:half]),
            lambda: bisect(index, first + half, among[half:]),
            strict=True,
        )

    with name_scope(name, "switch_case", [branch_index]):
        last = convert_to_tensor(len(functions), branch_index.dtype)
        index = raw_ops.SelectV2(condition=branch_index < 0, t=last, e=branch_index)
        return bisect(index, 0, functions)
