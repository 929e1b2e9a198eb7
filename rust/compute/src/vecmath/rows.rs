//! Statistics and normalisation of each row of a matrix. No row may be empty.

use super::Unary;
use super::functions::{exp, maximum, minimum};
use crate::Isa;
use crate::simd::{MAX_LANES, Simd, SimdJob};

/// Sums move to f64 after this many values, so their error does not grow with the length.
const SUM_BLOCK: usize = 1024;
/// The most values, and rows, that are transformed together. They stay in the L1 cache.
const PHASE_LEN: usize = 2048;
const PHASE_ROWS: usize = 16;
const LANE_NUMBERS: [f32; MAX_LANES] =
    [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];

/// `vector` in the first `count` lanes, and `fill` in the others.
#[inline(always)]
fn first_lanes<S: Simd>(s: S, count: usize, vector: S::Vector, fill: S::Vector) -> S::Vector {
    s.if_less(s.load(&LANE_NUMBERS), s.splat(count as f32), vector, fill)
}

/// The sum of a function of each vector of a row.
macro_rules! sum_of {
    ($s:ident, $row:expr, $x:ident => $term:expr) => {{
        let (mut total, zero) = (0.0f64, $s.splat(0.0));
        for block in $row.chunks(SUM_BLOCK) {
            let mut sums = [zero; 4];
            let mut groups = block.chunks_exact(4 * S::LANES);
            for group in &mut groups {
                for (sum, values) in sums.iter_mut().zip(group.chunks_exact(S::LANES)) {
                    let $x = $s.load(values);
                    *sum = $s.add(*sum, $term);
                }
            }
            for values in groups.remainder().chunks(S::LANES) {
                let $x = $s.load(values);
                sums[0] = $s.add(sums[0], first_lanes($s, values.len(), $term, zero));
            }
            let sum = $s.add($s.add(sums[0], sums[1]), $s.add(sums[2], sums[3]));
            total += f64::from($s.sum_lanes(sum));
        }
        total
    }};
}

/// Sets each vector of a row, from the source's vector at that position or else the row's own.
macro_rules! fill {
    ($s:ident, $source:expr, $row:ident, $at:pat, $x:ident => $value:expr) => {{
        let (len, target) = ($row.len(), $row.as_mut_ptr());
        let source = $source.map_or(target.cast_const(), |source: &[f32]| source[..len].as_ptr());
        let mut done = 0;
        // SAFETY: both pointers have `len` values, and no access goes past that.
        unsafe {
            while done + S::LANES <= len {
                let ($at, $x) = (done, $s.read(source.add(done)));
                $s.write(target.add(done), $value);
                done += S::LANES;
            }
            if done < len {
                let ($at, $x) = (done, $s.read_first(source.add(done), len - done));
                $s.write_first(target.add(done), len - done, $value);
            }
        }
    }};
}

/// The largest value, or any value if one is NaN.
#[inline(always)]
fn peak<S: Simd>(s: S, row: &[f32]) -> f32 {
    let mut peaks = [s.splat(f32::NEG_INFINITY); 2];
    let mut pairs = row.chunks_exact(2 * S::LANES);
    for pair in &mut pairs {
        peaks = [s.max(peaks[0], s.load(pair)), s.max(peaks[1], s.load(&pair[S::LANES..]))];
    }
    let mut peak = s.max(peaks[0], peaks[1]);
    for values in pairs.remainder().chunks(S::LANES) {
        peak = s.max(peak, first_lanes(s, values.len(), s.load(values), peak));
    }
    s.max_lanes(peak)
}

/// One number that describes a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    Sum,
    Max,
    Min,
}

impl Statistic {
    /// Writes one result for each row of `width` values.
    pub fn of_rows(self, isa: Isa, values: &[f32], width: usize, results: &mut [f32]) {
        isa.run(Describe { statistic: self, values, width, results });
    }

    /// Writes one result for each of the first columns of rows that start `stride` values apart.
    pub fn of_columns(self, isa: Isa, values: &[f32], stride: usize, results: &mut [f32]) {
        isa.run(DescribeColumns(Describe { statistic: self, values, width: stride, results }));
    }
}

