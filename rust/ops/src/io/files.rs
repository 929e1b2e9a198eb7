//! Whole files, and the names of shards.

use std::fs;
use std::path::PathBuf;

use tinytf_formats::files::{AtPath, folder_of, local_path};

use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new("ReadFile(filename: string) -> contents: string", all_scalars, read_file).stateful(),
    Op::new("WriteFile(filename: string, contents: string)", all_scalars, write_file).stateful(),
    Op::new(
        "ShardedFilename(basename: string, shard: int32, num_shards: int32) -> filename: string",
        all_scalars,
        |_| kernel(|call| shard_name(call, &format!("{:05}", call.inputs[1].to_int()?))),
    ),
    Op::new(
        "ShardedFilespec(basename: string, num_shards: int32) -> filename: string",
        all_scalars,
        |_| kernel(|call| shard_name(call, "?????")),
    ),
];

fn all_scalars(infer: &mut Infer) -> Result<()> {
    infer.inputs.iter().try_for_each(|input| input.shape.with_rank::<0>().map(drop))?;
    shapes::scalar(infer)
}

/// The path in a string tensor of one element.
pub(super) fn path_in(tensor: &Tensor) -> Result<PathBuf> {
    local_path(&tensor.item::<ByteString>()?)
}

fn read_file(setup: &Setup) -> KernelResult {
    let permissions = setup.environment.permissions.clone();
    kernel(move |call| {
        permissions.read(path_in(&call.inputs[0])?).map(ByteString::from).map(Tensor::scalar)
    })
}

fn write_file(setup: &Setup) -> KernelResult {
    let permissions = setup.environment.permissions.clone();
    kernel(move |call| {
        let path = permissions.check_write(path_in(&call.inputs[0])?)?;
        let contents = call.inputs[1].item::<ByteString>()?;
        fs::create_dir_all(folder_of(&path)).and_then(|()| fs::write(&path, contents)).at(&path)
    })
}

/// The first input is the base name, and the last the number of shards.
fn shard_name(call: &Call, shard: &str) -> Result<Tensor> {
    let (base, count) =
        (call.inputs[0].item::<ByteString>()?, call.inputs[call.inputs.len() - 1].to_int()?);
    let name = [&base[..], format!("-{shard}-of-{count:05}").as_bytes()].concat();
    Ok(Tensor::scalar(ByteString::from(name)))
}
