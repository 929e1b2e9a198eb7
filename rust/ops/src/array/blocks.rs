//! Ops that move blocks of an image into the batch or the channels, and back.

use tinytf_compute::Pool;

use super::arguments::*;
use super::layout::permute;
use super::pad::{margins, pad, padded, unpadded};
use super::runs::{ABSENT, Picks};
use super::window::Window;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "SpaceToBatchND(input: T, block_shape: Tblock_shape, paddings: Tpaddings) -> output: T;
         Tblock_shape: index = int32; Tpaddings: index = int32",
        |infer| batch_shape(infer, Toward::Batch),
        |setup| batch_kernel(setup, Toward::Batch),
    ),
    Op::new(
        "SpaceToBatch(input: T, paddings: Tpaddings) -> output: T; Tpaddings: index = int32;
         block_size: int",
        |infer| batch_shape(infer, Toward::Batch),
        |setup| batch_kernel(setup, Toward::Batch),
    ),
    Op::new(
        "BatchToSpaceND(input: T, block_shape: Tblock_shape, crops: Tcrops) -> output: T;
         Tblock_shape: index = int32; Tcrops: index = int32",
        |infer| batch_shape(infer, Toward::Space),
        |setup| batch_kernel(setup, Toward::Space),
    ),
    Op::new(
        "BatchToSpace(input: T, crops: Tidx) -> output: T; block_size: int; Tidx: index = int32",
        |infer| batch_shape(infer, Toward::Space),
        |setup| batch_kernel(setup, Toward::Space),
    ),
    Op::new(
        "SpaceToDepth(input: T) -> output: T; block_size: int;
         data_format: {'NHWC', 'NCHW'} = 'NHWC'",
        |infer| {
            infer.output(PartialShape::new(Depth::new(infer.attrs, true)?.dims(infer.shape(0))?))
        },
        |setup| Depth::new(setup.attrs, true)?.kernel(),
    ),
    Op::new(
        "DepthToSpace(input: T) -> output: T; block_size: int;
         data_format: {'NHWC', 'NCHW'} = 'NHWC'",
        |infer| {
            infer.output(PartialShape::new(Depth::new(infer.attrs, false)?.dims(infer.shape(0))?))
        },
        |setup| Depth::new(setup.attrs, false)?.kernel(),
    ),
    Op::new(
        "ExtractImagePatches(images: T) -> patches: T; ksizes: list(int); strides: list(int);
         rates: list(int); T: {number, bool}; padding: {'SAME', 'VALID'}",
        patches_shape,
        extract_patches,
    ),
];

#[derive(Clone, Copy)]
enum Toward {
    Batch,
    Space,
}

fn block_size(attrs: &Attrs) -> Result<usize> {
    let size = attrs.size("block_size")?;
    ensure!(size >= 2 && size <= i32::MAX as usize, "block_size must be at least 2, not {size}");
    Ok(size)
}

fn block_shape(tensor: &Tensor) -> Result<Shape> {
    tensor.dims::<1>("block_shape")?;
    let block = tensor.to_shape()?;
    ensure!(!block.contains(&0), "block_shape must be positive, not {block:?}");
    Ok(block)
}

/// The sizes after a move between space and batch.
fn moved_dims(
    toward: Toward,
    dims: &[Dim],
    block: &[usize],
    margins: Option<&[[usize; 2]]>,
) -> Result<Vec<Dim>> {
    ensure!(dims.len() > block.len(), "a block of {block:?} needs a rank over {}", block.len());
    let mut moved = dims.to_vec();
    moved[0] = match toward {
        Toward::Batch => multiply_dims(dims[0], Some(product(block))),
        Toward::Space => divide_dim(dims[0], product(block))?,
    };
    for (axis, (dim, &side)) in moved[1..].iter_mut().zip(block).enumerate() {
        *dim = match (toward, margins) {
            (_, None) => None,
            (Toward::Batch, Some(margins)) => divide_dim(padded(*dim, margins[axis])?, side)?,
            (Toward::Space, Some(margins)) => {
                unpadded(multiply_dims(*dim, Some(side)), margins[axis])?
            }
        };
    }
    Ok(moved)
}