struct Describe<'a> {
    statistic: Statistic,
    values: &'a [f32],
    width: usize,
    results: &'a mut [f32],
}

impl SimdJob for Describe<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        macro_rules! extreme {
            ($row:ident, $pick:ident) => {{
                let (mut bests, mut groups) =
                    ([s.splat($row[0]); 4], $row.chunks_exact(4 * S::LANES));
                for group in &mut groups {
                    for (best, values) in bests.iter_mut().zip(group.chunks_exact(S::LANES)) {
                        *best = $pick(s, *best, s.load(values));
                    }
                }
                let mut best = bests[0];
                if $row.len() >= 4 * S::LANES {
                    best = $pick(s, $pick(s, best, bests[1]), $pick(s, bests[2], bests[3]));
                }
                for values in groups.remainder().chunks(S::LANES) {
                    best = $pick(s, best, first_lanes(s, values.len(), s.load(values), best));
                }
                for &lane in &s.to_array(best)[1..S::LANES] {
                    best = $pick(s, best, s.splat(lane));
                }
                s.to_array(best)[0]
            }};
        }
        for (row, result) in self.values.chunks_exact(self.width).zip(self.results) {
            *result = match self.statistic {
                Statistic::Sum => sum_of!(s, row, x => x) as f32,
                Statistic::Max => extreme!(row, maximum),
                Statistic::Min => extreme!(row, minimum),
            };
        }
    }
}

struct DescribeColumns<'a>(Describe<'a>);

impl SimdJob for DescribeColumns<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Describe { statistic, values, width, results } = self.0;
        macro_rules! fold {
            ($combine:path) => {{
                // Four vectors at a time hide the latency of each step.
                let (mut groups, mut column) = (results.chunks_exact_mut(4 * S::LANES), 0);
                for group in &mut groups {
                    let mut totals = [s.splat(0.0); 4];
                    for (index, total) in totals.iter_mut().enumerate() {
                        *total = s.load(&values[column + index * S::LANES..]);
                    }
                    for row in values.chunks(width).skip(1) {
                        let vectors = row[column..][..4 * S::LANES].chunks_exact(S::LANES);
                        for (total, vector) in totals.iter_mut().zip(vectors) {
                            *total = $combine(s, *total, s.load(vector));
                        }
                    }
                    for (out, total) in group.chunks_exact_mut(S::LANES).zip(totals) {
                        s.store(out, total);
                    }
                    column += 4 * S::LANES;
                }
                for out in groups.into_remainder().chunks_mut(S::LANES) {
                    let mut total = s.load(&values[column..]);
                    for row in values.chunks(width).skip(1) {
                        total = $combine(s, total, s.load(&row[column..]));
                    }
                    s.store(out, total);
                    column += S::LANES;
                }
            }};
        }
        match statistic {
            Statistic::Sum => fold!(S::add),
            Statistic::Max => fold!(maximum),
            Statistic::Min => fold!(minimum),
        }
    }
}

/// A function from a row to a row of the same width.
#[derive(Clone, Copy, Debug)]
pub enum Transform<'a> {
    Softmax,
    LogSoftmax,
    /// To mean 0 and variance 1, then as `Affine`.
    LayerNorm {
        scale: &'a [f32],
        offset: &'a [f32],
        epsilon: f32,
    },
    /// `x * scale + offset`, with one of each for each column.
    Affine {
        scale: &'a [f32],
        offset: &'a [f32],
    },
}

impl Transform<'_> {
    /// Fills the rows of `target` from `source`, which has the same length, or else from itself.
    pub fn apply(self, isa: Isa, source: Option<&[f32]>, target: &mut [f32], width: usize) {
        match self {
            Self::Softmax if width < MAX_LANES => narrow_softmax(isa, source, target, width),
            _ => isa.run(Transforming { transform: self, source, target, width }),
        }
    }
}

