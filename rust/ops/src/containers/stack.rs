//! The stack on which a loop leaves the values that its gradient needs.

use std::sync::{Arc, Mutex, PoisonError};

use super::Slots;
use super::array_ops::handle_and_flow;
use crate::array::arguments::int_scalar;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "StackV2(max_size: int32) -> handle: resource; elem_type: type; stack_name: string = ''",
        handle_and_flow,
        create,
    )
    .stateful(),
    Op::new(
        "StackPushV2(handle: resource, elem: T) -> output: T; swap_memory: bool = false",
        |infer| infer.output(infer.shape(1).clone()),
        |_| kernel(push),
    )
    .stateful(),
    Op::new("StackPopV2(handle: resource) -> elem: elem_type", shapes::unknown, pop).stateful(),
    Op::new("StackCloseV2(handle: resource)", shapes::unknown, |_| kernel(close)).mutates(),
];

struct Stack {
    dtype: DType,
    capacity: usize,
    /// `None` once closed.
    items: Mutex<Option<Slots<Tensor>>>,
}

impl Stack {
    fn with_items<R>(
        &self,
        dtype: DType,
        act: impl FnOnce(&mut Slots<Tensor>) -> Result<R>,
    ) -> Result<R> {
        ensure!(dtype == self.dtype, "the stack holds {}, not {dtype}", self.dtype);
        let mut items = self.items.lock().unwrap_or_else(PoisonError::into_inner);
        act(items.as_mut().ok_or_else(|| invalid!("the stack has already been closed"))?)
    }
}

fn create(setup: &Setup) -> KernelResult {
    let dtype = setup.attrs.dtype("elem_type")?;
    kernel(move |call| {
        let capacity =
            usize::try_from(int_scalar(&call.inputs[0], "max_size")?).unwrap_or(usize::MAX);
        Ok(Tensor::resource(Arc::new(Stack {
            dtype,
            capacity,
            items: Mutex::new(Some(Slots::default())),
        })))
    })
}

fn push(call: &mut Call) -> Result<Tensor> {
    let (value, stack) = (call.take(1), call.inputs[0].object::<Stack>()?);
    stack.with_items(value.dtype(), |items| {
        ensure!(
            items.len() < stack.capacity,
            "the stack overflowed its max_size of {}",
            stack.capacity
        );
        items.push(value.clone().into_unborrowed()?)?;
        Ok(value)
    })
}

fn pop(setup: &Setup) -> KernelResult {
    let dtype = setup.output_dtype(0);
    kernel(move |call| {
        let stack = call.inputs[0].object::<Stack>()?;
        stack.with_items(dtype, |items| items.pop().ok_or_else(|| invalid!("the stack is empty")))
    })
}

fn close(call: &mut Call) -> Result<()> {
    *call.inputs[0].object::<Stack>()?.items.lock().unwrap_or_else(PoisonError::into_inner) = None;
    Ok(())
}
