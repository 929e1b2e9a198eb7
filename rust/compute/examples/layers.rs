//! Times the dense kernels on the layers of well-known networks.
//!
//! `cargo run --release -p tinytf-compute --example layers -- [THREADS] [PART OF A NAME]`
//!
//! Each figure is the best of many runs. A convolution is counted as if it were direct. Layers of
//! large networks cycle through enough copies of their weights to find them outside the cache.

use std::time::{Duration, Instant};

use tinytf_compute::conv::{Convolution, Filter};
use tinytf_compute::gemm::{Axis, Packed, Product, Right, Strided, multiply};
use tinytf_compute::{Activation, Epilogue, Isa, Pool, Precision, Slide, Window};

/// The name, then the image's side, input and output channels, taps, stride and groups.
const CONVOLUTIONS: &[(&str, [usize; 6])] = &[
    ("resnet", [224, 3, 64, 7, 2, 1]),
    ("resnet", [56, 64, 64, 3, 1, 1]),
    ("resnet", [56, 64, 256, 1, 1, 1]),
    ("resnet", [56, 256, 64, 1, 1, 1]),
    ("resnet", [56, 256, 512, 1, 2, 1]),
    ("resnet", [28, 128, 128, 3, 1, 1]),
    ("resnet", [28, 128, 512, 1, 1, 1]),
    ("resnet", [28, 512, 128, 1, 1, 1]),
    ("resnet", [14, 256, 256, 3, 1, 1]),
    ("resnet", [14, 256, 1024, 1, 1, 1]),
    ("resnet", [14, 1024, 256, 1, 1, 1]),
    ("resnet", [7, 512, 512, 3, 1, 1]),
    ("resnet", [7, 512, 2048, 1, 1, 1]),
    ("resnet", [7, 2048, 512, 1, 1, 1]),
    ("resnext", [28, 256, 256, 3, 1, 32]),
    ("mobilenet", [224, 3, 32, 3, 2, 1]),
    ("mobilenet", [112, 32, 32, 3, 1, 32]),
    ("mobilenet", [112, 32, 16, 1, 1, 1]),
    ("mobilenet", [112, 16, 96, 1, 1, 1]),
    ("mobilenet", [112, 96, 96, 3, 2, 96]),
    ("mobilenet", [56, 24, 144, 1, 1, 1]),
    ("mobilenet", [56, 144, 144, 3, 1, 144]),
    ("mobilenet", [56, 144, 24, 1, 1, 1]),
    ("mobilenet", [14, 96, 576, 1, 1, 1]),
    ("mobilenet", [14, 576, 576, 3, 1, 576]),
    ("mobilenet", [14, 576, 96, 1, 1, 1]),
    ("mobilenet", [7, 960, 960, 3, 1, 960]),
    ("mobilenet", [7, 960, 160, 1, 1, 1]),
    ("efficientnet", [28, 240, 240, 5, 1, 240]),
    ("inception", [35, 48, 64, 5, 1, 1]),
    ("vgg", [112, 128, 128, 3, 1, 1]),
    ("vgg", [28, 512, 512, 3, 1, 1]),
    ("upscaler", [128, 1, 64, 5, 1, 1]),
    ("upscaler", [128, 12, 12, 3, 1, 1]),
    ("upscaler", [128, 32, 32, 3, 1, 1]),
    ("upscaler", [128, 64, 3, 3, 1, 1]),
];
const LARGE_NETWORKS: &[&str] = &["resnet", "vgg", "bert"];

/// The name, then the rows, depth and columns. Training's right operands are not packed.
const PRODUCTS: &[(&str, [usize; 3])] = &[
    ("mlp", [1, 64, 256]),
    ("mlp", [1, 256, 128]),
    ("mlp", [256, 256, 128]),
    ("lstm", [1, 128, 512]),
    ("lstm", [8, 256, 1024]),
    ("transformer", [128, 256, 256]),
    ("transformer", [128, 1024, 256]),
    ("bert", [128, 768, 3072]),
    ("bert", [128, 3072, 768]),
    ("bert", [384, 768, 768]),
    ("bert", [384, 768, 3072]),
    ("bert", [384, 3072, 768]),
    ("training", [64, 784, 256]),
    ("training left-transposed", [784, 64, 256]),
    ("training right-transposed", [64, 256, 784]),
    ("training right-transposed", [128, 64, 128]),
    ("training", [1024, 1024, 1024]),
];

