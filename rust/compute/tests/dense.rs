//! Products, convolution and pooling against their definitions, on every instruction set.

use tinytf_compute::conv::{
    Convolution, Filter, TransposedFilter, Unknown, convolve_plain, filter_gradient,
};
use tinytf_compute::gemm::{
    Axis, Packed, Product, Reading, Right, Strided, multiply, multiply_row, multiply_wide,
};
use tinytf_compute::{Activation, Addend, Epilogue, Isa, Pool, Pooling, Precision, Slide, Window};

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn values(&mut self, len: usize) -> Vec<f32> {
        (0..len).map(|_| self.below(1 << 16) as f32 / 32768.0 - 1.0).collect()
    }

    fn slide(&mut self, taps: usize, stride: usize, dilation: usize, most: usize) -> Slide {
        let span = (taps - 1) * dilation + 1;
        let [before, after] = [self.below(span), self.below(span)];
        let input = (1 + self.below(most)).max(span.saturating_sub(before + after));
        let output = (input + before + after - span) / stride + 1;
        Slide { input, output, taps, stride, dilation, before }
    }

    fn any_slide(&mut self) -> Slide {
        let (taps, stride) = (self.pick(&[1, 2, 3, 3, 5, 7]), self.pick(&[1, 1, 2, 3]));
        let dilation = self.pick(&[1, 1, 1, 2]);
        self.slide(taps, stride, dilation, 12 + 12 * stride)
    }
}

fn widen(values: &[f32]) -> Vec<f64> {
    values.iter().copied().map(f64::from).collect()
}

/// Checks `compute(isa, pool, output)` to 1e-5 of `scale`, and that threads change no bit.
fn check(case: &str, expected: &[f64], scale: f64, compute: impl Fn(Isa, Pool, &mut [f32])) {
    for isa in Isa::available() {
        let [alone, shared] = [1, 3].map(|threads| {
            let mut output = vec![f32::NAN; expected.len()];
            compute(isa, Pool::new(threads), &mut output);
            output
        });
        for (position, (&got, &expected)) in alone.iter().zip(expected).enumerate() {
            let is_close = (f64::from(got) - expected).abs() <= 1e-5 * scale;
            assert!(is_close, "{case} on {isa:?}: {got} at {position}, not {expected}");
        }
        assert!(alone == shared, "{case} on {isa:?} depends on the threads");
    }
}

fn largest(values: &[f64]) -> f64 {
    values.iter().fold(1.0, |most, value| value.abs().max(most))
}

/// Like [`check`], with a random epilogue after the `sums`.
fn check_fused(
    random: &mut Random,
    case: &str,
    (sums, columns): (&[f64], usize),
    compute: impl Fn(Isa, Pool, &Epilogue, &mut [f32]),
) {
    let (bias, residual) = (random.values(columns), random.values(sums.len()));
    let epilogue = Epilogue {
        bias: random.pick(&[None, Some(&bias[..])]),
        addend: random.pick(&[Addend::None, Addend::Output, Addend::Values(&residual)]),
        activation: random.pick(&[Activation::None, Activation::Relu6, Activation::LeakyRelu(0.5)]),
    };
    let finish = |(position, sum): (usize, &f64)| {
        let bias = epilogue.bias.map_or(0.0, |bias| bias[position % columns]);
        let addend = if matches!(epilogue.addend, Addend::None) { 0.0 } else { residual[position] };
        let sum = sum + f64::from(bias) + f64::from(addend);
        match epilogue.activation {
            Activation::Relu6 => sum.clamp(0.0, 6.0),
            Activation::LeakyRelu(_) => sum.max(sum / 2.0),
            _ => sum,
        }
    };
    let expected: Vec<_> = sums.iter().enumerate().map(finish).collect();
    check(case, &expected, largest(sums), |isa, pool, output| {
        if matches!(epilogue.addend, Addend::Output) {
            output.copy_from_slice(&residual);
        }
        compute(isa, pool, &epilogue, output);
    });
}

