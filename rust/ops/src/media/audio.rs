//! WAV files, spectrograms and mel-frequency cepstral coefficients.

use std::f64::consts::{PI, TAU};

use realfft::RealFftPlanner;

use super::fft::Plans;
use crate::prelude::*;

/// The least energy whose logarithm is taken.
const ENERGY_FLOOR: f64 = 1e-12;
const MAX_MEL_CHANNELS: usize = 4096;

pub(super) const OPS: &[Op] = &[
    Op::new(
        "DecodeWav(contents: string) -> audio: float32, sample_rate: int32;
         desired_channels: int = -1; desired_samples: int = -1",
        wav_shape,
        decode_wav,
    ),
    Op::new(
        "EncodeWav(audio: float32, sample_rate: int32) -> contents: string",
        shapes::scalar,
        |_| kernel(encode_wav),
    ),
    Op::new(
        "AudioSpectrogram(input: float32) -> spectrogram: float32; window_size: int; stride: int;
         magnitude_squared: bool = false",
        spectrogram_shape,
        spectrogram,
    ),
    Op::new(
        "Mfcc(spectrogram: float32, sample_rate: int32) -> output: float32;
         upper_frequency_limit: float = 4000; lower_frequency_limit: float = 20;
         filterbank_channel_count: int = 40; dct_coefficient_count: int = 13",
        mfcc_shape,
        mfcc,
    ),
];

/// The samples and channels asked for; -1 leaves one to the file.
fn desired_shape(attrs: &Attrs) -> Result<PartialShape> {
    PartialShape::from_signed(&[attrs.int("desired_samples")?, attrs.int("desired_channels")?])
}

fn wav_shape(infer: &mut Infer) -> Result<()> {
    infer.shape(0).with_rank::<0>()?;
    infer.outputs([desired_shape(infer.attrs)?, PartialShape::scalar()])
}

/// The body of the first chunk of a WAV file that has this name.
fn wav_chunk<'a>(contents: &'a [u8], name: &str) -> Result<&'a [u8]> {
    let is_wav = contents.starts_with(b"RIFF") && contents.get(8..12) == Some(b"WAVE");
    ensure!(is_wav, "this is not a WAV file: it must start with RIFF and WAVE");
    let mut rest = &contents[12..];
    while let Some((header, after)) = rest.split_first_chunk::<8>() {
        let len = u32::from_le_bytes([header[4], header[5], header[6], header[7]]) as usize;
        let cut_off = || invalid!("the WAV file is cut off");
        if header.starts_with(name.as_bytes()) {
            // An odd last byte is no part of a sample, so it may be missing.
            return after.get(..len & !1).ok_or_else(cut_off);
        }
        rest = after.get(len..).ok_or_else(cut_off)?;
        // Not every writer pads an odd chunk, and no name starts with the padding.
        rest = rest.strip_prefix(&[0]).filter(|_| len % 2 == 1).unwrap_or(rest);
    }
    Err(invalid!("the WAV file has no '{name}' chunk"))
}

fn decode_wav(setup: &Setup) -> KernelResult {
    let desired = desired_shape(setup.attrs)?;
    kernel(move |call| {
        call.inputs[0].dims::<0>("contents")?;
        let contents = call.inputs[0].item::<ByteString>()?;
        let format = wav_chunk(&contents, "fmt ")?.first_chunk::<16>();
        let format = format.ok_or_else(|| invalid!("the WAV file's format is cut off"))?;
        let field = |offset: usize| u16::from_le_bytes([format[offset], format[offset + 1]]);
        let (encoding, channels, bits) = (field(0), usize::from(field(2)), field(14));
        let rate = i32::from(field(4)) | i32::from(field(6)) << 16;
        ensure!(
            encoding == 1 && bits == 16 && channels > 0,
            "a WAV file must be 16-bit PCM, not {channels} channels of {bits} bits in format {encoding}"
        );
        let (samples, _) = wav_chunk(&contents, "data")?.as_chunks::<2>();
        let frames = samples.len() / channels;
        let shape = [desired.dim(0).unwrap_or(frames), desired.dim(1).unwrap_or(channels)];
        let mut audio = Tensor::zeros(DType::F32, &shape)?;
        let outputs = audio.values_mut::<f32>().chunks_exact_mut(shape[1].max(1));
        for (output, frame) in outputs.zip(samples.chunks_exact(channels)) {
            for (channel, out) in output.iter_mut().enumerate() {
                *out = f32::from(i16::from_le_bytes(frame[channel.min(channels - 1)])) / 32768.0;
            }
        }
        Ok([audio, Tensor::scalar(rate)])
    })
}

