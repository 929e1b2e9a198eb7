//! Lines of comma-separated values.

use std::borrow::Cow;

use super::elements::{STRING_TASK, copy_elements, quoted, try_each};
use super::numbers::parse;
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
    #[inline]
    fn field<'a>(&self, line: &'a [u8], start: usize) -> Result<(Cow<'a, [u8]>, usize)> {
        if !(self.has_quotes && line.get(start) == Some(&b'"')) {
            let ends = |&byte: &u8| {
                byte == self.delimiter
                    || matches!(byte, b'\n' | b'\r')
                    || (self.has_quotes && byte == b'"')
            };
            let end = line[start..].iter().position(ends).map_or(line.len(), |len| start + len);
            ensure!(
                line.get(end).is_none_or(|&byte| byte == self.delimiter),
                "a field with a quote or line break must be quoted"
            );
            return Ok((line[start..end].into(), end));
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
    fn split<'a>(
        &self,
        line: &'a [u8],
        limit: usize,
        fields: &mut Vec<Cow<'a, [u8]>>,
    ) -> Result<()> {
        let is_break = |byte: &&u8| matches!(byte, b'\n' | b'\r');
        let line = &line[..line.len() - line.iter().rev().take_while(is_break).count()];
        let mut start = 0;
        fields.clear();
        while !line.is_empty() && start <= line.len() && fields.len() < limit {
            let (field, end) = self.field(line, start)?;
            fields.push(field);
            start = end + 1;
        }
        Ok(())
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
        let read = |first: usize, lines: &[ByteString], shape: &[usize]| {
            let outputs = defaults.iter().map(|default| Tensor::scratch(default.dtype(), shape));
            let (mut outputs, mut fields) = (outputs.collect::<Result<Vec<_>>>()?, Vec::new());
            let mut columns: Vec<_> = outputs.iter_mut().map(Column::of).collect();
            for (row, line) in lines.iter().enumerate() {
                let mut read = || {
                    dialect.split(line, limit.unwrap_or(usize::MAX), &mut fields)?;
                    let (expected, found) = (limit.unwrap_or(count), fields.len());
                    ensure!(found == expected, "expected {expected} fields, not {found}");
                    for (index, (column, default)) in columns.iter_mut().zip(defaults).enumerate() {
                        let index = selected.get(index).copied().unwrap_or(index);
                        let field =
                            Some(&fields[index]).filter(|it| !it.is_empty() && ***it != *absent);
                        ensure!(
                            field.is_some() || !default.is_empty(),
                            "field {index} is missing, and has no default"
                        );
                        column.set(row, line, field, default)?;
                    }
                    Ok(())
                };
                read().map_err(|error| {
                    error.context(format_args!("record {}, {}", first + row, quoted(line)))
                })?;
            }
            Ok(outputs)
        };
        let (lines, per_task) =
            (records.values::<ByteString>(), (2 * STRING_TASK).div_ceil(count).max(16));
        if lines.len() <= per_task || call.pool.threads() == 1 {
            return read(0, lines, records.shape());
        }
        let parts = try_each(call.pool, lines.len().div_ceil(per_task), |task| {
            let own = &lines[task * per_task..lines.len().min((task + 1) * per_task)];
            read(task * per_task, own, &[own.len()])
        })?;
        let whole = |(index, default): (usize, &Tensor)| {
            let mut output = Tensor::scratch(default.dtype(), records.shape())?;
            for (task, part) in parts.iter().enumerate() {
                copy_elements(&mut output, task * per_task, &part[index], 0, part[index].len());
            }
            Ok(output)
        };
        defaults.iter().enumerate().map(whole).collect()
    })
}

enum Column<'a> {
    F32(&'a mut [f32]),
    F64(&'a mut [f64]),
    I32(&'a mut [i32]),
    I64(&'a mut [i64]),
    Text(&'a mut [ByteString]),
}

impl<'a> Column<'a> {
    fn of(output: &'a mut Tensor) -> Self {
        match output.dtype() {
            DType::F32 => Self::F32(output.values_mut()),
            DType::F64 => Self::F64(output.values_mut()),
            DType::I32 => Self::I32(output.values_mut()),
            DType::I64 => Self::I64(output.values_mut()),
            _ => Self::Text(output.values_mut()),
        }
    }

    #[inline]
    fn set(
        &mut self,
        row: usize,
        line: &ByteString,
        field: Option<&Cow<[u8]>>,
        default: &Tensor,
    ) -> Result<()> {
        macro_rules! number {
            ($values:ident) => {
                $values[row] = field.map_or_else(|| default.item(), |text| parse(text))?
            };
        }
        match (self, field) {
            (Self::F32(values), _) => number!(values),
            (Self::F64(values), _) => number!(values),
            (Self::I32(values), _) => number!(values),
            (Self::I64(values), _) => number!(values),
            (Self::Text(texts), Some(Cow::Borrowed(text))) => texts[row] = line.slice_ref(text),
            (Self::Text(texts), Some(Cow::Owned(text))) => {
                texts[row] = ByteString::copy_from_slice(text)
            }
            (Self::Text(texts), None) => texts[row] = default.item()?,
        }
        Ok(())
    }
}
