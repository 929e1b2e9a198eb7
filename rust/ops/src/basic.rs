//! Sources, identities and assertions.

use std::io::Write;
use std::sync::atomic::{AtomicI64, Ordering};

use tinytf_formats::tensor_proto;

use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new("Const() -> output: dtype; value: tensor; dtype: type", constant_shape, constant),
    Op::new("Placeholder() -> output: dtype; dtype: type; shape: shape = ?", declared_shape, unfed)
        .stateful(),
    Op::new("PlaceholderV2() -> output: dtype; dtype: type; shape: shape", declared_shape, unfed)
        .stateful(),
    Op::new(
        "PlaceholderWithDefault(input: dtype) -> output: dtype; shape: shape",
        default_shape,
        forward,
    ),
    Op::new("NoOp()", shapes::unknown, forward),
    Op::new("Identity(input: T) -> output: T", shapes::forwarded, forward),
    Op::new("RefIdentity(input: &T) -> output: &T", shapes::forwarded, forward),
    Op::new("IdentityN(input: T) -> output: T; T: list(type)", shapes::forwarded, forward),
    Op::new("Snapshot(input: T) -> output: T", shapes::forwarded, forward),
    Op::new("DeepCopy(x: T) -> y: T", shapes::forwarded, forward),
    Op::new("StopGradient(input: T) -> output: T", shapes::forwarded, forward),
    Op::new(
        "PreventGradient(input: T) -> output: T; message: string = ''",
        shapes::forwarded,
        forward,
    ),
    Op::new("EnsureShape(input: T) -> output: T; shape: shape", ensured_shape, ensure_shape),
    Op::new(
        "Assert(condition: bool, data: T); T: list(type); summarize: int = 3",
        shapes::unknown,
        assert,
    )
    .stateful(),
    Op::new(
        "Print(input: T, data: U) -> output: T; U: list(type); message: string = '';
         first_n: int = -1; summarize: int = 3",
        shapes::unchanged,
        print,
    )
    .stateful(),
];

fn constant_shape(infer: &mut Infer) -> Result<()> {
    let (dtype, fact) = match infer.attrs.get("value").and_then(|value| value.encoded_tensor()) {
        Some(proto) => {
            let dtype = DType::from_number(proto.dtype)?;
            let shape = PartialShape::known(&tensor_proto::shape_of(proto)?);
            // A short repeated constant may be a shape or an axis, which inference needs.
            let is_short = shape.element_count().is_some_and(|count| count <= 4096);
            let value = is_short.then(|| tensor_proto::decode(proto).ok()).flatten();
            (dtype, value.map_or_else(|| Fact::new(dtype, shape), Fact::constant))
        }
        None => infer.attrs.tensor("value").map(|value| (value.dtype(), Fact::constant(value)))?,
    };
    let declared = infer.outputs[0].dtype;
    ensure!(dtype == declared, "the value is {dtype}, but the node declares {declared}");
    infer.outputs[0] = fact;
    Ok(())
}

fn constant(setup: &Setup) -> KernelResult {
    let value = setup.attrs.tensor("value")?;
    kernel(move |_| Ok(value.clone()))
}

fn declared_shape(infer: &mut Infer) -> Result<()> {
    infer.output(infer.attrs.shape("shape")?.clone())
}

fn default_shape(infer: &mut Infer) -> Result<()> {
    infer.shape(0).merge(infer.attrs.shape("shape")?)?;
    declared_shape(infer)
}

fn unfed(setup: &Setup) -> KernelResult {
    let (name, Fact { dtype, shape, .. }) = (setup.name, &setup.outputs[0]);
    let error = invalid!(
        "You must feed a value for placeholder tensor '{name}' with dtype {dtype} and shape {shape}"
    );
    kernel(move |_| Err::<(), _>(error.clone()))
}

struct Forward;

impl Kernel for Forward {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        outputs.extend(call.inputs.iter_mut().map(std::mem::take));
        Ok(())
    }
}

pub(crate) fn forward(_: &Setup) -> KernelResult {
    Ok(Box::new(Forward))
}

fn ensured_shape(infer: &mut Infer) -> Result<()> {
    infer.output(infer.shape(0).merge(infer.attrs.shape("shape")?)?)
}

fn ensure_shape(setup: &Setup) -> KernelResult {
    let expected = setup.attrs.shape("shape")?.clone();
    kernel(move |call| {
        let shape = call.inputs[0].shape();
        ensure!(expected.admits(shape), "shape {shape:?} is not compatible with {expected}");
        Ok(call.take(0))
    })
}

/// Each tensor's first `limit` elements in brackets; a negative limit shows all.
fn summaries(tensors: &[Tensor], limit: i64) -> Vec<String> {
    let limit = usize::try_from(limit).unwrap_or(usize::MAX);
    tensors.iter().map(|tensor| format!("[{}]", tensor.summarize(limit))).collect()
}

fn assert(setup: &Setup) -> KernelResult {
    let limit = setup.attrs.int("summarize")?;
    kernel(move |call| {
        let holds = call.inputs[0].item::<bool>()?;
        ensure!(holds, "assertion failed: {}", summaries(&call.inputs[1..], limit).join(" "));
        Ok(())
    })
}

fn print(setup: &Setup) -> KernelResult {
    let message = String::from_utf8_lossy(setup.attrs.bytes("message")?).into_owned();
    let (first_n, limit) = (setup.attrs.int("first_n")?, setup.attrs.int("summarize")?);
    let calls = setup.resource(AtomicI64::default);
    kernel(move |call| {
        if first_n < 0 || calls.fetch_add(1, Ordering::Relaxed) < first_n {
            let data = summaries(&call.inputs[1..], limit).concat();
            // A closed stream must not fail the run.
            let _ = writeln!(std::io::stderr(), "{message}{data}");
        }
        Ok(call.take(0))
    })
}