fn encode_wav(call: &mut Call) -> Result<Tensor> {
    let (audio, [_, channels]) = (&call.inputs[0], call.inputs[0].dims("audio")?);
    let rate: i32 = call.inputs[1].item()?;
    ensure!(rate > 0, "sample_rate must be positive, not {rate}");
    ensure!((1..1 << 15).contains(&channels), "a WAV file cannot have {channels} channels");
    let size = u32::try_from(2 * audio.len() + 36)
        .map_err(|_| invalid!("a WAV file holds under 4 GiB"))?;
    let (rate, frame) = (rate as u32, 2 * channels as u32);
    let word = |name: &[u8; 4]| u32::from_le_bytes(*name);
    let format = [1 | (channels as u32) << 16, rate, rate.wrapping_mul(frame), frame | 16 << 16];
    let (start, end) =
        ([word(b"RIFF"), size, word(b"WAVE"), word(b"fmt "), 16], [word(b"data"), size - 36]);
    let header = [&start[..], &format, &end];
    let mut file = budget::with_room(size as usize + 8)?;
    file.extend(header.concat().into_iter().flat_map(u32::to_le_bytes));
    file.extend(
        audio.values::<f32>().iter().flat_map(|x| ((x * 32768.0).round() as i16).to_le_bytes()),
    );
    Ok(Tensor::scalar(ByteString::from(file)))
}

#[derive(Clone, Copy)]
struct Framing {
    window: usize,
    stride: usize,
}

impl Framing {
    fn new(attrs: &Attrs) -> Result<Self> {
        let (window, stride) = (attrs.size("window_size")?, attrs.size("stride")?);
        ensure!((2..=1 << 30).contains(&window), "window_size {window} is not from 2 to 2^30");
        ensure!(stride > 0, "stride must be positive");
        Ok(Self { window, stride })
    }

    fn frames(self, samples: usize) -> usize {
        samples.checked_sub(self.window).map_or(0, |spare| 1 + spare / self.stride)
    }

    fn bins(self) -> usize {
        self.window.next_power_of_two() / 2 + 1
    }
}

fn spectrogram_shape(infer: &mut Infer) -> Result<()> {
    let ([samples, channels], framing) = (infer.shape(0).with_rank()?, Framing::new(infer.attrs)?);
    let frames = samples.map(|samples| framing.frames(samples));
    infer.output(PartialShape::new([channels, frames, Some(framing.bins())]))
}

fn spectrogram(setup: &Setup) -> KernelResult {
    let (framing, is_squared) =
        (Framing::new(setup.attrs)?, setup.attrs.bool("magnitude_squared")?);
    let plans = Plans::new();
    kernel(move |call| {
        let [samples, channels] = call.inputs[0].dims("input")?;
        let (audio, frames) = (call.inputs[0].values::<f32>(), framing.frames(samples));
        let mut output = Tensor::scratch(DType::F32, &[channels, frames, framing.bins()])?;
        if output.is_empty() {
            return Ok(output);
        }
        let hann = |i: usize| 0.5 - 0.5 * (TAU * i as f64 / framing.window as f64).cos();
        let window: Vec<_> = (0..framing.window).map(hann).collect();
        let len = framing.window.next_power_of_two();
        let plan = plans.get(len, || RealFftPlanner::<f64>::new().plan_fft_forward(len));
        call.pool.for_chunks(output.values_mut::<f32>(), framing.bins(), |row, output| {
            let start = row % frames * framing.stride * channels + row / frames;
            let (mut line, mut spectrum) = (plan.make_input_vec(), plan.make_output_vec());
            let frame = audio[start..].iter().step_by(channels).zip(&window);
            for (out, (&sample, weight)) in line.iter_mut().zip(frame) {
                *out = f64::from(sample) * weight;
            }
            plan.process(&mut line, &mut spectrum).expect("the lengths are the plan's");
            for (out, value) in output.iter_mut().zip(spectrum) {
                let power = value.norm_sqr() as f32;
                *out = if is_squared { power } else { power.sqrt() };
            }
        });
        Ok(output)
    })
}