#[test]
fn products_of_every_shape_and_layout() {
    let mut random = Random(1);
    let mut shapes = vec![[490, 260, 256], [49, 200, 160], [1, 700, 1]];
    for _ in 0..200 {
        let rows = random.pick(&[1, 1, 2, 3, 5, 7, 8, 13, 20, 49, 250]);
        let columns = random.pick(&[1, 2, 3, 4, 9, 16, 24, 31, 48, 64, 80, 100, 128, 250, 1100]);
        let depth = random.pick(&[0, 1, 5, 32, 77, 700]).min(2_000_000 / (rows * columns));
        shapes.push([rows, depth, columns]);
    }
    for [rows, depth, columns] in shapes {
        let (left, values) = (random.values(rows * depth), random.values(depth * columns));
        let [left_step, step] = random.pick(&[[depth, 1], [depth, 1], [1, rows]]);
        let matrix = random.pick(&[
            Strided::row_major(&values, columns),
            Strided::row_major(&values, depth).transposed(),
        ]);
        let term = |row: usize, column: usize, index: usize| {
            f64::from(left[row * left_step + index * step])
                * f64::from(values[index * matrix.row_step + column * matrix.column_step])
        };
        let sum = |at: usize| (0..depth).map(|index| term(at / columns, at % columns, index)).sum();
        let sums: Vec<f64> = (0..rows * columns).map(sum).collect();
        let axes = [Axis::of_rows(rows, left_step, columns)];
        let product = Product { step, ..Product::of_rows(&axes, depth, columns) };
        let (wide, mut doubles) = (widen(&values), vec![f64::NAN; sums.len()]);
        let right = Strided {
            values: &wide[..],
            row_step: matrix.row_step,
            column_step: matrix.column_step,
        };
        multiply_wide(Pool::new(2), &product, &widen(&left), right, &mut doubles);
        assert!(
            doubles.iter().zip(&sums).all(|(got, sum)| (got - sum).abs() < 1e-9),
            "{product:?}"
        );
        let (case, packs) = (format!("{product:?}"), random.pick(&[false, true]));
        check_fused(&mut random, &case, (&sums, columns), |isa, pool, epilogue, output| {
            let packed = Packed::new(isa, pool, matrix, [depth, columns]).unwrap();
            let right = if packs { Right::Packed(&packed) } else { Right::Strided(matrix) };
            multiply(isa, pool, &product, &left, right, epilogue, output);
        });
    }
}

#[test]
fn rounded_products_are_near_the_exact_ones() {
    let mut random = Random(8);
    for _ in 0..30 {
        let rows = random.pick(&[1, 2, 5, 6, 7, 13, 50]);
        let (depth, columns) = (random.pick(&[128, 131, 1300]), random.pick(&[48, 49, 80, 128]));
        // Rows of either sign alone use the two ends of the bytes' range.
        let offset = random.pick(&[-1.0, 0.0, 1.0]);
        let mut left: Vec<_> = random.values(rows * depth).iter().map(|x| x + offset).collect();
        left[3] = random.pick(&[0.0, 40.0]);
        let (values, axes) =
            (random.values(depth * columns), [Axis::of_rows(rows, depth, columns)]);
        let product = Product::of_rows(&axes, depth, columns);
        let compute = |isa, precision, threads| {
            let (pool, matrix) = (Pool::new(threads), Strided::row_major(&values, columns));
            let packed =
                Packed::rounded((isa, precision), pool, matrix, [depth, columns], Reading::Rows);
            let (right, mut output) = (packed.unwrap(), vec![f32::NAN; rows * columns]);
            let bare = Epilogue::default();
            multiply(isa, pool, &product, &left, Right::Packed(&right), &bare, &mut output);
            output
        };
        for isa in Isa::available() {
            let exact = compute(isa, Precision::Float32, 1);
            for (precision, bound) in [(Precision::Bfloat16, 0.005), (Precision::Int8, 0.015)] {
                if isa.precision_for(precision) != precision {
                    continue;
                }
                let got = compute(isa, precision, 1);
                let misses: f32 = got.iter().zip(&exact).map(|(a, b)| (a - b).powi(2)).sum();
                let error = (misses / exact.iter().map(|x| x * x).sum::<f32>()).sqrt();
                assert!(1e-5 < error && error < bound, "{product:?} {isa:?} {precision:?} {error}");
                assert!(got == compute(isa, precision, 3));
            }
        }
    }
}

