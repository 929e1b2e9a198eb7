//! Diagonals and bands of matrices.

use super::arguments::*;
use super::runs::{ABSENT, Picks, filled};
use super::window::Window;
use crate::prelude::*;

macro_rules! aligned {
    ($head:literal) => {
        concat!(
            $head,
            "; align: {'LEFT_RIGHT', 'RIGHT_LEFT', 'LEFT_LEFT', 'RIGHT_RIGHT'} = 'RIGHT_LEFT'"
        )
    };
}

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "Diag(diagonal: T) -> output: T; T: {floating, index, complex}",
        |infer| {
            dims_from_rank(infer.shape(0), 1)?;
            infer.output(infer.shape(0).concat(infer.shape(0)))
        },
        |_| kernel(diag),
    ),
    Op::new(
        "DiagPart(input: T) -> diagonal: T; T: {floating, index, complex}",
        |infer| infer.output(half_shape(infer.shape(0))?),
        |_| kernel(diag_part),
    ),
    Op::new("MatrixDiag(diagonal: T) -> output: T", build_shape, build),
    Op::new(
        "MatrixDiagV2(diagonal: T, k: int32, num_rows: int32, num_cols: int32, padding_value: T)
         -> output: T",
        build_shape,
        build,
    ),
    Op::new(
        aligned!(
            "MatrixDiagV3(diagonal: T, k: int32, num_rows: int32, num_cols: int32,
             padding_value: T) -> output: T"
        ),
        build_shape,
        build,
    ),
    Op::new("MatrixDiagPart(input: T) -> diagonal: T", part_shape, part),
    Op::new(
        "MatrixDiagPartV2(input: T, k: int32, padding_value: T) -> diagonal: T",
        part_shape,
        part,
    ),
    Op::new(
        aligned!("MatrixDiagPartV3(input: T, k: int32, padding_value: T) -> diagonal: T"),
        part_shape,
        part,
    ),
    Op::new("MatrixSetDiag(input: T, diagonal: T) -> output: T", set_shape, set),
    Op::new("MatrixSetDiagV2(input: T, diagonal: T, k: int32) -> output: T", set_shape, set),
    Op::new(
        aligned!("MatrixSetDiagV3(input: T, diagonal: T, k: int32) -> output: T"),
        set_shape,
        set,
    ),
    Op::new(
        "MatrixBandPart(input: T, num_lower: Tindex, num_upper: Tindex) -> band: T;
         Tindex: index = int64",
        shapes::unchanged,
        |_| kernel(band_part),
    ),
];

fn main_diagonal(len: usize) -> Window {
    Window::new(0, [(len, len as isize + 1)])
}

fn diag(call: &mut Call) -> Result<Tensor> {
    let values = &call.inputs[0];
    ensure!(values.rank() > 0, "the diagonal must not be a scalar");
    let mut output = Tensor::zeros(values.dtype(), &joined(&[values.shape(), values.shape()]))?;
    main_diagonal(values.len()).write(&mut output, values)?;
    Ok(output)
}

/// What is known of each half of a shape whose halves must be equal.
fn half_shape(shape: &PartialShape) -> Result<PartialShape> {
    let Some(dims) = shape.dims() else { return Ok(PartialShape::unknown()) };
    ensure!(
        !dims.is_empty() && dims.len() % 2 == 0,
        "shape {shape} must have a positive, even rank"
    );
    PartialShape::new(dims[..dims.len() / 2].iter().copied()).merge(&shape.skip(dims.len() / 2)?)
}

fn diag_part(call: &mut Call) -> Result<Tensor> {
    let input = &call.inputs[0];
    half_shape(&PartialShape::known(input.shape()))?;
    let shape = &input.shape()[..input.rank() / 2];
    main_diagonal(product(shape)).read(input, shape, call.pool)
}

/// The diagonals from `low` to `high`, where those above the main one are positive. Packed, they
/// are the rows of a matrix, the highest first.
#[derive(Clone, Copy, Default)]
struct Band {
    low: i64,
    high: i64,
}

/// Whether short diagonals above and below the main one are packed at the left of their rows.
#[derive(Clone, Copy)]
struct Alignment {
    above_left: bool,
    below_left: bool,
}

impl Alignment {
    fn new(attrs: &Attrs) -> Self {
        let align = attrs.text("align").unwrap_or("LEFT_LEFT");
        Self { above_left: align.starts_with("LEFT"), below_left: align.ends_with("LEFT") }
    }
}