/// Values that start on a cache line, as a tensor's do.
fn values(len: usize) -> &'static mut [f32] {
    let values = Vec::from_iter((0..len + 16).map(|index| (index % 97) as f32 / 97.0 - 0.5)).leak();
    let start = values.as_ptr().align_offset(64);
    &mut values[start..][..len]
}

fn copies(name: &str, weights: usize) -> usize {
    if LARGE_NETWORKS.contains(&name) { ((12 << 20) / weights).clamp(1, 64) } else { 1 }
}

fn report(label: String, multiply_adds: usize, mut run: impl FnMut(usize)) {
    let repeats = (1usize << 19).div_ceil(multiply_adds);
    let (start, mut best, mut round) = (Instant::now(), Duration::MAX, 0);
    while round < 4 || start.elapsed() < Duration::from_millis(60) {
        let start = Instant::now();
        (0..repeats).for_each(|_| run(round));
        (best, round) = (best.min(start.elapsed()), round + 1);
    }
    let micros = best.as_secs_f64() * 1e6 / repeats as f64;
    println!("{label:46} {micros:9.2} us {:6.1} GFLOP/s", multiply_adds as f64 / micros / 500.0);
}

fn time_convolution(isa: Isa, pool: Pool, name: &str, sizes: [usize; 6]) {
    let [side, inputs, outputs, taps, stride, groups] = sizes;
    let slide =
        Slide { input: side, output: side / stride, taps, stride, dilation: 1, before: taps / 2 };
    let window = Window { batch: 1, slides: [Slide::UNIT, slide, slide] };
    let conv = Convolution { window, inputs, outputs, groups };
    let weights = values(taps * taps * inputs / groups * outputs);
    let prepare = |_| Filter::new((isa, Precision::Float32), pool, &conv, weights).unwrap();
    let filters: Vec<_> = (0..copies(name, weights.len())).map(prepare).collect();
    let (input, output) = (values(side * side * inputs), values(window.output_pixels() * outputs));
    let epilogue = Epilogue {
        bias: Some(values(outputs)),
        activation: Activation::Relu,
        ..Epilogue::default()
    };
    report(format!("{name} {sizes:?}"), window.output_pixels() * weights.len(), |round| {
        filters[round % filters.len()].convolve(pool, &conv, input, &epilogue, output).unwrap();
    });
}

fn time_product(isa: Isa, pool: Pool, name: &str, sizes @ [rows, depth, columns]: [usize; 3]) {
    let (left, weights, output) =
        (values(rows * depth), values(depth * columns), values(rows * columns));
    let matrix = match name.ends_with("right-transposed") {
        true => Strided::row_major(weights, depth).transposed(),
        false => Strided::row_major(weights, columns),
    };
    let [row_step, step] = if name.ends_with("left-transposed") { [1, rows] } else { [depth, 1] };
    let axes = [Axis::of_rows(rows, row_step, columns)];
    let product = Product { step, ..Product::of_rows(&axes, depth, columns) };
    let pack = |_| Packed::new(isa, pool, matrix, [depth, columns]).unwrap();
    let packed: Vec<_> = (0..copies(name, weights.len())).map(pack).collect();
    let is_packed = !name.starts_with("training");
    report(format!("{name} {sizes:?}"), rows * depth * columns, |round| {
        let right = if is_packed {
            Right::Packed(&packed[round % packed.len()])
        } else {
            Right::Strided(matrix)
        };
        multiply(isa, pool, &product, left, right, &Epilogue::default(), output);
    });
}

fn main() {
    let mut arguments = std::env::args().skip(1);
    let threads = arguments.next().map_or(1, |text| text.parse().expect("a number of threads"));
    let (isa, pool, wanted) =
        (Isa::current(), Pool::new(threads), arguments.next().unwrap_or_default());
    for &(name, sizes) in CONVOLUTIONS.iter().filter(|(name, _)| name.contains(&wanted)) {
        time_convolution(isa, pool, name, sizes);
    }
    for &(name, sizes) in PRODUCTS.iter().filter(|(name, _)| name.contains(&wanted)) {
        time_product(isa, pool, name, sizes);
    }
}
