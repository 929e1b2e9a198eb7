//! Running totals along an axis.

use num_traits::Float;

use super::number::{Number, by_type, larger, wide};
use crate::prelude::*;

macro_rules! scan {
    ($name:literal, $allowed:literal, $types:ident, $T:ident => $identity:expr, $combine:expr) => {
        Op::new(
            concat!(
                $name,
                "(x: T, axis: Tidx) -> out: T; exclusive: bool = false; reverse: bool = false; T: ",
                $allowed,
                "; Tidx: index = int32"
            ),
            shapes::unchanged,
            |setup| {
                let order = [setup.attrs.bool("exclusive")?, setup.attrs.bool("reverse")?];
                wide(setup, move |call| {
                    by_type!(call.inputs[0].dtype(), $types, $T => {
                        scan(call, order, $identity, $combine)
                    })
                })
            },
        )
    };
}

pub(super) const OPS: &[Op] = &[
    scan!("Cumsum", "number", number, T => T::of(0.0), T::plus),
    scan!("Cumprod", "number", number, T => T::of(1.0), T::times),
    scan!("CumulativeLogsumexp", "floating", float, T => T::NEG_INFINITY, log_add_exp),
];

fn log_add_exp<T: Float>(a: T, b: T) -> T {
    let peak = larger(a, b);
    if peak.is_finite() { peak + (-(a - b).abs()).exp().ln_1p() } else { peak }
}

fn scan<T: Number>(
    call: &mut Call,
    [exclusive, reverse]: [bool; 2],
    identity: T,
    combine: impl Fn(T, T) -> T,
) -> Result<Tensor> {
    call.inputs[1].dims::<0>("the axis")?;
    let axis = resolve_axis(call.inputs[1].to_int()?, call.inputs[0].rank())?;
    let mut x = call.take(0).into_unique()?;
    if x.is_empty() {
        return Ok(x);
    }
    let (count, inner) = (x.shape()[axis], x.shape()[axis + 1..].iter().product());
    let mut totals = vec![identity; inner];
    for block in x.values_mut::<T>().chunks_mut(count * inner) {
        totals.fill(identity);
        for step in 0..count {
            let row = if reverse { count - 1 - step } else { step };
            for (value, total) in block[row * inner..].iter_mut().zip(&mut totals) {
                let before = std::mem::replace(total, combine(*total, *value));
                *value = if exclusive { before } else { *total };
            }
        }
    }
    Ok(x)
}