fn mfcc_shape(infer: &mut Infer) -> Result<()> {
    let ([channels, frames, _], []) = (infer.shape(0).with_rank()?, infer.shape(1).with_rank()?);
    let count = infer.attrs.size("dct_coefficient_count")?;
    infer.output(PartialShape::new([channels, frames, Some(count)]))
}

/// Overlapping triangular filters, evenly spaced in mels.
struct MelFilters {
    lower: f64,
    upper: f64,
    count: usize,
}

impl MelFilters {
    /// For each bin in use: its index, the filter that rises over it, and its weight in the filter
    /// before, which falls.
    fn shares(&self, bins: usize, rate: i32) -> Result<Vec<(usize, usize, f64)>> {
        ensure!(bins >= 2 && rate > 0, "cannot filter {bins} bins at a sample rate of {rate}");
        let mel = |hertz: f64| 1127.0 * (hertz / 700.0).ln_1p();
        let bin_width = 0.5 * f64::from(rate) / (bins - 1) as f64;
        let (first, last) =
            ((1.5 + self.lower / bin_width) as usize, (self.upper / bin_width) as usize);
        ensure!(
            last < bins,
            "upper_frequency_limit {} is over half the sample rate {rate}",
            self.upper
        );
        let spacing = (mel(self.upper) - mel(self.lower)) / (self.count + 1) as f64;
        let share = |bin: usize| {
            let position = (mel(bin as f64 * bin_width) - mel(self.lower)) / spacing;
            let rising = ((position.ceil() - 1.0) as usize).min(self.count);
            (bin, rising, (rising + 1) as f64 - position)
        };
        Ok((first..=last).map(share).collect())
    }
}

fn mfcc(setup: &Setup) -> KernelResult {
    let attrs = setup.attrs;
    let lower = f64::from(attrs.float("lower_frequency_limit")?);
    let upper = f64::from(attrs.float("upper_frequency_limit")?);
    let (count, kept) =
        (attrs.size("filterbank_channel_count")?, attrs.size("dct_coefficient_count")?);
    ensure!(0.0 <= lower && lower < upper, "frequencies {lower} to {upper} are not a valid range");
    ensure!(
        0 < kept && kept <= count && count <= MAX_MEL_CHANNELS,
        "expected 0 < dct_coefficient_count <= filterbank_channel_count <= {MAX_MEL_CHANNELS}, \
         but they are {kept} and {count}"
    );
    let filters = MelFilters { lower, upper, count };
    let cosine = |i: usize| {
        let angle = (i / count) as f64 * PI / count as f64 * ((i % count) as f64 + 0.5);
        (2.0 / count as f64).sqrt() * angle.cos()
    };
    let mut cosines = budget::with_room(kept * count)?;
    cosines.extend((0..kept * count).map(cosine));
    kernel(move |call| {
        let [channels, frames, bins] = call.inputs[0].dims("spectrogram")?;
        call.inputs[1].dims::<0>("sample_rate")?;
        let mut output = Tensor::scratch(DType::F32, &[channels, frames, kept])?;
        if output.is_empty() {
            return Ok(output);
        }
        let shares = filters.shares(bins, call.inputs[1].item()?)?;
        // One spare at each end takes what falls outside the first and last filter.
        let mut energies = vec![0.0; count + 2];
        let spectra = call.inputs[0].values::<f32>().chunks_exact(bins);
        for (output, powers) in output.values_mut::<f32>().chunks_exact_mut(kept).zip(spectra) {
            energies.fill(0.0);
            for &(bin, rising, weight) in &shares {
                let magnitude = f64::from(powers[bin]).sqrt();
                energies[rising] += magnitude * weight;
                energies[rising + 1] += magnitude - magnitude * weight;
            }
            for energy in &mut energies {
                *energy = energy.clamp(ENERGY_FLOOR, f64::INFINITY).ln();
            }
            for (out, cosines) in output.iter_mut().zip(cosines.chunks_exact(count)) {
                *out = cosines.iter().zip(&energies[1..]).map(|(a, b)| a * b).sum::<f64>() as f32;
            }
        }
        Ok(output)
    })
}