impl Band {
    fn new(k: Option<&Tensor>) -> Result<Self> {
        let Some(k) = k else { return Ok(Self::default()) };
        match ints(k)?[..] {
            [only] if k.rank() <= 1 => Ok(Self { low: only, high: only }),
            [low, high] if k.rank() == 1 && low <= high => Ok(Self { low, high }),
            ref other => {
                Err(invalid!("k must be one diagonal or the lowest and highest, not {other:?}"))
            }
        }
    }

    /// The band that an optional input holds, if that is constant.
    fn known(infer: &Infer, input: usize) -> Result<Option<Self>> {
        match infer.inputs.get(input) {
            Some(Fact { value: None, .. }) => Ok(None),
            given => Self::new(given.and_then(|fact| fact.value.as_ref())).map(Some),
        }
    }

    fn count(self) -> usize {
        (self.high - self.low + 1) as usize
    }

    /// The length of the longest diagonal.
    fn width(self, rows: usize, columns: usize) -> Result<usize> {
        let (rows, columns) = (rows as i64, columns as i64);
        for k in [self.low, self.high] {
            ensure!(
                k == 0 || (-rows < k && k < columns),
                "a {rows} by {columns} matrix has no diagonal {k}"
            );
        }
        Ok((rows + self.high.min(0)).min(columns - self.low.max(0)) as usize)
    }

    /// The shape of the packed diagonals of matrices.
    fn packed_dims(self, matrices: &[Dim]) -> Result<PartialShape> {
        let [batch @ .., rows, columns] = matrices else {
            return Err(invalid!("the input must have at least rank 2, not {}", matrices.len()));
        };
        let width =
            rows.zip(*columns).map(|(rows, columns)| self.width(rows, columns)).transpose()?;
        let count = (self.count() > 1).then_some(Some(self.count()));
        Ok(PartialShape::new(batch.iter().copied().chain(count).chain([width])))
    }

    fn packed_shape(self, matrices: &[usize]) -> Result<Shape> {
        let dims: Vec<_> = matrices.iter().copied().map(Some).collect();
        Ok(self.packed_dims(&dims)?.to_shape().unwrap_or_default())
    }

    /// The shape of the matrices with these packed diagonals. `wanted` holds their rows and
    /// columns, where -1 is the fewest.
    fn matrix_dims(self, packed: &[Dim], wanted: Option<[i64; 2]>) -> Result<PartialShape> {
        let (batch, width) = match packed {
            [batch @ .., width] if self.count() == 1 => (batch, *width),
            [batch @ .., count, width] if count.is_none_or(|n| n == self.count()) => {
                (batch, *width)
            }
            _ => return Err(invalid!("the diagonals must be packed in {} rows", self.count())),
        };
        let sizes = match (width, wanted) {
            (Some(width), Some(wanted)) => {
                let least = [-self.high.min(0), self.low.max(0)];
                let least = least.map(|offset| offset.saturating_add_unsigned(width as u64));
                let sizes = match wanted {
                    [-1, -1] => [least[0].max(least[1]); 2],
                    _ => [0, 1].map(|at| if wanted[at] == -1 { least[at] } else { wanted[at] }),
                };
                ensure!(
                    sizes[0] >= least[0]
                        && sizes[1] >= least[1]
                        && (sizes[0] == least[0] || sizes[1] == least[1]),
                    "diagonals of length {width} do not fit a matrix of shape {sizes:?}"
                );
                sizes.map(|size| Some(size as usize))
            }
            (None, Some(wanted)) => wanted.map(|size| usize::try_from(size).ok()),
            _ => [None; 2],
        };
        Ok(PartialShape::new(batch.iter().copied().chain(sizes)))
    }

    /// The position in a matrix of `shape` of each packed element, and the matrix's size.
    fn positions(self, alignment: Alignment, shape: &[usize]) -> Result<(Vec<usize>, usize)> {
        let (rows, columns) = (shape[shape.len() - 2], shape[shape.len() - 1]);
        if shape.contains(&0) {
            return Ok((Vec::new(), 0));
        }
        let width = self.width(rows, columns)?;
        let mut positions = budget::with_room(width * self.count())?;
        for k in (self.low..=self.high).rev() {
            let (row, column) = ((-k).max(0) as usize, k.max(0) as usize);
            let len = (rows - row).min(columns - column);
            let is_left = (k >= 0 && alignment.above_left) || (k <= 0 && alignment.below_left);
            let offset = if is_left { 0 } else { width - len };
            positions.extend((0..width).map(|at| match at.checked_sub(offset) {
                Some(along) if along < len => (row + along) * columns + column + along,
                _ => ABSENT,
            }));
        }
        Ok((positions, rows * columns))
    }