/// Rows that would not fill a vector, as a few classes for each pixel, share one for `exp`.
fn narrow_softmax(isa: Isa, source: Option<&[f32]>, target: &mut [f32], width: usize) {
    source.inspect(|source| target.copy_from_slice(source));
    for row in target.chunks_exact_mut(width) {
        let peak = row.iter().fold(row[0], |peak, &x| if x > peak { x } else { peak });
        row.iter_mut().for_each(|x| *x -= peak);
    }
    Unary::Exp.apply(isa, None, target);
    for row in target.chunks_exact_mut(width) {
        let factor = 1.0 / row.iter().sum::<f32>();
        row.iter_mut().for_each(|x| *x *= factor);
    }
}

struct Transforming<'a> {
    transform: Transform<'a>,
    source: Option<&'a [f32]>,
    target: &'a mut [f32],
    width: usize,
}

impl SimdJob for Transforming<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let (width, transform) = (self.width, self.transform);
        // A few rows go through each phase together, so that one's latency hides behind the others.
        let group = (PHASE_LEN / width).clamp(1, PHASE_ROWS) * width;
        for (index, target) in self.target.chunks_mut(group).enumerate() {
            let source = self.source.map(|source| &source[index * group..][..target.len()]);
            let mut found = [[0.0f32; 2]; PHASE_ROWS];
            macro_rules! phase {
                (|$source:ident, $row:ident, $found:pat_param| $body:expr) => {{
                    let rows = target.chunks_exact_mut(width).zip(&mut found);
                    for (index, ($row, $found)) in rows.enumerate() {
                        let $source = source.map(|source| &source[index * width..][..width]);
                        $body;
                    }
                }};
            }
            if matches!(transform, Transform::Softmax | Transform::LogSoftmax) {
                phase!(|source, row, [top, _]| *top = peak(s, source.unwrap_or(row)));
            }
            match transform {
                Transform::Softmax => {
                    phase!(|source, row, &mut [top, _]| {
                        fill!(s, source, row, _, x => exp(s, s.sub(x, s.splat(top))))
                    });
                    phase!(|_source, row, [_, sum]| *sum = sum_of!(s, row, x => x) as f32);
                    phase!(|_source, row, &mut [_, sum]| {
                        let factor = s.splat(1.0 / sum);
                        fill!(s, None, row, _, x => s.mul(x, factor))
                    });
                }
                Transform::LogSoftmax => {
                    phase!(|source, row, [top, log]| {
                        let (values, top) = (source.unwrap_or(row), s.splat(*top));
                        *log = sum_of!(s, values, x => exp(s, s.sub(x, top))).ln() as f32
                    });
                    phase!(|source, row, &mut [top, log]| {
                        fill!(s, source, row, _, x => s.sub(s.sub(x, s.splat(top)), s.splat(log)))
                    });
                }
                Transform::LayerNorm { scale, offset, epsilon } => {
                    let (scale, offset, share) =
                        (&scale[..width], &offset[..width], 1.0 / width as f64);
                    phase!(|source, row, [mean, _]| {
                        *mean = (sum_of!(s, source.unwrap_or(row), x => x) * share) as f32
                    });
                    phase!(|source, row, [mean, factor]| {
                        let (values, mean) = (source.unwrap_or(row), s.splat(*mean));
                        let squares =
                            sum_of!(s, values, x => s.mul(s.sub(x, mean), s.sub(x, mean)));
                        *factor = 1.0 / ((squares * share) as f32 + epsilon).sqrt()
                    });
                    phase!(|source, row, &mut [mean, factor]| fill!(s, source, row, at, x => {
                        let standard = s.mul(s.sub(x, s.splat(mean)), s.splat(factor));
                        s.mul_add(standard, s.load(&scale[at..]), s.load(&offset[at..]))
                    }));
                }
                Transform::Affine { scale, offset } => phase!(|source, row, _| {
                    fill!(s, source, row, at, x => {
                        s.mul_add(x, s.load(&scale[at..]), s.load(&offset[at..]))
                    })
                }),
            }
        }
    }
}
