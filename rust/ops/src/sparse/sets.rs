//! Sets, each of which is the last axis of a dense or sparse tensor.

use std::collections::{BTreeMap, BTreeSet};

use super::entries::sparse_outputs;
use super::groups::{Groups, position_in};
use crate::array::arguments::{joined, size_vector};
use crate::array::runs::{join, take};
use crate::prelude::*;

macro_rules! operation {
    ($head:literal) => {
        Op::new(
            concat!(
                $head,
                " -> result_indices: int64, result_values: T, result_shape: int64;
                 set_operation: string; validate_indices: bool = true;
                 T: {int8, int16, int32, int64, uint8, uint16, string}"
            ),
            combined_shape,
            combine,
        )
    };
}

pub(crate) const OPS: &[Op] = &[
    operation!("DenseToDenseSetOperation(set1: T, set2: T)"),
    operation!(
        "DenseToSparseSetOperation(set1: T, set2_indices: int64, set2_values: T, set2_shape: int64)"
    ),
    operation!(
        "SparseToSparseSetOperation(set1_indices: int64, set1_values: T, set1_shape: int64,
         set2_indices: int64, set2_values: T, set2_shape: int64)"
    ),
    Op::new(
        "SetSize(set_indices: int64, set_values: T, set_shape: int64) -> size: int32;
         validate_indices: bool = true; T: {int8, int16, int32, int64, uint8, uint16, string}",
        shapes::unknown,
        size,
    ),
];

fn combined_shape(infer: &mut Infer) -> Result<()> {
    let (dense, sparse) = (|at| infer.shape(at).rank(), |at| infer.shape(at).dim(0));
    let rank = match infer.inputs.len() {
        2 => merge_dims(dense(0), dense(1))?,
        4 => merge_dims(dense(0), sparse(3))?,
        _ => merge_dims(sparse(2), sparse(5))?,
    };
    ensure!(rank.is_none_or(|rank| rank >= 2), "sets must have at least rank 2");
    sparse_outputs(infer, [None, rank])
}

fn size(setup: &Setup) -> KernelResult {
    let validates = setup.attrs.bool("validate_indices")?;
    kernel(move |call| {
        let sets = Groups::of_sparse(call.inputs, validates)?;
        let mut sizes = Tensor::zeros(DType::I32, sets.outer())?;
        for (place, members) in &sets.members {
            let distinct: BTreeSet<_> = members.iter().map(|member| member.0).collect();
            sizes.values_mut()[position_in(sets.outer(), place)] = distinct.len() as i32;
        }
        Ok(sizes)
    })
}

fn combine(setup: &Setup) -> KernelResult {
    let validates = setup.attrs.bool("validate_indices")?;
    // Whether a value is kept, given which of the two sets hold it.
    let keeps: fn([bool; 2]) -> bool = match &*setup.attrs.text("set_operation")?.to_lowercase() {
        "a-b" => |[_, second]| !second,
        "b-a" => |[first, _]| !first,
        "intersection" => |[first, second]| first && second,
        "union" => |_| true,
        other => return Err(invalid!("'{other}' is not a-b, b-a, intersection or union")),
    };
    kernel(move |call| {
        let (first, second) = call.inputs.split_at(if call.inputs.len() == 6 { 3 } else { 1 });
        let [first, second] = [first, second].map(|inputs| match inputs {
            [dense] => Groups::of_dense(dense),
            sparse => Groups::of_sparse(sparse, validates),
        });
        let sets = [first?, second?];
        let [outer, other] = sets.each_ref().map(Groups::outer);
        ensure!(outer == other, "there are sets in the shapes {outer:?} and {other:?}");
        // For each group and value: the sets that hold it, and its position among the values of both.
        let mut found = BTreeMap::<_, BTreeMap<_, ([bool; 2], usize)>>::new();
        for (side, first_position) in [0, sets[0].values.len()].into_iter().enumerate() {
            for (place, members) in &sets[side].members {
                let group = found.entry(place).or_default();
                for &(key, at) in members {
                    group.entry(key).or_insert(([false; 2], first_position + at)).0[side] = true;
                }
            }
        }
        let (mut indices, mut positions, mut widest) = (Vec::new(), Vec::new(), 0);
        for (place, group) in found {
            for (column, (_, at)) in group.into_values().filter(|held| keeps(held.0)).enumerate() {
                indices.extend(place.iter().chain([&column]).map(|&index| index as i64));
                positions.push(at);
                widest = widest.max(column + 1);
            }
        }
        let flat = |side: usize| sets[side].values.clone().reshape(&[sets[side].values.len()]);
        let parts = [flat(0)?, flat(1)?];
        let all = join(&parts, &[parts[0].len() + parts[1].len()], 0, call.pool)?;
        Ok([
            Tensor::from_slice(&[positions.len(), outer.len() + 1], &indices)?,
            take(&all, 0, &positions, call.pool)?,
            size_vector(DType::I64, &joined(&[outer, &[widest]]))?,
        ])
    })
}
