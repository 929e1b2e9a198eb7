//! Saving and restoring V2 checkpoints.

use std::path::Path;

use tinytf_formats::checkpoint::{self, Reader, Region, UNGUARDED, Writer};
use tinytf_formats::files::{folder_of, local_path};

use super::files::path_in;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "RestoreV2(prefix: string, tensor_names: string, shape_and_slices: string)
         -> tensors: dtypes; dtypes: list(type)",
        restore_shape,
        restore,
    )
    .stateful(),
    Op::new(
        "SaveV2(prefix: string, tensor_names: string, shape_and_slices: string, tensors: dtypes);
         dtypes: list(type)",
        |infer| check_lists(infer, infer.inputs.len() - 3),
        save,
    )
    .stateful(),
    Op::new(
        "MergeV2Checkpoints(checkpoint_prefixes: string, destination_prefix: string);
         delete_old_dirs: bool = true; allow_missing_files: bool = false",
        merge_shape,
        merge,
    )
    .stateful(),
];

fn check_lists(infer: &Infer, count: usize) -> Result<()> {
    infer.shape(0).with_rank::<0>()?;
    (1..3).try_for_each(|input| infer.shape(input).merge(&PartialShape::known(&[count])).map(drop))
}

fn restore_shape(infer: &mut Infer) -> Result<()> {
    check_lists(infer, infer.outputs.len())?;
    let slices = infer.value(2).map_or(&[][..], Tensor::values::<ByteString>);
    for (output, text) in infer.outputs.iter_mut().zip(slices) {
        if let Some(region) = Region::parse(text)? {
            output.shape = PartialShape::known(&region.shape());
        }
    }
    Ok(())
}

fn merge_shape(infer: &mut Infer) -> Result<()> {
    infer.shape(0).with_rank::<1>()?;
    infer.shape(1).with_rank::<0>().map(drop)
}

/// The name and region of each of `count` tensors.
fn keys(inputs: &[Tensor], count: usize) -> Result<Vec<(&ByteString, Option<Region>)>> {
    let (names, slices) = (inputs[1].values::<ByteString>(), inputs[2].values::<ByteString>());
    let lengths = [names.len(), slices.len()];
    ensure!(
        lengths == [count; 2],
        "{count} tensors need as many names and slices, not {lengths:?}"
    );
    names.iter().zip(slices).map(|(name, text)| Ok((name, Region::parse(text)?))).collect()
}

fn restore(setup: &Setup) -> KernelResult {
    let (permissions, dtypes) =
        (setup.environment.permissions.clone(), setup.attrs.dtypes("dtypes")?);
    kernel(move |call| {
        let (prefix, check) =
            (path_in(&call.inputs[0])?, |path: &Path| permissions.check_read(path));
        let is_trusted = permissions.checkpoint.as_ref() == Some(&prefix);
        let reader = Reader::open(&prefix, if is_trusted { UNGUARDED } else { &check })?;
        let read = |((name, region), &wanted): ((&ByteString, Option<Region>), &DType)| {
            let tensor = reader.read(name, region.as_ref())?;
            let (name, stored) = (String::from_utf8_lossy(name), tensor.dtype());
            ensure!(stored == wanted, "'{name}' is {stored} in the checkpoint, not {wanted}");
            Ok(tensor)
        };
        keys(call.inputs, dtypes.len())?
            .into_iter()
            .zip(&dtypes)
            .map(read)
            .collect::<Result<Vec<_>>>()
    })
}

fn save(setup: &Setup) -> KernelResult {
    let permissions = setup.environment.permissions.clone();
    kernel(move |call| {
        let tensors = &call.inputs[3..];
        let keys = keys(call.inputs, tensors.len())?;
        let mut writer = Writer::create(&permissions.check_write(path_in(&call.inputs[0])?)?)?;
        for ((name, region), tensor) in keys.into_iter().zip(tensors) {
            writer.add(name, tensor, region.as_ref())?;
        }
        writer.finish()
    })
}

fn merge(setup: &Setup) -> KernelResult {
    let permissions = setup.environment.permissions.clone();
    let remove_folders = setup.attrs.bool("delete_old_dirs")?;
    let skip_missing = setup.attrs.bool("allow_missing_files")?;
    kernel(move |call| {
        let destination = permissions.check_write(path_in(&call.inputs[1])?)?;
        let sources = call.inputs[0].values::<ByteString>().iter();
        let sources = sources.map(|source| permissions.check_write(local_path(source)?));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        checkpoint::merge(&sources, &destination, skip_missing, &|path| {
            permissions.check_read(path)
        })?;
        for source in sources.iter().filter(|_| remove_folders) {
            // Only an empty folder goes, so never the destination's.
            let _ = std::fs::remove_dir(folder_of(source));
        }
        Ok(())
    })
}
