//! Moving values between a field and a file, a piece at a time.

use super::{Fault, Outcome};
use crate::Element;
use ndarray::{ArrayBase, ArrayView4, ArrayViewD, ArrayViewMut4, Axis, Ix4, IxDyn, RawData};
use std::io::{self, Write};

pub(super) fn check_shape(shape: &[usize], max_axes: usize) -> Outcome<()> {
    if !(1..=max_axes).contains(&shape.len()) {
        return Err(Fault::argument(format_args!("the format holds 1 to {max_axes} axes, not {}", shape.len())));
    }
    if shape.contains(&0) {
        return Err(Fault::argument(format_args!("the array of shape {shape:?} is empty")));
    }
    Ok(())
}

pub(super) fn wrong_shape(file: impl std::fmt::Display, field: &[usize]) -> String {
    format!("it has {file}, but the field has shape {field:?}")
}

/// Appends axes of length 1. Loops over a fixed number of axes are several times as fast.
pub(super) fn four_axes<S: RawData>(mut array: ArrayBase<S, IxDyn>) -> ArrayBase<S, Ix4> {
    while array.ndim() < 4 {
        array.insert_axis_inplace(Axis(array.ndim()));
    }
    array.into_dimensionality().expect("`check_shape` allows at most four axes")
}

/// Copies `numbers` into `part` of a field with `axes` axes, which starts at the index `corner`.
pub(super) fn store<T: Element>(
    part: ArrayViewMut4<'_, T>,
    numbers: ArrayView4<'_, f64>,
    corner: [usize; 4],
    axes: usize,
) -> Outcome<()> {
    // Along x, where a solver's field is contiguous.
    let (mut part, rows) = (part.reversed_axes(), numbers.t());
    let mut all_fit = true;
    for (mut to, from) in part.rows_mut().into_iter().zip(rows.rows()) {
        to.zip_mut_with(&from, |value, &number| {
            let (converted, fits) = T::from_f64(number);
            *value = converted;
            all_fit &= fits;
        });
    }
    if all_fit {
        return Ok(());
    }
    let ((x, y, z, w), number) =
        numbers.indexed_iter().find(|&(_, &number)| !T::from_f64(number).1).expect("one value does not fit");
    let index: Vec<usize> = [x, y, z, w].iter().zip(corner).map(|(index, start)| index + start).take(axes).collect();
    let problem = if number.is_finite() { format!("does not fit {}", T::TYPE) } else { "is not finite".to_owned() };
    Err(Fault::data(format_args!("the value {number:?} at {index:?} {problem}")))
}

/// Writes the values in little-endian binary, with x varying fastest.
pub(super) fn write_binary<T: Element>(file: &mut dyn Write, values: ArrayViewD<'_, T>) -> io::Result<()> {
    let values = four_axes(values).reversed_axes();
    let mut bytes = vec![0; values.len_of(Axis(3)) * size_of::<T>()];
    for row in values.rows() {
        for (bytes, value) in bytes.chunks_exact_mut(size_of::<T>()).zip(row) {
            bytes.copy_from_slice(value.little_endian().as_ref());
        }
        file.write_all(&bytes)?;
    }
    Ok(())
}
