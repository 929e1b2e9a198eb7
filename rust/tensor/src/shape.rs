//! Arithmetic on fully known shapes.

use smallvec::SmallVec;

use crate::{Result, ensure, invalid};

pub type Shape = SmallVec<[usize; 4]>;

/// The most axes that a tensor has, as in TensorFlow.
pub const MAX_RANK: usize = 254;

/// The number of elements. Fails if it, or the product of the non-zero sizes, overflows, so
/// any product of a tensor's sizes is safe to compute.
#[inline]
pub fn element_count(shape: &[usize]) -> Result<usize> {
    ensure!(shape.len() <= MAX_RANK, "rank {} is over the limit of {MAX_RANK}", shape.len());
    let product = shape
        .iter()
        .try_fold(1usize, |product, &size| product.checked_mul(size.max(1)))
        .filter(|&product| product <= isize::MAX as usize)
        .ok_or_else(|| invalid!("shape {shape:?} has too many elements"))?;
    Ok(if shape.contains(&0) { 0 } else { product })
}

/// Row-major strides, in elements.
pub fn strides(shape: &[usize]) -> Shape {
    let mut strides = Shape::from_elem(1, shape.len());
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis] * shape[axis];
    }
    strides
}

/// The position of an axis that may count from the end.
pub fn resolve_axis(axis: i64, rank: usize) -> Result<usize> {
    let count = rank as i64;
    ensure!((-count..count).contains(&axis), "axis {axis} is out of range for rank {rank}");
    Ok(if axis < 0 { axis + count } else { axis } as usize)
}

/// The shape that two shapes broadcast to, by numpy's rules.
pub fn broadcast_shapes(left: &[usize], right: &[usize]) -> Result<Shape> {
    let (long, short) = if left.len() >= right.len() { (left, right) } else { (right, left) };
    let mut shape = Shape::from_slice(long);
    for (size, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *size == 1 {
            *size = other;
        }
        ensure!(other == *size || other == 1, "Incompatible shapes: {left:?} vs. {right:?}");
    }
    Ok(shape)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_shape_cannot_hide_an_overflow() {
        assert_eq!(element_count(&[3, 0, 2]), Ok(0));
        assert!(element_count(&[1 << 40, 0, 1 << 40]).is_err());
    }

    #[test]
    fn broadcasting_aligns_the_last_axes() {
        assert_eq!(broadcast_shapes(&[4, 1], &[2, 1, 0]).unwrap().as_slice(), [2, 4, 0]);
        assert!(broadcast_shapes(&[2], &[3]).is_err());
    }
}
