//! Transposes of 32-bit elements, in squares that fit vector registers.

/// The side of a square. Wider registers gain little, because memory sets the pace.
const SIDE: usize = 4;
/// The side of a block of squares: a cache line, so that each line is fetched once.
const BLOCK: usize = 16;

/// Fills `rows` by `columns` of the target. Each side comes with the distance between its rows.
pub fn transpose_words(
    (source, source_stride): (&[u32], usize),
    (target, target_stride): (&mut [u32], usize),
    rows: usize,
    columns: usize,
) {
    if rows == 0 || columns == 0 {
        return;
    }
    let holds = |len: usize, count: usize, stride: usize, width: usize| {
        (count - 1).checked_mul(stride).is_some_and(|last| last < len && width <= len - last)
    };
    assert!(holds(source.len(), columns, source_stride, rows));
    assert!(holds(target.len(), rows, target_stride, columns));
    let (whole_rows, whole_columns) = (rows / SIDE * SIDE, columns / SIDE * SIDE);
    for top in (0..whole_rows).step_by(BLOCK) {
        for left in (0..whole_columns).step_by(BLOCK) {
            for row in (top..whole_rows.min(top + BLOCK)).step_by(SIDE) {
                for column in (left..whole_columns.min(left + BLOCK)).step_by(SIDE) {
                    // SAFETY: the square lies inside both matrices, whose extents were checked.
                    unsafe {
                        let from = source.as_ptr().add(column * source_stride + row);
                        let to = target.as_mut_ptr().add(row * target_stride + column);
                        let lines = [0, 1, 2, 3]
                            .map(|line| from.add(line * source_stride).cast::<Line>().read());
                        for (line, values) in flip(lines).into_iter().enumerate() {
                            to.add(line * target_stride).cast::<Line>().write(values);
                        }
                    }
                }
            }
        }
    }
    for column in whole_columns..columns {
        let line = &source[column * source_stride..][..whole_rows];
        target[column..]
            .iter_mut()
            .step_by(target_stride)
            .zip(line)
            .for_each(|(to, from)| *to = *from);
    }
    for row in whole_rows..rows {
        let line = &mut target[row * target_stride..][..columns];
        line.iter_mut()
            .zip(source[row..].iter().step_by(source_stride))
            .for_each(|(to, from)| *to = *from);
    }
}

type Line = [u32; SIDE];

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn flip(lines: [Line; SIDE]) -> [Line; SIDE] {
    use std::arch::x86_64::*;
    // SAFETY: every x86-64 machine has SSE, and a line is any 16 bytes, as a vector is.
    unsafe {
        let [mut a, mut b, mut c, mut d] =
            std::mem::transmute::<[Line; SIDE], [__m128; SIDE]>(lines);
        _MM_TRANSPOSE4_PS(&mut a, &mut b, &mut c, &mut d);
        std::mem::transmute::<[__m128; SIDE], [Line; SIDE]>([a, b, c, d])
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn flip(lines: [Line; SIDE]) -> [Line; SIDE] {
    std::array::from_fn(|row| lines.map(|line| line[row]))
}