fn batch_shape(infer: &mut Infer, toward: Toward) -> Result<()> {
    let last = infer.inputs.len() - 1;
    let (shape, count, block) = match last {
        1 => {
            let block = Shape::from_elem(block_size(infer.attrs)?, 2);
            (PartialShape::new(dims_of_rank(infer.shape(0), 4)?), Some(2), Some(block))
        }
        _ => (
            infer.shape(0).clone(),
            vector_length(infer, 1)?,
            infer.value(1).map(block_shape).transpose()?,
        ),
    };
    infer.shape(last).merge(&PartialShape::new([count, Some(2)]))?;
    let (Some(dims), Some(count)) = (shape.dims(), count) else { return Ok(()) };
    let Some(block) = block else {
        return infer.output(PartialShape::of_rank(count + 1).concat(&shape.skip(count + 1)?));
    };
    let margins =
        infer.value(last).map(|matrix| margins(matrix, count, "the margins")).transpose()?;
    infer.output(PartialShape::new(moved_dims(toward, dims, &block, margins.as_deref())?))
}

fn known_dims(shape: &[usize]) -> Vec<Dim> {
    shape.iter().copied().map(Some).collect()
}

/// Sizes that were worked out from known ones, and so are unknown only if they overflowed.
fn known_sizes(dims: &[Dim]) -> Result<Shape> {
    dims.iter().copied().collect::<Option<_>>().ok_or_else(|| invalid!("the result is too large"))
}

fn batch_kernel(setup: &Setup, toward: Toward) -> KernelResult {
    let side = (setup.inputs.len() == 2).then(|| block_size(setup.attrs)).transpose()?;
    kernel(move |call| {
        let input = call.take(0);
        let block = match side {
            Some(side) => input.dims::<4>("the input").map(|_| Shape::from_elem(side, 2))?,
            None => block_shape(&call.inputs[1])?,
        };
        let role = if matches!(toward, Toward::Batch) { "paddings" } else { "crops" };
        let given = margins(&call.inputs[call.inputs.len() - 1], block.len(), role)?;
        let shape =
            known_sizes(&moved_dims(toward, &known_dims(input.shape()), &block, Some(&given))?)?;
        if element_count(&shape)? == 0 {
            return Tensor::zeros(input.dtype(), &shape);
        }
        let mut margins = vec![[0, 0]; shape.len()];
        margins[1..=given.len()].copy_from_slice(&given);
        match toward {
            Toward::Batch => {
                space_to_batch(pad(&input, &margins, None, call.pool)?, &block, &shape, call.pool)
            }
            Toward::Space => batch_to_space(input, &block, &margins, &shape, call.pool),
        }
    })
}

fn space_to_batch(input: Tensor, block: &[usize], shape: &[usize], pool: Pool) -> Result<Tensor> {
    let (given, count) = (input.shape(), block.len());
    let strides: Vec<_> = strides(given).iter().map(|&stride| stride as isize).collect();
    let offsets = (0..count).map(|at| (block[at], strides[at + 1]));
    let blocks = (0..count).map(|at| (shape[at + 1], strides[at + 1] * block[at] as isize));
    let axes =
        offsets.chain([(given[0], strides[0])]).chain(blocks).chain([(strides[count] as usize, 1)]);
    Window::new(0, axes).read(&input, shape, pool)
}

fn batch_to_space(
    input: Tensor,
    block: &[usize],
    crops: &[[usize; 2]],
    shape: &[usize],
    pool: Pool,
) -> Result<Tensor> {
    let (count, given) = (block.len(), Shape::from_slice(input.shape()));
    let parted = input.reshape(&joined(&[block, &shape[..1], &given[1..]]))?;
    let interleaved = (0..count).flat_map(|at| [count + 1 + at, at]);
    let order: Positions =
        [count].into_iter().chain(interleaved).chain(2 * count + 1..parted.rank()).collect();
    let uncropped: Shape = shape.iter().zip(crops).map(|(size, [a, b])| size + a + b).collect();
    let corner: Shape = crops.iter().map(|[before, _]| *before).collect();
    Window::boxed(&uncropped, &corner, shape).read(&permute(&parted, &order, pool)?, shape, pool)
}

#[derive(Clone, Copy)]
struct Depth {
    side: usize,
    deepens: bool,
    channels_first: bool,
}

impl Depth {
    fn new(attrs: &Attrs, deepens: bool) -> Result<Self> {
        let channels_first = attrs.text("data_format")? == "NCHW";
        Ok(Self { side: block_size(attrs)?, deepens, channels_first })
    }

    fn dims(self, shape: &PartialShape) -> Result<[Dim; 4]> {
        let mut dims = shape.with_rank::<4>()?;
        for (axis, dim) in dims.iter_mut().enumerate().skip(1) {
            let is_depth = axis == if self.channels_first { 1 } else { 3 };
            let factor = if is_depth { self.side * self.side } else { self.side };
            *dim = match is_depth == self.deepens {
                true => multiply_dims(*dim, Some(factor)),
                false => divide_dim(*dim, factor)?,
            };
        }
        Ok(dims)
    }

