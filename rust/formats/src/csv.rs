//! Where the records of a CSV file end.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use tinytf_tensor::{Result, ensure};

pub struct CsvSyntax(Reader);

/// What one line adds to a record.
#[derive(Debug, PartialEq)]
pub struct Line {
    /// The fields that end on it.
    pub fields: usize,
    /// Whether its line end is within quotes, so that the record goes on.
    pub is_open: bool,
}

/// The parser takes any quote as it comes, so a field is checked by spelling it again.
fn is_spelt(field: &[u8], text: &[u8], is_closed: bool) -> bool {
    let [b'"', quoted @ ..] = text else { return !text.contains(&b'"') };
    let doubled =
        field.iter().flat_map(|byte| std::iter::repeat_n(byte, 1 + usize::from(*byte == b'"')));
    doubled.chain(is_closed.then_some(&b'"')).eq(quoted)
}

impl CsvSyntax {
    pub fn new(delimiter: u8) -> Self {
        Self(ReaderBuilder::new().delimiter(delimiter).build())
    }

    /// Scans a line without its end. `is_open` is that of the line before.
    pub fn scan(&mut self, line: &[u8], is_open: bool) -> Result<Line> {
        // The first line end keeps the parser from looking for a byte order mark.
        self.0.reset();
        self.0.read_field(b"\n", &mut [0]);
        let text = [&b"\""[..usize::from(is_open)], line, b"\n"].concat();
        let (mut rest, mut field, mut fields) = (&text[..], vec![0; text.len()], 0);
        while !rest.is_empty() {
            let (outcome, read, written) = self.0.read_field(rest, &mut field);
            let is_closed = matches!(outcome, ReadFieldResult::Field { .. });
            ensure!(
                is_spelt(&field[..written], &rest[..read - usize::from(is_closed)], is_closed),
                "a stray quote: quote the whole field, and double the quotes within it"
            );
            if !is_closed {
                return Ok(Line { fields, is_open: written > 0 });
            }
            (rest, fields) = (&rest[read..], fields + 1);
        }
        Ok(Line { fields, is_open: false })
    }
}
