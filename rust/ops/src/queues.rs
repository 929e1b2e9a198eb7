//! Queues and readers. The host keeps their state and does their waiting, since it can be
//! interrupted; a handle only describes the node that made it.

use std::sync::Arc;

use prost::Message;
use tinytf_formats::proto::NodeDef;

use crate::prelude::*;
use crate::variables::Variable;

/// A row for the legacy op and one for its `V2`, which differ in their handles alone.
macro_rules! both_versions {
    (
        creates { $($made:literal, $handle:literal, $attrs:expr $(, V2: $later:literal)?;)* }
        serves { $($name:literal($first:literal $(, $second:literal)?) $rest:literal, $shape:expr;)* }
    ) => {
        &[
            $(
                create!($made, "", $handle, "&string", $attrs),
                create!($made, "V2", $handle, "resource", concat!($attrs $(, $later)?)),
            )*
            $(
                serve!($name, concat!(
                    $name, "(", $first, ": &string", $(", ", $second, ": &string",)? $rest
                ), $shape),
                serve!($name, concat!(
                    $name, "V2(", $first, ": resource", $(", ", $second, ": resource",)? $rest
                ), $shape),
            )*
        ]
    };
}

macro_rules! create {
    ($name:literal, $version:literal, $handle:literal, $type:literal, $attrs:expr) => {
        Op::new(
            concat!(
                $name,
                $version,
                "() -> ",
                $handle,
                ": ",
                $type,
                $attrs,
                "; container: string = ''; shared_name: string = ''"
            ),
            handle_shape,
            |setup| handle(setup, $name),
        )
        .stateful()
    };
}

macro_rules! serve {
    ($name:literal, $declaration:expr, $shape:expr) => {
        Op::new($declaration, $shape, |setup| ask_host(setup, $name)).calls_host()
    };
}

macro_rules! queue_attrs {
    ($($more:literal)?) => {
        concat!(
            "; component_types: list(type); shapes: list(shape) = []; capacity: int = -1",
            $($more)?
        )
    };
}

pub(crate) const OPS: &[Op] = both_versions! {
    creates {
        "FIFOQueue", "handle", queue_attrs!();
        "PaddingFIFOQueue", "handle", queue_attrs!();
        "PriorityQueue", "handle",
            "; component_types: list(type) = []; shapes: list(shape); capacity: int = -1";
        "RandomShuffleQueue", "handle",
            queue_attrs!("; min_after_dequeue: int = 0; seed: int = 0; seed2: int = 0");
        "FixedLengthRecordReader", "reader_handle",
            "; header_bytes: int = 0; record_bytes: int; footer_bytes: int = 0;
             hop_bytes: int = 0", V2: "; encoding: string = ''";
        "IdentityReader", "reader_handle", "";
        "TextLineReader", "reader_handle", "; skip_header_lines: int = 0";
        "TFRecordReader", "reader_handle", "; compression_type: string = ''";
        "WholeFileReader", "reader_handle", "";
    }
    serves {
        "QueueEnqueue"("handle")
            ", components: Tcomponents); Tcomponents: list(type); timeout_ms: int = -1",
            shapes::unknown;
        "QueueEnqueueMany"("handle")
            ", components: Tcomponents); Tcomponents: list(type); timeout_ms: int = -1",
            shapes::unknown;
        "QueueDequeue"("handle")
            ") -> components: component_types; component_types: list(type); timeout_ms: int = -1",
            |infer| element_shapes(infer, &PartialShape::scalar());
        "QueueDequeueMany"("handle")
            ", n: int32) -> components: component_types; component_types: list(type);
             timeout_ms: int = -1",
            batch_shapes;
        "QueueDequeueUpTo"("handle")
            ", n: int32) -> components: component_types; component_types: list(type);
             timeout_ms: int = -1",
            |infer| element_shapes(infer, &PartialShape::of_rank(1));
        "QueueClose"("handle") "); cancel_pending_enqueues: bool = false", shapes::unknown;
        "QueueIsClosed"("handle") ") -> is_closed: bool", shapes::scalar;
        "QueueSize"("handle") ") -> size: int32", shapes::scalar;
        "ReaderRead"("reader_handle", "queue_handle") ") -> key: string, value: string",
            |infer| infer.outputs([PartialShape::scalar(), PartialShape::scalar()]);
        "ReaderReadUpTo"("reader_handle", "queue_handle")
            ", num_records: int64) -> keys: string, values: string",
            |infer| infer.outputs([PartialShape::of_rank(1), PartialShape::of_rank(1)]);
        "ReaderNumRecordsProduced"("reader_handle") ") -> records_produced: int64", shapes::scalar;
        "ReaderNumWorkUnitsCompleted"("reader_handle") ") -> units_completed: int64",
            shapes::scalar;
        "ReaderReset"("reader_handle") ")", shapes::unknown;
    }
};

