//! Lookup tables. A legacy handle is declared as a string reference, but holds the table just as
//! a resource handle does.

mod entries;
pub(super) mod stored;
mod table;
mod text_file;

use self::table::{Buckets, Kind, Table};
use crate::prelude::*;

/// A row for the legacy op and one for its `V2`, which differ in the handle alone.
macro_rules! both_versions {
    ($($name:literal, $before:literal, $after:expr, $shape:expr, $build:expr, $effect:ident;)*) => {
        &[$(
            Op::new(concat!($name, $before, "table_handle: &string", $after), $shape, $build).$effect(),
            Op::new(concat!($name, "V2", $before, "table_handle: resource", $after), $shape, $build).$effect(),
        )*]
    };
}

macro_rules! creation_attrs {
    ($($more:literal)?) => {
        concat!(
            "; container: string = ''; shared_name: string = '';
             use_node_name_sharing: bool = false; key_dtype: type; value_dtype: type;",
            $($more)?
        )
    };
}

pub(super) const OPS: &[Op] = both_versions! {
    "HashTable", "() -> ", creation_attrs!(), handle_shape,
        |setup| create(setup, Kind::Static), stateful;
    "MutableHashTable", "() -> ", creation_attrs!(), mutable_handle_shape,
        |setup| create(setup, Kind::Mutable), stateful;
    "MutableHashTableOfTensors", "() -> ", creation_attrs!("value_shape: shape = []"),
        mutable_handle_shape, create_of_vectors, stateful;
    "LookupTableFind", "(", ", keys: Tin, default_value: Tout) -> values: Tout",
        found_shape, find, stateful;
    "LookupTableSize", "(", ") -> size: int64", shapes::scalar, size, stateful;
    "LookupTableExport", "(", ") -> keys: Tkeys, values: Tvalues", shapes::unknown, export, stateful;
    "LookupTableImport", "(", ", keys: Tin, values: Tout)", shapes::unknown, import, mutates;
    "LookupTableInsert", "(", ", keys: Tin, values: Tout)", shapes::unknown, insert, mutates;
    "InitializeTable", "(", ", keys: Tkey, values: Tval)", initializer_shape, initialize, mutates;
    "InitializeTableFromTextFile", "(",
        ", filename: string); key_index: int; value_index: int; vocab_size: int = -1;
         delimiter: string = '\t'; offset: int = 0",
        |infer| infer.shape(1).with_rank::<0>().map(drop), text_file::initialize, mutates;
};

pub(super) const RESOURCE_ONLY_OPS: &[Op] = &[
    Op::new(
        concat!(
            "MutableDenseHashTableV2(empty_key: key_dtype, deleted_key: key_dtype)
             -> table_handle: resource",
            creation_attrs!(
                "value_shape: shape = []; initial_num_buckets: int = 131072;
                 max_load_factor: float = 0.8"
            )
        ),
        mutable_handle_shape,
        create_dense,
    )
    .stateful(),
    Op::new("LookupTableRemoveV2(table_handle: resource, keys: Tin)", shapes::unknown, |_| {
        kernel(|call| table_of(call)?.remove(&call.inputs[1]))
    })
    .mutates(),
];

fn handle_shape(infer: &mut Infer) -> Result<()> {
    infer.output(PartialShape::known(if infer.outputs[0].is_ref { &[2] } else { &[] }))
}

fn value_shape(attrs: &Attrs) -> PartialShape {
    attrs.shape("value_shape").cloned().unwrap_or_else(|_| PartialShape::scalar())
}

fn mutable_handle_shape(infer: &mut Infer) -> Result<()> {
    if !infer.outputs[0].is_ref {
        let value = Fact::new(infer.attrs.dtype("value_dtype")?, value_shape(infer.attrs));
        infer.outputs[0].content = Some(value.into());
    }
    handle_shape(infer)
}

fn found_shape(infer: &mut Infer) -> Result<()> {
    let Some(value) = &infer.inputs[0].content else { return Ok(()) };
    let asked = infer.outputs[0].dtype;
    ensure!(value.dtype == asked, "the table's values are {}, not {asked}", value.dtype);
    infer.output(infer.shape(1).concat(&value.shape))
}

fn initializer_shape(infer: &mut Infer) -> Result<()> {
    infer.shape(1).merge(infer.shape(2))?.with_rank::<1>().map(drop)
}

/// The node's table. Without a `shared_name`, it goes by the node's name, which is unique.
fn shared_table(setup: &Setup, kind: Kind) -> Result<Tensor> {
    let (keys, values) = (setup.attrs.dtype("key_dtype")?, setup.attrs.dtype("value_dtype")?);
    let shape = value_shape(setup.attrs).to_shape().filter(|shape| shape.len() <= 1);
    let shape = shape.ok_or_else(|| invalid!("value_shape must be [] or one known size"))?;
    let wanted = Table::new(setup.name, kind, keys, values, shape.clone())?;
    let table = setup.resource(|| wanted);
    table.expect_dtypes(keys, values)?;
    ensure!(
        table.kind == kind && table.value_shape == shape,
        "the shared_name is taken by {}, a table of another kind",
        table.name
    );
    Ok(Tensor::resource(table))
}

fn create(setup: &Setup, kind: Kind) -> KernelResult {
    let handle = shared_table(setup, kind)?;
    kernel(move |_| Ok(handle.clone()))
}

fn create_of_vectors(setup: &Setup) -> KernelResult {
    let shape = value_shape(setup.attrs);
    ensure!(shape.rank() == Some(1), "value_shape must have one axis, but is {shape}");
    create(setup, Kind::Mutable)
}

fn create_dense(setup: &Setup) -> KernelResult {
    let (least, load) =
        (setup.attrs.size("initial_num_buckets")?, setup.attrs.float("max_load_factor")?);
    ensure!(
        least >= 4 && least.is_power_of_two(),
        "initial_num_buckets {least} is not 4, 8, 16, ..."
    );
    ensure!(0.0 < load && load < 1.0, "max_load_factor must be between 0 and 1, not {load}");
    let handle = shared_table(setup, Kind::Dense)?;
    kernel(move |call| {
        let buckets = Buckets::new(&call.inputs[0], &call.inputs[1], least, load)?;
        handle.object::<Table>()?.buckets.get_or_init(|| buckets);
        Ok(handle.clone())
    })
}

fn table_of<'a>(call: &'a Call) -> Result<&'a Table> {
    call.inputs[0].object()
}

fn find(_: &Setup) -> KernelResult {
    kernel(|call| table_of(call)?.find(call.pool, &call.inputs[1], &call.inputs[2]))
}

fn size(_: &Setup) -> KernelResult {
    kernel(|call| Ok(Tensor::scalar(table_of(call)?.len() as i64)))
}

fn export(setup: &Setup) -> KernelResult {
    let (keys, values) = (setup.output_dtype(0), setup.output_dtype(1));
    kernel(move |call| {
        table_of(call)?.expect_dtypes(keys, values)?;
        table_of(call)?.export()
    })
}

fn import(_: &Setup) -> KernelResult {
    kernel(|call| table_of(call)?.import(&call.inputs[1], &call.inputs[2]))
}

fn insert(_: &Setup) -> KernelResult {
    kernel(|call| table_of(call)?.insert(&call.inputs[1], &call.inputs[2]))
}

fn initialize(_: &Setup) -> KernelResult {
    kernel(|call| {
        call.inputs[1].dims::<1>("keys")?;
        table_of(call)?.expect_static()?.import(&call.inputs[1], &call.inputs[2])
    })
}