#[test]
fn a_row_product_is_the_same_in_either_direction() {
    let mut random = Random(7);
    for [depth, columns] in [[1, 1], [5, 16], [33, 17], [128, 48], [700, 100]] {
        let (row, values) = (random.values(depth), random.values(depth * columns));
        let sum = |column: usize| -> f64 {
            let weights = values[column..].iter().step_by(columns);
            row.iter().zip(weights).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
        };
        let sums: Vec<f64> = (0..columns).map(sum).collect();
        check(&format!("{depth}x{columns}"), &sums, largest(&sums), |isa, pool, output| {
            let matrix = Strided::row_major(&values, columns);
            let packed = Packed::new(isa, pool, matrix, [depth, columns]).unwrap();
            let mut backwards = vec![0.0; columns];
            output.fill(0.0);
            multiply_row(isa, &row, &packed, output, 0);
            multiply_row(isa, &row, &packed, &mut backwards, 1);
            assert_eq!(output, backwards);
        });
    }
}

fn check_convolution(random: &mut Random, conv: &Convolution) {
    let (window, case) = (&conv.window, format!("{conv:?}"));
    let mut input = random.values(window.input_pixels() * conv.inputs);
    // At the edge of a blank stretch, Winograd's method hands tiles to the direct one.
    let blank = random.pick(&[0, input.len() / 3]);
    input[..blank].fill(0.0);
    let filter = random.values(window.taps() * conv.inputs / conv.groups * conv.outputs);
    let gradient = random.values(window.output_pixels() * conv.outputs);
    let plain = |unknown, first: &[f32], second: &[f32], len| {
        let (known, mut result) = ([&widen(first)[..], &widen(second)], vec![0.0; len]);
        convolve_plain(Pool::INLINE, conv, unknown, known, &mut result, |a, b, sum| a * b + sum);
        result
    };
    let sums = plain(Unknown::Output, &input, &filter, gradient.len());
    check_fused(random, &case, (&sums, conv.outputs), |isa, pool, epilogue, output| {
        let filter = Filter::new((isa, Precision::Float32), pool, conv, &filter).unwrap();
        filter.convolve(pool, conv, &input, epilogue, output).unwrap();
    });
    let expected = plain(Unknown::Input, &filter, &gradient, input.len());
    check(&case, &expected, largest(&expected), |isa, pool, result| {
        let filter = TransposedFilter::new(isa, pool, conv, &filter).unwrap();
        filter.input_gradient(pool, conv, &gradient, result).unwrap();
    });
    let expected = plain(Unknown::Filter, &input, &gradient, filter.len());
    check(&case, &expected, largest(&expected), |isa, pool, result| {
        filter_gradient(isa, pool, conv, &input, &gradient, result).unwrap();
    });
}

#[test]
fn convolutions_and_their_gradients() {
    let mut random = Random(2);
    for case in 0..100 {
        let depth = if case % 10 == 0 { random.slide(2, 1 + case % 3, 1, 3) } else { Slide::UNIT };
        let slides = [depth, random.any_slide(), random.any_slide()];
        let (groups, inputs, outputs) = random.pick(&[
            (1, 3, 20),
            (1, 20, 3),
            (1, 17, 1),
            (2, 6, 10),
            (3, 3, 6),
            (16, 16, 16),
            (37, 37, 37),
        ]);
        let window = Window { batch: 1 + random.below(2), slides };
        check_convolution(&mut random, &Convolution { window, inputs, outputs, groups });
    }
}

