//! A box within a partitioned tensor.

use std::ops::Range;

use tinytf_tensor::{
    ByteString, DType, Result, Shape, Tensor, element_count, ensure, invalid, strides,
};

use crate::proto::TensorSliceProto;
use crate::proto::tensor_slice_proto::{Extent, extent::HasLengthHack};

#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub full_shape: Shape,
    /// A start and length for each axis, or `None` for all of it. Keys tell the two apart.
    extents: Vec<Option<(usize, usize)>>,
}

impl Region {
    fn new(full_shape: Shape, extents: Vec<Option<(usize, usize)>>) -> Result<Self> {
        element_count(&full_shape)?;
        let fits = |(extent, &size): (&Option<(usize, usize)>, _)| {
            extent.is_none_or(|(start, len)| start <= size && len <= size - start)
        };
        ensure!(
            extents.len() == full_shape.len() && extents.iter().zip(&full_shape).all(fits),
            "a slice does not lie within shape {full_shape:?}"
        );
        Ok(Self { full_shape, extents })
    }

    pub(super) fn whole(shape: &[usize]) -> Self {
        Self { full_shape: shape.into(), extents: vec![None; shape.len()] }
    }

    /// Reads `4 6 0,2:-`: the full shape, then `start,length` or `-` for each axis. An empty
    /// text means a whole tensor.
    pub fn parse(text: &[u8]) -> Result<Option<Self>> {
        if text.is_empty() {
            return Ok(None);
        }
        let text = String::from_utf8_lossy(text);
        let extent = |part: &str| match part.split_once(',') {
            Some((start, len)) => Some(Some((start.parse().ok()?, len.parse().ok()?))),
            None => (part == "-").then_some(None),
        };
        let parts = text.rsplit_once(' ').and_then(|(sizes, extents)| {
            let sizes = sizes.split(' ').map(|size| size.parse().ok());
            Some((
                sizes.collect::<Option<_>>()?,
                extents.split(':').map(extent).collect::<Option<_>>()?,
            ))
        });
        let (shape, extents) =
            parts.ok_or_else(|| invalid!("'{text}' is no shape and slice, such as '4 6 0,2:-'"))?;
        Self::new(shape, extents).map(Some).map_err(|error| error.note(text))
    }

    pub(super) fn from_proto(full_shape: &[usize], proto: &TensorSliceProto) -> Result<Self> {
        // A negative number becomes one that does not fit.
        let extent = |extent: &Extent| match extent.has_length_hack {
            None | Some(HasLengthHack::Length(-1)) => None,
            Some(HasLengthHack::Length(len)) => Some((extent.start as usize, len as usize)),
        };
        Self::new(full_shape.into(), proto.extent.iter().map(extent).collect())
    }

    pub(super) fn to_proto(&self) -> TensorSliceProto {
        let extent = |extent: &Option<(usize, usize)>| Extent {
            start: extent.map_or(0, |(start, _)| start as i64),
            has_length_hack: extent.map(|(_, len)| HasLengthHack::Length(len as i64)),
        };
        TensorSliceProto { extent: self.extents.iter().map(extent).collect() }
    }

    fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let sizes = self.extents.iter().zip(&self.full_shape);
        sizes.map(|(extent, &size)| extent.map_or(0..size, |(start, len)| start..start + len))
    }

    pub fn shape(&self) -> Shape {
        self.ranges().map(|range| range.len()).collect()
    }

    pub(super) fn len(&self) -> usize {
        self.shape().iter().product()
    }

    pub(super) fn is_whole(&self) -> bool {
        self.shape() == self.full_shape
    }

    pub(super) fn intersect(&self, other: &Self) -> Self {
        let common = self.ranges().zip(other.ranges()).map(|(ours, theirs)| {
            let start = ours.start.max(theirs.start);
            Some((start, ours.end.min(theirs.end).saturating_sub(start)))
        });
        Self { full_shape: self.full_shape.clone(), extents: common.collect() }
    }

    /// The index's key for this slice of `name`. Keys sort as their parts do, slices first.
    pub(super) fn key(&self, name: &[u8]) -> Vec<u8> {
        let mut key = vec![0];
        for &byte in name {
            key.push(byte);
            if matches!(byte, 0 | 0xff) {
                key.push(!byte);
            }
        }
        key.extend([0, 1]);
        match self.extents.len() {
            0 => key.push(0),
            rank => key.extend([1, rank as u8]),
        }
        for extent in &self.extents {
            let (start, len) = extent.map_or((0, -1), |(start, len)| (start as i64, len as i64));
            push_ordered(&mut key, start);
            push_ordered(&mut key, len);
        }
        key
    }

    /// Copies this region between two tensors, each of which holds a region around it.
    pub(super) fn copy(&self, from: (&Tensor, &Self), to: (&mut Tensor, &Self)) {
        let shape = self.shape();
        let run = shape.last().copied().unwrap_or(1);
        let locator = |outer: &Self| {
            let (steps, shape) = (strides(&outer.shape()), shape.clone());
            let corner = self.ranges().zip(outer.ranges()).map(|(a, b)| a.start - b.start);
            let corner: Shape = corner.collect();
            move |mut position: usize| {
                (0..shape.len()).rev().fold(0, |offset, axis| {
                    let index = position % shape[axis];
                    position /= shape[axis];
                    offset + (corner[axis] + index) * steps[axis]
                })
            }
        };
        let (locate_source, locate_target) = (locator(from.1), locator(to.1));
        let width = from.0.dtype().width();
        for position in (0..self.len()).step_by(run.max(1)) {
            let (source, target) = (locate_source(position), locate_target(position));
            if from.0.dtype() == DType::String {
                to.0.values_mut::<ByteString>()[target..][..run]
                    .clone_from_slice(&from.0.values()[source..][..run]);
            } else {
                to.0.bytes_mut()[target * width..][..run * width]
                    .copy_from_slice(&from.0.bytes()[source * width..][..run * width]);
            }
        }
    }
}

/// `n` bytes hold `7n` bits of a signed number, after `n` bits that are the opposite of its sign.
fn push_ordered(key: &mut Vec<u8>, number: i64) {
    let magnitude = if number < 0 { !number } else { number };
    let len = (i64::BITS + 1 - magnitude.leading_zeros()).div_ceil(7) as usize;
    let marked = i128::from(number) ^ (((1 << len) - 1) << (7 * len));
    key.extend(&marked.to_be_bytes()[16 - len..]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_sort_as_their_encodings() {
        let encode = |number| {
            let mut key = Vec::new();
            push_ordered(&mut key, number);
            key
        };
        let numbers = [-1, 0, 63, 64, 8191, 8192, 1 << 40, i64::MAX];
        assert!(numbers.map(encode).is_sorted_by(|a, b| a < b));
        assert_eq!([encode(-1), encode(64)], [vec![0x7f], vec![0xc0, 0x40]]);
    }

    #[test]
    fn a_slice_must_fit_its_shape() {
        assert_eq!(Region::parse(b"4 6 1,2:-").unwrap().unwrap().shape().as_slice(), [2, 6]);
        for text in ["4 3,2", "4 6 -", "4", "4 -1,2", "x -"] {
            assert!(Region::parse(text.as_bytes()).is_err(), "{text}");
        }
    }
}