    fn write(self, alignment: Alignment, mut matrices: Tensor, packed: &Tensor) -> Result<Tensor> {
        let (positions, limit) = self.positions(alignment, matrices.shape())?;
        Picks { positions: &positions, limit, run_len: 1, fill: None }
            .write(&mut matrices, packed)?;
        Ok(matrices)
    }
}

fn build_shape(infer: &mut Infer) -> Result<()> {
    let (Some(packed), Some(band)) = (dims_from_rank(infer.shape(0), 1)?, Band::known(infer, 1)?)
    else {
        return Ok(());
    };
    let wanted = match infer.inputs.len() {
        1 => Some([-1, -1]),
        _ => infer.int(2).zip(infer.int(3)).map(<[i64; 2]>::from),
    };
    infer.output(band.matrix_dims(packed, wanted)?)
}

fn build(setup: &Setup) -> KernelResult {
    let alignment = Alignment::new(setup.attrs);
    kernel(move |call| {
        let (packed, band) = (&call.inputs[0], Band::new(call.inputs.get(1))?);
        let size =
            |input, role| call.inputs.get(input).map_or(Ok(-1), |size| int_scalar(size, role));
        let wanted = [size(2, "num_rows")?, size(3, "num_cols")?];
        let dims: Vec<_> = packed.shape().iter().copied().map(Some).collect();
        let shape = band.matrix_dims(&dims, Some(wanted))?.to_shape().unwrap_or_default();
        let matrices = match call.inputs.get(4) {
            Some(padding) => padding.dims::<0>("padding_value").and(filled(&shape, padding))?,
            None => Tensor::zeros(packed.dtype(), &shape)?,
        };
        if packed.is_empty() { Ok(matrices) } else { band.write(alignment, matrices, packed) }
    })
}

fn part_shape(infer: &mut Infer) -> Result<()> {
    match (dims_from_rank(infer.shape(0), 2)?, Band::known(infer, 1)?) {
        (Some(matrices), Some(band)) => infer.output(band.packed_dims(matrices)?),
        _ => Ok(()),
    }
}

fn part(setup: &Setup) -> KernelResult {
    let alignment = Alignment::new(setup.attrs);
    kernel(move |call| {
        let (input, band, fill) =
            (&call.inputs[0], Band::new(call.inputs.get(1))?, call.inputs.get(2));
        ensure!(fill.is_none_or(|fill| fill.len() == 1), "padding_value must be a scalar");
        let shape = band.packed_shape(input.shape())?;
        let (positions, limit) = band.positions(alignment, input.shape())?;
        Picks { positions: &positions, limit, run_len: 1, fill }.read(input, &shape, call.pool)
    })
}

fn set_shape(infer: &mut Infer) -> Result<()> {
    let (Some(matrices), Some(band)) = (dims_from_rank(infer.shape(0), 2)?, Band::known(infer, 2)?)
    else {
        return shapes::unchanged(infer);
    };
    let packed = band.packed_dims(matrices)?.merge(infer.shape(1))?;
    let batch = matrices.len() - 2;
    let dims =
        (0..batch).map(|axis| packed.dim(axis as isize)).chain(matrices[batch..].iter().copied());
    infer.output(PartialShape::new(dims))
}

fn set(setup: &Setup) -> KernelResult {
    let alignment = Alignment::new(setup.attrs);
    kernel(move |call| {
        let (input, band, packed) = (call.take(0), Band::new(call.inputs.get(2))?, &call.inputs[1]);
        let (expected, given) = (band.packed_shape(input.shape())?, packed.shape());
        ensure!(given == &expected[..], "the diagonal must have shape {expected:?}, not {given:?}");
        band.write(alignment, input.into_unique()?, packed)
    })
}

fn band_part(call: &mut Call) -> Result<Tensor> {
    let input = call.take(0);
    let &[.., rows, columns] = input.shape() else {
        return Err(invalid!("the input must have at least rank 2, not shape {:?}", input.shape()));
    };
    let reach = |input: usize, role, size: usize| {
        let count = int_scalar(&call.inputs[input], role)?;
        ensure!(count <= size as i64, "{role} must be negative or at most {size}, not {count}");
        Ok(usize::try_from(count).unwrap_or(size))
    };
    let (lower, upper) = (reach(1, "num_lower", rows)?, reach(2, "num_upper", columns)?);
    let mut output = input.into_unique()?;
    by_width!(output.dtype(), T => {
        let lines = output.values_mut::<T>().chunks_exact_mut(columns.max(1));
        for (index, values) in lines.enumerate() {
            let row = index % rows;
            values[..row.saturating_sub(lower).min(columns)].fill(T::default());
            values[(row + upper + 1).min(columns)..].fill(T::default());
        }
        Ok(output)
    })
}