#[test]
fn three_by_three_convolutions_with_many_channels() {
    let mut random = Random(3);
    for (most, inputs, outputs) in
        [(30, 16, 16), (24, 21, 35), (9, 40, 140), (16, 64, 96), (30, 24, 24)]
    {
        for batch in 1..4 {
            let slides = [Slide::UNIT, random.slide(3, 1, 1, most), random.slide(3, 1, 1, most)];
            let window = Window { batch, slides };
            check_convolution(&mut random, &Convolution { window, inputs, outputs, groups: 1 });
        }
    }
}

#[test]
fn an_odd_pixel_changes_only_the_outputs_whose_window_holds_it() {
    let mut random = Random(5);
    for (side, inputs, outputs) in [(30, 16, 16), (21, 21, 35), (9, 64, 96)] {
        let slide = Slide { input: side, output: side, taps: 3, stride: 1, dilation: 1, before: 1 };
        let window = Window { batch: 2, slides: [Slide::UNIT, slide, slide] };
        let conv = &Convolution { window, inputs, outputs, groups: 1 };
        let filter = random.values(conv.filter_len());
        for odd in [1e5, 1e9, f32::MIN, f32::INFINITY, f32::NAN] {
            let mut input = random.values(window.input_pixels() * inputs);
            for _ in 0..5 {
                let position = random.below(input.len());
                input[position] = odd;
            }
            let mut sums = vec![0.0; window.output_pixels() * outputs];
            let known = [&widen(&input)[..], &widen(&filter)];
            convolve_plain(Pool::INLINE, conv, Unknown::Output, known, &mut sums, |a, b, sum| {
                a * b + sum
            });
            let is_spared = |position: usize| {
                let mut is_spared = true;
                window.for_each_tap(position / outputs, |_, pixel| {
                    is_spared &= input[pixel * inputs..][..inputs].iter().all(|x| x.abs() <= 1.0);
                });
                is_spared
            };
            let spared: Vec<_> = (0..sums.len()).map(is_spared).collect();
            sums.iter_mut().zip(&spared).filter(|(_, kept)| !**kept).for_each(|(x, _)| *x = 0.0);
            check(&format!("{odd} in {conv:?}"), &sums, largest(&sums), |isa, pool, output| {
                let filter = Filter::new((isa, Precision::Float32), pool, conv, &filter).unwrap();
                filter.convolve(pool, conv, &input, &Epilogue::default(), output).unwrap();
                output
                    .iter_mut()
                    .zip(&spared)
                    .filter(|(_, kept)| !**kept)
                    .for_each(|(x, _)| *x = 0.0);
            });
        }
    }
}

#[test]
fn pooling() {
    let mut random = Random(4);
    for _ in 0..40 {
        let slides = [2, 3, 4].map(|most| {
            let (taps, stride) = (1 + random.below(most), 1 + random.below(3));
            random.slide(taps, stride, 1, 3 * most)
        });
        let (window, channels) = (Window { batch: 2, slides }, random.pick(&[1, 5, 16, 70]));
        let input = random.values(window.input_pixels() * channels);
        for pooling in [Pooling::Max, Pooling::Average] {
            let reduce = |position: usize| {
                let mut values = Vec::new();
                window.for_each_tap(position / channels, |_, pixel| {
                    values.push(f64::from(input[pixel * channels + position % channels]));
                });
                match pooling {
                    Pooling::Max => values.iter().copied().fold(f64::MIN, f64::max),
                    Pooling::Average => values.iter().sum::<f64>() / values.len() as f64,
                }
            };
            let expected: Vec<_> = (0..window.output_pixels() * channels).map(reduce).collect();
            check(&format!("{window:?}"), &expected, 1.0, |isa, pool, output| {
                pooling.apply(isa, pool, &window, channels, &input, output);
            });
        }
    }
}