    fn kernel(self) -> KernelResult {
        kernel(move |call| {
            let (input, side) = (call.take(0), self.side);
            let ([batch, a, b, c], shape) =
                (input.dims::<4>("the input")?, PartialShape::known(input.shape()));
            let shape = known_sizes(&self.dims(&shape)?)?;
            let (parts, order) = match (self.deepens, self.channels_first) {
                (true, false) => ([batch, a / side, side, b / side, side, c], [0, 1, 3, 2, 4, 5]),
                (true, true) => ([batch, a, b / side, side, c / side, side], [0, 3, 5, 1, 2, 4]),
                (false, false) => ([batch, a, b, side, side, shape[3]], [0, 1, 3, 2, 4, 5]),
                (false, true) => ([batch, side, side, shape[1], b, c], [0, 3, 4, 1, 5, 2]),
            };
            permute(&input.reshape(&parts)?, &order, call.pool)?.reshape(&shape)
        })
    }
}

/// How patches lie along one axis of an image.
#[derive(Clone, Copy)]
struct PatchAxis {
    taps: usize,
    stride: usize,
    rate: usize,
    is_padded: bool,
}

impl PatchAxis {
    fn rows_and_columns(attrs: &Attrs) -> Result<[Self; 2]> {
        let spatial = |name| match attrs.sizes(name)?[..] {
            [1, rows, columns, 1]
                if rows.min(columns) > 0 && rows.max(columns) <= i32::MAX as usize =>
            {
                Ok([rows, columns])
            }
            [batch, _, _, depth] if (batch, depth) != (1, 1) => {
                Err(status!(Unimplemented, "{name} must be 1 for the batch and the channels"))
            }
            ref other => Err(invalid!("{name} must be 4 positive numbers, not {other:?}")),
        };
        let (taps, strides, rates) = (spatial("ksizes")?, spatial("strides")?, spatial("rates")?);
        let is_padded = attrs.text("padding")? == "SAME";
        Ok([0, 1].map(|at| Self {
            taps: taps[at],
            stride: strides[at],
            rate: rates[at],
            is_padded,
        }))
    }

    fn span(self) -> usize {
        (self.taps - 1) * self.rate + 1
    }

    fn count(self, size: usize) -> Result<usize> {
        let room = if self.is_padded {
            Some(size + self.stride - 1)
        } else {
            (size + self.stride).checked_sub(self.span())
        };
        Ok(room
            .ok_or_else(|| invalid!("a patch of {} does not fit a size of {size}", self.span()))?
            / self.stride)
    }

    /// The index of a patch's tap, unless that lies in the padding.
    fn index(self, size: usize, count: usize, patch: usize, tap: usize) -> Option<usize> {
        let before = ((count - 1) * self.stride + self.span()).saturating_sub(size) / 2;
        (patch * self.stride + tap * self.rate).checked_sub(before).filter(|&index| index < size)
    }
}

fn patches_shape(infer: &mut Infer) -> Result<()> {
    let [batch, height, width, depth] = infer.shape(0).with_rank()?;
    let [rows, columns] = PatchAxis::rows_and_columns(infer.attrs)?;
    let depth = multiply_dims(depth, Some(rows.taps * columns.taps));
    let (height, width) = match height.zip(width) {
        Some((height, width)) => (Some(rows.count(height)?), Some(columns.count(width)?)),
        None => (None, None),
    };
    infer.output(PartialShape::new([batch, height, width, depth]))
}

fn extract_patches(setup: &Setup) -> KernelResult {
    let [rows, columns] = PatchAxis::rows_and_columns(setup.attrs)?;
    kernel(move |call| {
        let images = &call.inputs[0];
        let [batch, height, width, run_len] = images.dims("images")?;
        let (down, across, taps) =
            (rows.count(height)?, columns.count(width)?, rows.taps * columns.taps);
        let shape = [batch, down, across, taps.saturating_mul(run_len)];
        if element_count(&shape)? == 0 {
            return Tensor::zeros(images.dtype(), &shape);
        }
        let mut positions = budget::with_room(down * across * taps)?;
        for patch in 0..down * across {
            for row_tap in 0..rows.taps {
                let row = rows.index(height, down, patch / across, row_tap);
                positions.extend((0..columns.taps).map(|tap| {
                    let column = columns.index(width, across, patch % across, tap);
                    row.zip(column).map_or(ABSENT, |(row, column)| row * width + column)
                }));
            }
        }
        let picks = Picks { positions: &positions, limit: height * width, run_len, fill: None };
        picks.read(images, &shape, call.pool)
    })
}
