//! Lines of comma-separated values.

use super::elements::{copy_elements, quoted};
use super::numbers::parse_all;
use crate::prelude::*;

pub(super) const OPS: &[Op] = &[Op::new(
    "DecodeCSV(records: string, record_defaults: OUT_TYPE) -> output: OUT_TYPE;
     OUT_TYPE: list({float32, float64, int32, int64, string}); field_delim: string = ',';
     use_quote_delim: bool = true; na_value: string = ''; select_cols: list(int) = []",
    columns_shape,
    decode_csv,
)];

fn columns_shape(infer: &mut Infer) -> Result<()> {
    ensure!(infer.inputs.len() > 1, "record_defaults must not be empty");
    for Fact { shape, .. } in &infer.inputs[1..] {
        let fits = shape.rank() <= Some(1) && shape.dim(0) <= Some(1);
        ensure!(fits, "a default must be a scalar or have at most one value, not shape {shape}");
    }
    shapes::unchanged(infer)
}

struct Dialect {
    delimiter: u8,
    has_quotes: bool,
}

impl Dialect {
    /// The field that starts at `start`, and the offset of the delimiter or end after it.
    fn field(&self, line: &Bytes, start: usize) -> Result<(Bytes, usize)> {
        if !(self.has_quotes && line.get(start) == Some(&b'"')) {
            let len = line[start..].iter().take_while(|&&byte| byte != self.delimiter).count();
            let field = line.slice(start..start + len);
            let needs_quotes =
                |byte: &u8| matches!(byte, b'\n' | b'\r') || (self.has_quotes && *byte == b'"');
            ensure!(
                !field.iter().any(needs_quotes),
                "a field with a quote or line break must be quoted"
            );
            return Ok((field, start + len));
        }
        let (mut field, mut at) = (Vec::new(), start + 1);
        loop {
            match line[at..] {
                [b'"', b'"', ..] => at += 1,
                [b'"'] => return Ok((field.into(), at + 1)),
                [b'"', next, ..] if next == self.delimiter => return Ok((field.into(), at + 1)),
                [b'"', ..] => return Err(invalid!("a quote inside a field must be doubled")),
                [] => return Err(invalid!("a quoted field has no closing quote")),
                _ => {}
            }
            field.push(line[at]);
            at += 1;
        }
    }

    /// At most `limit` fields. A line break at the end belongs to none.
    fn fields(&self, line: &Bytes, limit: usize) -> Result<Vec<Bytes>> {
        let is_break = |byte: &&u8| matches!(byte, b'\n' | b'\r');
        let line = line.slice(..line.len() - line.iter().rev().take_while(is_break).count());
        let (mut fields, mut start) = (Vec::new(), 0);
        while !line.is_empty() && start <= line.len() && fields.len() < limit {
            let (field, end) = self.field(&line, start)?;
            fields.push(field);
            start = end + 1;
        }
        Ok(fields)
    }
}

fn decode_csv(setup: &Setup) -> KernelResult {
    let (attrs, count) = (setup.attrs, setup.outputs.len());
    let [delimiter] = attrs.bytes("field_delim")?[..] else {
        return Err(invalid!("field_delim must be one byte"));
    };
    let dialect = Dialect { delimiter, has_quotes: attrs.bool("use_quote_delim")? };
    let (absent, selected) = (attrs.bytes("na_value")?.clone(), attrs.sizes("select_cols")?);
    ensure!(
        selected.is_empty() || (selected.len() == count && selected.is_sorted_by(|a, b| a < b)),
        "select_cols must rise, and have a column for each of the {count} defaults"
    );
    let limit = selected.last().map(|last| last + 1);
    kernel(move |call| {
        let [records, defaults @ ..] = &*call.inputs else { unreachable!() };
        let fits = |default: &Tensor| default.rank() <= 1 && default.len() <= 1;
        ensure!(defaults.iter().all(fits), "a default must be a scalar or have at most one value");
        let outputs =
            defaults.iter().map(|default| Tensor::zeros(default.dtype(), records.shape()));
        let mut outputs = outputs.collect::<Result<Vec<_>>>()?;
        for (row, line) in records.values::<Bytes>().iter().enumerate() {
            let mut read = || {
                let fields = dialect.fields(line, limit.unwrap_or(usize::MAX))?;
                let expected = limit.unwrap_or(count);
                ensure!(
                    fields.len() == expected,
                    "expected {expected} fields, not {}",
                    fields.len()
                );
                for (index, (output, default)) in outputs.iter_mut().zip(defaults).enumerate() {
                    let column = selected.get(index).copied().unwrap_or(index);
                    let value = match &fields[column] {
                        field if field.is_empty() || *field == absent => default.clone(),
                        field => parse_all(&Tensor::scalar(field.clone()), default.dtype())?,
                    };
                    ensure!(!value.is_empty(), "field {column} is missing, and has no default");
                    copy_elements(output, row, &value, 0, 1);
                }
                Ok(())
            };
            read()
                .map_err(|error| error.context(format_args!("record {row}, {}", quoted(line))))?;
        }
        Ok(outputs)
    })
}
