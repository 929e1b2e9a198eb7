//! What the text ops share: mapping over strings, row splits, and strings in messages.

use std::ops::Range;

use tinytf_compute::Pool;

use crate::prelude::*;

/// The text that a kernel has made so far, where that can be far more than it was given.
#[derive(Default)]
pub(super) struct TextMade(usize);

impl TextMade {
    /// Fails if `len` more bytes are past the memory budget.
    #[inline]
    pub fn add(&mut self, len: usize) -> Result<()> {
        self.0 = self.0.saturating_add(len);
        budget::check(self.0)
    }
}

/// A tensor of the same shape, with `change` applied to each string.
pub(super) fn map_strings<T: Scalar>(
    input: &Tensor,
    mut change: impl FnMut(&ByteString) -> Result<T>,
) -> Result<Tensor> {
    let mut output = Tensor::scratch(T::DTYPE, input.shape())?;
    for (out, text) in output.values_mut().iter_mut().zip(input.values()) {
        *out = change(text)?;
    }
    Ok(output)
}

/// The strings that one thread is handed at once.
pub(super) const STRING_TASK: usize = 2048;

/// Calls `task(first position, chunk)` for each chunk, and fails as the first that fails does.
/// Under a memory limit one thread does all, since only that one counts what it takes.
pub(super) fn try_chunks<T: Send>(
    pool: Pool,
    values: &mut [T],
    chunk_len: usize,
    task: impl Fn(usize, &mut [T]) -> Result<()> + Sync,
) -> Result<()> {
    if pool.threads() == 1 || values.len() <= chunk_len || budget::is_limited() {
        return task(0, values);
    }
    let mut chunks: Vec<_> = values.chunks_mut(chunk_len).map(|chunk| (chunk, Ok(()))).collect();
    pool.for_chunks(&mut chunks, 1, |index, own| own[0].1 = task(index * chunk_len, own[0].0));
    chunks.into_iter().try_for_each(|(_, outcome)| outcome)
}

/// `make(index)` for each index below `count`, by [`try_chunks`].
pub(super) fn try_each<T: Send>(
    pool: Pool,
    count: usize,
    make: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let mut made: Vec<_> = (0..count).map(|_| None).collect();
    try_chunks(pool, &mut made, count.div_ceil(4 * pool.threads()), |first, made| {
        (first..).zip(made).try_for_each(|(index, place)| make(index).map(|it| *place = Some(it)))
    })?;
    Ok(made.into_iter().flatten().collect())
}

/// [`map_strings`], shared among threads.
pub(super) fn map_strings_on<T: Scalar>(
    pool: Pool,
    input: &Tensor,
    change: impl Fn(&ByteString) -> Result<T> + Sync,
) -> Result<Tensor> {
    let (texts, mut output) =
        (input.values::<ByteString>(), Tensor::scratch(T::DTYPE, input.shape())?);
    try_chunks(pool, output.values_mut(), STRING_TASK, |first, output| {
        let mut pairs = output.iter_mut().zip(&texts[first..]);
        pairs.try_for_each(|(out, text)| change(text).map(|changed| *out = changed))
    })?;
    Ok(output)
}

/// The strings that `write(position, text, made)` appends to `text`, shared among threads.
pub(super) fn write_strings(
    pool: Pool,
    shape: &[usize],
    write: impl Fn(usize, &mut Vec<u8>, &mut TextMade) -> Result<()> + Sync,
) -> Result<Tensor> {
    let mut output = Tensor::scratch(DType::String, shape)?;
    try_chunks(pool, output.values_mut(), STRING_TASK, |first, output| {
        let (mut made, mut text) = (TextMade::default(), Vec::new());
        for (position, out) in (first..).zip(output) {
            text.clear();
            write(position, &mut text, &mut made)?;
            // A huge string is not held twice.
            *out = match text.len() > 1 << 16 {
                true => std::mem::take(&mut text).into(),
                false => ByteString::copy_from_slice(&text),
            };
        }
        Ok(())
    })?;
    Ok(output)
}

/// The kernel that applies `change` to each string of its first input.
pub(super) fn each_string<T: Scalar>(
    change: impl Fn(&ByteString) -> Result<T> + Send + Sync + 'static,
) -> KernelResult {
    kernel(move |call| map_strings_on(call.pool, &call.inputs[0], &change))
}

/// The value of a scalar; `role` names it in the error.
pub(super) fn scalar<T: Scalar>(tensor: &Tensor, role: &str) -> Result<T> {
    tensor.dims::<0>(role)?;
    tensor.item()
}

/// The start of a string, for a message.
pub(super) fn quoted(text: &[u8]) -> String {
    const SHOWN: usize = 80;
    let start = String::from_utf8_lossy(&text[..text.len().min(SHOWN)]);
    format!("'{}{}'", start.escape_debug(), if text.len() > SHOWN { "..." } else { "" })
}

/// Whitespace as C counts it, with the vertical tab.
pub(super) fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

pub(super) fn trim_start(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| is_space(byte)).count()..]
}

pub(super) fn trim(text: &[u8]) -> &[u8] {
    let text = trim_start(text);
    &text[..text.len() - text.iter().rev().take_while(|byte| is_space(byte)).count()]
}

/// The rows that `splits` cuts `len` values into.
pub(super) fn row_ranges(splits: &Tensor, len: usize) -> Result<Vec<Range<usize>>> {
    splits.dims::<1>("row splits")?;
    let ends = splits.to_ints()?;
    ensure!(
        ends.first() == Some(&0) && ends.last() == Some(&(len as i64)) && ends.is_sorted(),
        "row splits must rise from 0 to {len}, but are [{}]",
        splits.summarize(10)
    );
    Ok(ends.windows(2).map(|pair| pair[0] as usize..pair[1] as usize).collect())
}

/// The splits of rows of these lengths.
pub(crate) fn row_splits(dtype: DType, lengths: &[usize]) -> Result<Tensor> {
    let mut splits = vec![0];
    lengths.iter().for_each(|&len| splits.push(splits[splits.len() - 1] + len as i64));
    Tensor::from_ints(dtype, &[splits.len()], &splits)
}

/// The indices and dense shape of a sparse matrix whose rows have these lengths.
pub(crate) fn sparse_rows(lengths: &[usize]) -> Result<[Tensor; 2]> {
    let mut indices = Tensor::scratch(DType::I64, &[lengths.iter().sum(), 2])?;
    let mut pairs = indices.values_mut::<i64>().as_chunks_mut().0;
    for (row, &len) in (0..).zip(lengths) {
        let own = pairs.split_off_mut(..len).unwrap_or_default();
        (0..).zip(own).for_each(|(column, pair)| *pair = [row, column]);
    }
    let widest = lengths.iter().copied().max().unwrap_or(0);
    Ok([indices, Tensor::vector(&[lengths.len() as i64, widest as i64])?])
}

/// The static shapes of the indices, values and dense shape of a sparse tensor.
pub(super) fn sparse_shapes(rank: Dim) -> [PartialShape; 3] {
    [PartialShape::new([None, rank]), PartialShape::of_rank(1), PartialShape::new([rank])]
}

/// Copies `len` elements between tensors of one dtype.
pub(super) fn copy_elements(
    target: &mut Tensor,
    at: usize,
    source: &Tensor,
    from: usize,
    len: usize,
) {
    match source.dtype().width() {
        0 => target.values_mut::<ByteString>()[at..][..len]
            .clone_from_slice(&source.values()[from..][..len]),
        width => target.bytes_mut()[at * width..][..len * width]
            .copy_from_slice(&source.bytes()[from * width..][..len * width]),
    }
}
