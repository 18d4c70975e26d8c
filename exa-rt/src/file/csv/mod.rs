//! Tables of text, laid out as NumPy's `savetxt` does: the last axis runs along a line, and the others down the lines.

mod dialect;

use super::values::{four_axes, store, wrong_shape};
use super::{Fault, Outcome};
use crate::Element;
use dialect::{Dialect, Row};
use ndarray::{ArrayView4, ArrayViewD, ArrayViewMutD, Axis};
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::Path;

/// The numbers of a file, line after line.
#[derive(Debug)]
pub(super) struct Table {
    numbers: Vec<f64>,
    columns: usize,
    /// Why the last line above the numbers was taken for a title or a header.
    skipped: Option<String>,
}

impl Table {
    pub(super) fn open(path: &Path) -> Outcome<Self> {
        let bytes = std::fs::read(path)?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let (dialect, skipped) = Dialect::of(&text)?;
        let mut table = Self { numbers: Vec::new(), columns: 0, skipped };
        dialect.for_each_row(|row| table.push(&dialect, row).map(ControlFlow::Continue))?;
        Ok(table)
    }

    fn push(&mut self, dialect: &Dialect, row: &Row) -> Outcome<()> {
        let before = self.numbers.len();
        for (column, cell) in row.cells() {
            self.numbers.push(row.number(column, cell)?);
        }
        let count = self.numbers.len() - before;
        if before == 0 {
            self.columns = count;
        } else if count != self.columns {
            let (line, first, columns) = (row.line(), dialect.first_line(), self.columns);
            let values = counted(count, "value");
            return Err(Fault::data(format_args!("line {line} has {values}, but line {first} has {columns}")));
        }
        Ok(())
    }

    pub(super) fn read<T: Element>(&self, field: ArrayViewMutD<'_, T>) -> Outcome<()> {
        let (axes, points) = (field.ndim(), field.len());
        let columns = if axes == 1 && self.numbers.len() > self.columns { 1 } else { field.shape()[axes - 1] };
        // pandas heads unnamed columns with their numbers.
        let numbered = columns > 1 && self.numbers.iter().zip(0..columns).all(|(&number, at)| number == at as f64);
        let header = if numbered && self.numbers.len() == points + columns { columns } else { 0 };
        if self.columns != columns || self.numbers.len() != header + points {
            return Err(self.mismatch(field.shape()));
        }
        let field = four_axes(field);
        let numbers = ArrayView4::from_shape(field.raw_dim(), &self.numbers[header..]).expect("one for each point");
        store(field, numbers, [0; 4], axes)
    }

    fn mismatch(&self, shape: &[usize]) -> Fault {
        let found =
            format!("{} of {}", counted(self.numbers.len() / self.columns, "line"), counted(self.columns, "value"));
        let columns = columns_of(shape);
        let lines = counted(shape.iter().product::<usize>() / columns, "line");
        let mut message = format!("{}, which needs {lines} of {columns}", wrong_shape(found, shape));
        if columns == 1 && self.columns == 2 {
            message += "; if its commas are decimal marks, change them to points";
        }
        if let Some(why) = &self.skipped {
            message += &format!("; a line was skipped as a header because {why}");
        }
        Fault::argument(message)
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn columns_of(shape: &[usize]) -> usize {
    if let [_, .., last] = shape { *last } else { 1 }
}

/// Each number with the fewest digits that read back as the same value.
pub(super) fn write<T: Element>(file: &mut dyn Write, mut values: ArrayViewD<'_, T>) -> io::Result<()> {
    if values.ndim() == 1 {
        values.insert_axis_inplace(Axis(1));
    }
    let mut line = Vec::new();
    for row in values.rows() {
        line.clear();
        row.iter().try_for_each(|value| write!(line, "{value:?},"))?;
        line.pop();
        line.push(b'\n');
        file.write_all(&line)?;
    }
    Ok(())
}
