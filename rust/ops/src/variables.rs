//! Variables of both kinds. A legacy reference and a resource handle are both a tensor that holds
//! a [`Variable`]; the plan reads a reference when its consumer runs.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use crate::prelude::*;

pub struct Variable {
    pub name: String,
    pub dtype: DType,
    value: Mutex<Option<Tensor>>,
    version: AtomicU64,
}

impl Variable {
    pub fn new(name: &str, dtype: DType) -> Self {
        Self { name: name.to_owned(), dtype, value: Mutex::default(), version: AtomicU64::new(0) }
    }

    fn lock(&self) -> MutexGuard<'_, Option<Tensor>> {
        self.value.lock().unwrap_or_else(|poisoned| {
            // An update panicked halfway. No value is safer than a wrong one.
            let mut value = poisoned.into_inner();
            *value = None;
            self.version.fetch_add(1, Ordering::Release);
            self.value.clear_poison();
            value
        })
    }

    fn uninitialized(&self) -> Status {
        status!(
            FailedPrecondition,
            "Attempting to use uninitialized value {}: run its initializer or restore it first",
            self.name
        )
    }

    /// Counts writes, so that a plan can tell whether its packed copy is stale.
    pub fn version(&self) -> u64 {
        self.version.load(Ordering::Acquire)
    }

    pub fn is_initialized(&self) -> bool {
        self.lock().is_some()
    }

    pub fn read(&self) -> Result<Tensor> {
        self.lock().clone().ok_or_else(|| self.uninitialized())
    }

    /// The value of a variable that must hold `dtype`.
    pub fn read_as(&self, dtype: DType) -> Result<Tensor> {
        self.expect_dtype(dtype)?;
        self.read()
    }

    pub fn expect_dtype(&self, dtype: DType) -> Result<()> {
        ensure!(dtype == self.dtype, "variable {} is {}, not {dtype}", self.name, self.dtype);
        Ok(())
    }

    pub fn assign(&self, value: Tensor) -> Result<()> {
        self.expect_dtype(value.dtype())?;
        let value = value.into_owned()?;
        let mut current = self.lock();
        *current = Some(value);
        self.version.fetch_add(1, Ordering::Release);
        Ok(())
    }

    /// Puts back an earlier value, or the lack of one, unless `version` has been passed.
    pub fn revert(&self, value: Option<Tensor>, version: u64) {
        let mut current = self.lock();
        if self.version() == version {
            *current = value;
            self.version.fetch_add(1, Ordering::Release);
        }
    }

    /// Changes the value in place, under the lock. A reader that still holds it keeps the old one.
    pub fn update<R>(
        &self,
        dtype: DType,
        change: impl FnOnce(&mut Tensor) -> Result<R>,
    ) -> Result<R> {
        self.expect_dtype(dtype)?;
        let mut current = self.lock();
        let value = current.as_mut().ok_or_else(|| self.uninitialized())?;
        if !value.is_unique() {
            *value = value.clone().into_unique()?;
        }
        let result = change(value);
        self.version.fetch_add(1, Ordering::Release);
        result
    }
}

impl Drop for Variable {
    fn drop(&mut self) {
        // It may hold another variable's handle.
        crate::containers::release(self.lock().take());
    }
}

macro_rules! legacy_variable {
    ($name:literal) => {
        Op::new(
            concat!(
                $name,
                "() -> ref: &dtype; shape: shape; dtype: type; container: string = '';
                 shared_name: string = ''"
            ),
            legacy_shape,
            handle,
        )
        .stateful()
    };
}

pub(crate) const OPS: &[Op] = &[
    legacy_variable!("Variable"),
    legacy_variable!("VariableV2"),
    Op::new(
        "VarHandleOp() -> resource: resource; container: string = ''; shared_name: string = '';
         debug_name: string = ''; dtype: type; shape: shape; allowed_devices: list(string) = []",
        handle_shape,
        handle,
    )
    .stateful(),
    Op::new("ReadVariableOp(resource: resource) -> value: dtype", read_shape, read).stateful(),
    Op::new(
        "VariableShape(input: resource) -> output: out_type; out_type: index = int32",
        shapes::unknown,
        variable_shape,
    )
    .stateful(),
    Op::new(
        "IsVariableInitialized(ref: &dtype) -> is_initialized: bool",
        shapes::scalar,
        is_initialized,
    )
    .stateful(),
    Op::new(
        "VarIsInitializedOp(resource: resource) -> is_initialized: bool",
        shapes::scalar,
        is_initialized,
    )
    .stateful(),
    // Reads never copy here, so there is nothing to disable.
    Op::new("DisableCopyOnRead(resource: resource)", shapes::unknown, |_| kernel(|_| Ok(()))),
    Op::new(
        "Assign(ref: &T, value: T) -> output_ref: &T; validate_shape: bool = true;
         use_locking: bool = true",
        assign_shape,
        assign,
    )
    .mutates(),
    Op::new(
        "AssignVariableOp(resource: resource, value: dtype); validate_shape: bool = false",
        update_shape,
        assign,
    )
    .mutates(),
    Op::new(
        "AssignAdd(ref: &T, value: T) -> output_ref: &T; T: number; use_locking: bool = false",
        shapes::all_equal,
        |setup| accumulate(setup, "AddV2"),
    )
    .mutates(),
    Op::new(
        "AssignSub(ref: &T, value: T) -> output_ref: &T; T: number; use_locking: bool = false",
        shapes::all_equal,
        |setup| accumulate(setup, "Sub"),
    )
    .mutates(),
    Op::new("AssignAddVariableOp(resource: resource, value: dtype)", update_shape, |setup| {
        accumulate(setup, "AddV2")
    })
    .mutates(),
    Op::new("AssignSubVariableOp(resource: resource, value: dtype)", update_shape, |setup| {
        accumulate(setup, "Sub")
    })
    .mutates(),
];

