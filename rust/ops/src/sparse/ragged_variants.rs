//! Ragged tensors inside variants, which is how loops and datasets pass their rows.

use super::ragged::nested_splits;
use crate::array::arguments::*;
use crate::array::concat;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "RaggedTensorToVariant(rt_nested_splits: RAGGED_RANK * Tsplits, rt_dense_values: Tvalues)
         -> encoded_ragged: variant; Tsplits: index = int64; batched_input: bool",
        encoded_shape,
        encode,
    ),
    Op::new(
        "RaggedTensorFromVariant(encoded_ragged: variant)
         -> output_nested_splits: output_ragged_rank * Tsplits, output_dense_values: Tvalues;
         input_ragged_rank: int; Tsplits: index = int64",
        decoded_shape,
        decode,
    ),
];

/// With no splits, it is a dense tensor.
pub(crate) struct Ragged {
    splits: Vec<Shape>,
    values: Tensor,
    _charge: budget::Charge,
}

impl Ragged {
    fn variant(splits: Vec<Shape>, values: Tensor) -> Result<Tensor> {
        let split_bytes = splits.iter().map(|level| size_of_val(&level[..])).sum::<usize>();
        let _charge = budget::Charge::new(size_of::<Self>() + split_bytes)?;
        Ok(Tensor::variant(Self { splits, values, _charge }))
    }

    /// The size of one level: the rows that its splits make, or the values.
    fn len(&self, level: usize) -> usize {
        self.splits.get(level).map_or_else(|| self.values.shape()[0], |splits| splits.len() - 1)
    }
}

fn encoded_shape(infer: &mut Infer) -> Result<()> {
    if !infer.attrs.bool("batched_input")? {
        return shapes::scalar(infer);
    }
    let first = infer.shape(0).dim(0);
    let rows = if infer.inputs.len() == 1 { first } else { first.and_then(|n| n.checked_sub(1)) };
    infer.output(PartialShape::new([rows]))
}

fn encode(setup: &Setup) -> KernelResult {
    let is_batched = setup.attrs.bool("batched_input")?;
    kernel(move |call| {
        let [splits @ .., values] = &*call.inputs else { unreachable!() };
        ensure!(values.dtype() != DType::Variant, "a ragged tensor cannot hold variants");
        let values = values.clone().into_unborrowed()?;
        let splits = if splits.is_empty() { Vec::new() } else { nested_splits(splits, &values)? };
        if !is_batched {
            return Ragged::variant(splits, values);
        }
        ensure!(values.rank() > 0, "the values must not be a scalar");
        let Some((outer, inner)) = splits.split_first() else {
            let row = |row| Ragged::variant(Vec::new(), values.row(row)?);
            return Tensor::variants(&values.shape()[..1], (0..values.shape()[0]).map(row));
        };
        let row = |ends: &[usize]| {
            let (mut start, mut end, mut own) = (ends[0], ends[1], Vec::new());
            for level in inner {
                own.push(level[start..=end].iter().map(|split| split - level[start]).collect());
                (start, end) = (level[start], level[end]);
            }
            let item = &values.shape()[1..];
            let part = values.view(start * product(item), &joined(&[&[end - start], item]))?;
            Ragged::variant(own, part)
        };
        Tensor::variants(&[outer.len() - 1], outer.windows(2).map(row))
    })
}

fn decoded_shape(infer: &mut Infer) -> Result<()> {
    infer.outputs(vec![PartialShape::of_rank(1); infer.outputs.len() - 1])
}

fn decode(setup: &Setup) -> KernelResult {
    let (stated, total) = (setup.attrs.int("input_ragged_rank")?, setup.outputs.len() - 1);
    let (splits_dtype, dtype) = (setup.attrs.dtype("Tsplits")?, setup.output_dtype(total));
    kernel(move |call| {
        let (encoded, outer) = (&call.inputs[0], call.inputs[0].shape());
        let own = total.saturating_sub(outer.len());
        let is_dense = total == 0 && outer.len() == 1;
        ensure!(
            (is_dense || own + outer.len() == total) && [-1, own as i64].contains(&stated),
            "variants of shape {outer:?} and ragged rank {stated} do not make ragged rank {total}"
        );
        let items =
            (0..encoded.len()).map(|at| encoded.view(at, &[])).collect::<Result<Vec<_>>>()?;
        let parts = items.iter().map(Tensor::object::<Ragged>).collect::<Result<Vec<_>>>()?;
        for Ragged { splits, values, .. } in &parts {
            let (rank, held) = (splits.len(), values.dtype());
            ensure!(
                (rank, held) == (own, dtype) && (total == 0 || values.rank() > 0),
                "a variant holds {held} of ragged rank {rank}, not {dtype} of ragged rank {own}"
            );
        }
        // The length of each row, for each level.
        let mut lengths = Vec::new();
        for axis in 1..outer.len() {
            let mut rows = budget::with_room(element_count(&outer[..axis])?)?;
            rows.resize(product(&outer[..axis]), outer[axis]);
            lengths.push(rows);
        }
        if !outer.is_empty() && !is_dense {
            lengths.push(parts.iter().map(|part| part.len(0)).collect());
        }
        for level in 0..own {
            let rows = parts.iter().flat_map(|part| part.splits[level].windows(2));
            lengths.push(rows.map(|ends| ends[1] - ends[0]).collect());
        }
        let values: Vec<_> = parts.iter().map(|part| part.values.clone()).collect();
        let values = match &values[..] {
            [] => Tensor::zeros(dtype, &[0])?,
            _ if is_dense => crate::array::stack(&values, 0, call.pool)?,
            [only] => only.clone(),
            _ => concat(&values, 0, call.pool)?,
        };
        let splits = lengths.iter().map(|lengths| crate::text::row_splits(splits_dtype, lengths));
        splits.chain([Ok(values)]).collect::<Result<Vec<_>>>()
    })
}