/// What input producers and batching need besides.
pub(crate) const HELPERS: &[Op] = &[
    Op::new("CountUpTo(ref: &T) -> output: T; limit: int; T: index", shapes::scalar, count_up_to)
        .mutates(),
    Op::new(
        "ResourceCountUpTo(resource: resource) -> output: T; limit: int; T: index",
        shapes::scalar,
        count_up_to,
    )
    .mutates(),
    serve!(
        "AddSparseToTensorsMap",
        "AddSparseToTensorsMap(sparse_indices: int64, sparse_values: T, sparse_shape: int64)
         -> sparse_handle: int64; container: string = ''; shared_name: string = ''",
        shapes::scalar
    ),
    serve!(
        "AddManySparseToTensorsMap",
        "AddManySparseToTensorsMap(sparse_indices: int64, sparse_values: T, sparse_shape: int64)
         -> sparse_handles: int64; container: string = ''; shared_name: string = ''",
        |infer| infer.output(PartialShape::of_rank(1))
    ),
    serve!(
        "TakeManySparseFromTensorsMap",
        "TakeManySparseFromTensorsMap(sparse_handles: int64) -> sparse_indices: int64,
         sparse_values: dtype, sparse_shape: int64; dtype: type; container: string = '';
         shared_name: string = ''",
        |infer| infer.outputs([2, 1, 1].map(PartialShape::of_rank))
    ),
];

/// An encoded `NodeDef`, under the name by which nodes share the queue or reader.
struct Description(ByteString);

/// A queue's handle knows its components as a chain: each is the content of the one before.
fn handle_shape(infer: &mut Infer) -> Result<()> {
    let is_legacy = infer.outputs[0].is_ref;
    if !is_legacy && infer.attrs.get("shapes").is_some() {
        for shape in infer.attrs.shapes("shapes")?.into_iter().rev() {
            let mut component = Fact::new(DType::Resource, shape.clone());
            component.content = infer.outputs[0].content.take();
            infer.outputs[0].content = Some(Arc::new(component));
        }
    }
    infer.output(PartialShape::known(if is_legacy { &[2] } else { &[] }))
}

fn element_shapes(infer: &mut Infer, batch: &PartialShape) -> Result<()> {
    let first = infer.inputs[0].content.as_deref();
    let components = std::iter::successors(first, |fact| fact.content.as_deref());
    let shapes: Vec<_> = components.map(|fact| batch.concat(&fact.shape)).collect();
    if shapes.len() == infer.outputs.len() { infer.outputs(shapes) } else { Ok(()) }
}

fn batch_shapes(infer: &mut Infer) -> Result<()> {
    let count = infer.int(1).and_then(|count| usize::try_from(count).ok());
    element_shapes(infer, &PartialShape::new([count]))
}

fn handle(setup: &Setup, op: &str) -> KernelResult {
    let name = match setup.attrs.text("shared_name")? {
        "" => setup.name,
        shared => shared,
    };
    let mut attr = setup.attrs.to_proto()?;
    attr.retain(|key, _| !key.starts_with('_'));
    let node = NodeDef { name: name.into(), op: op.into(), attr, ..NodeDef::default() };
    let handle = Tensor::resource(Arc::new(Description(node.encode_to_vec().into())));
    kernel(move |_| Ok(handle.clone()))
}

/// A kernel that gives the host its inputs, with descriptions in place of handles.
fn ask_host(setup: &Setup, op: &str) -> KernelResult {
    let host = setup.environment.host.clone().ok_or_else(|| {
        status!(Unimplemented, "queues and readers need a Session: feed this node's outputs")
    })?;
    ensure!(
        setup.attrs.int("timeout_ms").unwrap_or(-1) == -1,
        "timeout_ms must be -1: set a time-out for the run instead"
    );
    let token = format!("queue:{op}");
    let cancels = setup.attrs.bool("cancel_pending_enqueues").ok().map(Tensor::scalar);
    let declared = setup.outputs.to_vec();
    let dtypes: Vec<_> = declared.iter().map(|output| output.dtype).collect();
    kernel(move |call| {
        let described = |input: &Tensor| match input.dtype() {
            DType::Resource => Ok(Tensor::scalar(input.object::<Description>()?.0.clone())),
            _ => Ok(input.clone()),
        };
        let inputs = call.inputs.iter().chain(&cancels).map(described);
        let results = host.call(&token, &inputs.collect::<Result<Vec<_>>>()?, &dtypes)?;
        // The plan relies on these.
        let fits = |(result, output): (&Tensor, &Fact)| {
            result.dtype() == output.dtype && output.shape.admits(result.shape())
        };
        ensure!(
            results.len() == declared.len() && results.iter().zip(&declared).all(fits),
            "the queue holds other dtypes or shapes than this node declares"
        );
        Ok(results)
    })
}

fn count_up_to(setup: &Setup) -> KernelResult {
    let (limit, dtype) = (setup.attrs.int("limit")?, setup.output_dtype(0));
    kernel(move |call| {
        call.inputs[0].object::<Variable>()?.update(dtype, |value| {
            ensure!(value.rank() == 0, "the counter must be a scalar");
            let count = value.to_int()?;
            if count >= limit {
                return Err(status!(OutOfRange, "Reached limit of {limit}"));
            }
            Ok(std::mem::replace(value, Tensor::from_ints(dtype, &[], &[count + 1])?))
        })
    })
}