/// The static shape of the variable behind a reference or handle.
pub fn content_shape(variable: &Fact) -> PartialShape {
    match &variable.content {
        _ if variable.dtype != DType::Resource => variable.shape.clone(),
        Some(content) => content.shape.clone(),
        None => PartialShape::unknown(),
    }
}

/// The variable that a `VariableV2` or `VarHandleOp` node stands for.
pub fn variable_of(setup: &Setup) -> Result<Arc<Variable>> {
    let dtype = setup.attrs.dtype("dtype")?;
    let variable = setup.resource(|| Variable::new(setup.name, dtype));
    variable.expect_dtype(dtype)?;
    Ok(variable)
}

fn legacy_shape(infer: &mut Infer) -> Result<()> {
    infer.output(infer.attrs.shape("shape")?.clone())
}

fn handle_shape(infer: &mut Infer) -> Result<()> {
    let content = Fact::new(infer.attrs.dtype("dtype")?, infer.attrs.shape("shape")?.clone());
    infer.outputs[0].content = Some(Arc::new(content));
    infer.output(PartialShape::scalar())
}

fn handle(setup: &Setup) -> KernelResult {
    let handle = Tensor::resource(variable_of(setup)?);
    kernel(move |_| Ok(handle.clone()))
}

fn read_shape(infer: &mut Infer) -> Result<()> {
    infer.output(content_shape(infer.inputs[0]))
}

fn read(setup: &Setup) -> KernelResult {
    let dtype = setup.output_dtype(0);
    kernel(move |call| call.inputs[0].object::<Variable>()?.read_as(dtype))
}

fn variable_shape(setup: &Setup) -> KernelResult {
    let dtype = setup.output_dtype(0);
    kernel(move |call| {
        let value = call.inputs[0].object::<Variable>()?.read()?;
        let sizes: Vec<_> = value.shape().iter().map(|&size| size as i64).collect();
        Tensor::from_ints(dtype, &[sizes.len()], &sizes)
    })
}

fn is_initialized(_: &Setup) -> KernelResult {
    kernel(|call| Ok(Tensor::scalar(call.inputs[0].object::<Variable>()?.is_initialized())))
}

fn assign_shape(infer: &mut Infer) -> Result<()> {
    match infer.attrs.bool("validate_shape")? {
        true => shapes::all_equal(infer),
        false => infer.output(infer.shape(1).clone()),
    }
}

fn update_shape(infer: &mut Infer) -> Result<()> {
    content_shape(infer.inputs[0]).merge(infer.shape(1)).map(drop)
}

/// A legacy update returns the reference; a resource update returns nothing.
pub fn update_outputs(call: &mut Call, returns_ref: bool) -> Vec<Tensor> {
    if returns_ref { vec![call.take(0)] } else { Vec::new() }
}

fn assign(setup: &Setup) -> KernelResult {
    let (validate, returns_ref) = (setup.attrs.bool("validate_shape")?, !setup.outputs.is_empty());
    let declared = content_shape(setup.inputs[0]);
    kernel(move |call| {
        let value = call.take(1);
        let variable = call.inputs[0].object::<Variable>()?;
        if validate {
            let current = variable.read().map(|current| PartialShape::known(current.shape()));
            let (expected, shape) = (current.as_ref().unwrap_or(&declared), value.shape());
            let name = &variable.name;
            ensure!(
                expected.admits(shape),
                "cannot assign shape {shape:?} to {name}, of {expected}"
            );
        }
        variable.assign(value)?;
        Ok(update_outputs(call, returns_ref))
    })
}

/// The kernel of an element-wise op of two inputs.
pub(crate) fn binary_kernel(setup: &Setup, op: &str, dtype: DType) -> KernelResult {
    let (operand, attrs) = (Fact::of_dtype(dtype), &Attrs::default().with("T", dtype));
    let (inputs, outputs) = (&[&operand, &operand], std::slice::from_ref(&operand));
    let entry = crate::lookup(op).ok_or_else(|| status!(Internal, "{op} is not in the table"))?;
    entry.build(&Setup { attrs, inputs, outputs, ..*setup })
}

/// Updates through the element-wise kernel of `op`, which overwrites a unique first input.
fn accumulate(setup: &Setup, op: &str) -> KernelResult {
    let (dtype, returns_ref) = (setup.input_dtype(1), !setup.outputs.is_empty());
    let combine = binary_kernel(setup, op, dtype)?;
    kernel(move |call| {
        let (delta, pool) = (call.take(1), call.pool);
        call.inputs[0].object::<Variable>()?.update(dtype, |value| {
            let (ours, theirs) = (value.shape(), delta.shape());
            ensure!(ours == theirs, "cannot update shape {ours:?} by shape {theirs:?}");
            let (inputs, mut outputs) = (&mut [std::mem::take(value), delta], Vec::new());
            let result = combine.run(&mut Call { inputs, pool }, &mut outputs);
            *value =
                outputs.pop().unwrap_or_else(|| std::mem::take(&mut inputs[0])).into_owned()?;
            result
        })?;
        Ok(update_outputs(call, returns_ref))
    })
}
