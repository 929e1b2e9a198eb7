//! Filling a table from a file that has an entry on each line.

use tinytf_formats::files::local_path;

use super::table::Table;
use crate::prelude::*;
use crate::text::elements::{quoted, scalar};
use crate::text::numbers::parse_all;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Where on a line a key or value is.
#[derive(Clone, Copy)]
enum Source {
    WholeLine,
    LineNumber,
    Column(usize),
}

impl Source {
    fn new(attrs: &Attrs, name: &str) -> Result<Self> {
        match attrs.int(name)? {
            -2 => Ok(Self::WholeLine),
            -1 => Ok(Self::LineNumber),
            index @ 0.. => Ok(Self::Column(index as usize)),
            index => Err(invalid!("{name} must be at least -2, not {index}")),
        }
    }
}

struct Layout {
    delimiter: u8,
    first_number: i64,
    /// How many lines to read, if not all.
    count: Option<usize>,
}

impl Layout {
    fn lines(&self, contents: &ByteString) -> Result<Vec<ByteString>> {
        let text = contents.strip_prefix(BYTE_ORDER_MARK).unwrap_or(contents);
        ensure!(
            !matches!(text, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]),
            "the file is UTF-16: save it as UTF-8"
        );
        // As in TensorFlow, a carriage return within a line is dropped.
        let end = if text.contains(&b'\n') { b'\n' } else { b'\r' };
        let lines = text.split_inclusive(|&byte| byte == end).map(|line| {
            let line = line.strip_suffix(&[end]).unwrap_or(line);
            match line.contains(&b'\r') {
                true => {
                    line.iter().copied().filter(|&byte| byte != b'\r').collect::<Vec<_>>().into()
                }
                false => contents.slice_ref(line),
            }
        });
        let mut lines: Vec<_> = lines.take(self.count.unwrap_or(usize::MAX)).collect();
        // Editors leave blank lines at the end, where they change no entry's number.
        while lines.pop_if(|line| line.is_empty()).is_some() {}
        if let Some(index) = lines.iter().position(|line| line.is_empty()) {
            return Err(invalid!("line {} is empty", index + 1));
        }
        if lines.is_empty() && self.count.is_none() {
            return Err(status!(OutOfRange, "the file is empty"));
        }
        let (found, count) = (lines.len(), self.count.unwrap_or(lines.len()));
        ensure!(found == count, "vocab_size is {count}, but there are only {found} lines");
        Ok(lines)
    }

    fn read(&self, lines: &[ByteString], source: Source, dtype: DType) -> Result<Tensor> {
        match source {
            Source::WholeLine => {
                parse_all(tinytf_compute::Pool::INLINE, &Tensor::vector(lines)?, dtype)
            }
            Source::LineNumber => {
                ensure!(dtype == DType::I64, "line numbers are int64, but the table needs {dtype}");
                Tensor::from_fn(&[lines.len()], |i| self.first_number.wrapping_add(i as i64))
            }
            Source::Column(column) => {
                let field = |(line, number): (&ByteString, usize)| {
                    let field = line.split(|&byte| byte == self.delimiter).nth(column);
                    let short =
                        || invalid!("line {number}, {}, has no column {column}", quoted(line));
                    field.map(|field| line.slice_ref(field)).ok_or_else(short)
                };
                let fields = lines.iter().zip(1..).map(field).collect::<Result<Vec<_>>>()?;
                parse_all(tinytf_compute::Pool::INLINE, &Tensor::vector(&fields)?, dtype)
            }
        }
    }
}

pub(super) fn initialize(setup: &Setup) -> KernelResult {
    let (attrs, permissions) = (setup.attrs, setup.environment.permissions.clone());
    let (keys, values) = (Source::new(attrs, "key_index")?, Source::new(attrs, "value_index")?);
    let [delimiter] = attrs.bytes("delimiter")?[..] else {
        return Err(invalid!("delimiter must be one byte"));
    };
    let count = usize::try_from(attrs.int("vocab_size")?).ok();
    let layout = Layout { delimiter, first_number: attrs.int("offset")?, count };
    kernel(move |call| {
        let table = call.inputs[0].object::<Table>()?.expect_static()?;
        if table.is_initialized() {
            return Ok(());
        }
        let name: ByteString = scalar(&call.inputs[1], "filename")?;
        ensure!(!name.is_empty(), "the filename is empty");
        let path = local_path(&name)?;
        let contents = permissions.read(&path)?;
        let fill = || {
            let lines = layout.lines(&contents.into())?;
            let keys = layout.read(&lines, keys, table.key_dtype)?;
            table.import(&keys, &layout.read(&lines, values, table.value_dtype)?)
        };
        fill().map_err(|error| error.context(path.display()))
    })
}
