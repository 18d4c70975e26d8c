//! NumPy's `.npy`. The values are streamed, so a large field is never held twice.

use super::values::{four_axes, store, write_binary, wrong_shape};
use super::{Fault, Outcome};
use crate::{Element, Type};
use ndarray::{ArrayView4, ArrayViewD, ArrayViewMutD, Axis, ShapeBuilder};
use ndarray_npy::npy::header::{Header, Layout};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

/// Values that are read at a time; they stay in the cache.
const PIECE: usize = 1 << 15;
/// A file in C order is transposed in slabs at least this thick, so that whole cache lines of the field are written.
const MIN_SLAB: usize = 16;

/// A file whose header and length are sound.
#[derive(Debug)]
pub(super) struct Array {
    path: PathBuf,
    start: u64,
    shape: Vec<usize>,
    x_is_fastest: bool,
    scalar: Scalar,
}

impl Array {
    pub(super) fn open(path: &Path) -> Outcome<Self> {
        let mut file = File::open(path)?;
        let header = Header::from_reader(&mut file);
        let header = header.map_err(|error| Fault::data(format_args!("it is not a NumPy array: {error}")))?;
        let descriptor = &header.type_descriptor;
        let scalar = descriptor.as_string().and_then(|text| Scalar::parse(text)).ok_or_else(|| {
            Fault::data(format_args!("its type {descriptor} is not supported; convert it with `astype(float)`"))
        })?;
        let start = file.stream_position()?;
        let present = file.metadata()?.len().saturating_sub(start);
        let needed =
            header.shape.iter().try_fold(scalar.size as u64, |bytes, &points| bytes.checked_mul(points as u64));
        if needed != Some(present) {
            let shape = header.shape;
            return Err(Fault::data(format_args!(
                "its {present} bytes of data do not match {shape:?} of {descriptor}"
            )));
        }
        Ok(Self { path: path.to_owned(), start, x_is_fastest: header.layout.is_fortran(), shape: header.shape, scalar })
    }

    pub(super) fn read<T: Element>(&self, field: ArrayViewMutD<'_, T>) -> Outcome<()> {
        if field.shape() != self.shape {
            return Err(Fault::argument(wrong_shape(format_args!("shape {:?}", self.shape), field.shape())));
        }
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(self.start))?;

        let axes = field.ndim();
        let (slowest, min_slab) = if self.x_is_fastest { (axes - 1, 1) } else { (0, MIN_SLAB) };
        let slab = (PIECE / (field.len() / self.shape[slowest])).max(min_slab);
        let (mut bytes, mut numbers) = (vec![0; PIECE * self.scalar.size], Vec::new());
        for (count, part) in four_axes(field).axis_chunks_iter_mut(Axis(slowest), slab).enumerate() {
            numbers.resize(part.len(), 0.0);
            for numbers in numbers.chunks_mut(PIECE) {
                let bytes = &mut bytes[..numbers.len() * self.scalar.size];
                file.read_exact(bytes)?;
                (self.scalar.decode)(bytes, numbers);
            }
            let layout = part.raw_dim().set_f(self.x_is_fastest);
            let numbers = ArrayView4::from_shape(layout, &numbers).expect("a number for each point");
            let mut corner = [0; 4];
            corner[slowest] = count * slab;
            store(part, numbers, corner, axes)?;
        }
        Ok(())
    }
}

/// How one value is stored.
#[derive(Debug)]
struct Scalar {
    size: usize,
    decode: fn(&[u8], &mut [f64]),
}

impl Scalar {
    /// From a descriptor such as `<f8`.
    fn parse(descriptor: &str) -> Option<Self> {
        let (order, code) = descriptor.split_at_checked(1)?;
        let big_endian = match order {
            ">" => true,
            "<" | "|" => false,
            "=" => cfg!(target_endian = "big"),
            _ => return None,
        };
        macro_rules! scalar {
            ($ty:ty, $to_f64:expr) => {
                Self {
                    size: size_of::<$ty>(),
                    decode: match big_endian {
                        true => |bytes, numbers| decode(bytes, numbers, <$ty>::from_be_bytes, $to_f64),
                        false => |bytes, numbers| decode(bytes, numbers, <$ty>::from_le_bytes, $to_f64),
                    },
                }
            };
        }
        Some(match code {
            "f2" => scalar!(half::f16, f64::from),
            "f4" => scalar!(f32, f64::from),
            "f8" => scalar!(f64, f64::from),
            "i1" => scalar!(i8, f64::from),
            "i2" => scalar!(i16, f64::from),
            "i4" => scalar!(i32, f64::from),
            "i8" => scalar!(i64, |value| value as f64),
            "u1" | "b1" => scalar!(u8, f64::from),
            "u2" => scalar!(u16, f64::from),
            "u4" => scalar!(u32, f64::from),
            "u8" => scalar!(u64, |value| value as f64),
            _ => return None,
        })
    }
}

fn decode<const N: usize, S>(
    bytes: &[u8],
    numbers: &mut [f64],
    parse: impl Fn([u8; N]) -> S,
    to_f64: impl Fn(S) -> f64,
) {
    for (number, &bytes) in numbers.iter_mut().zip(bytes.as_chunks().0) {
        *number = to_f64(parse(bytes));
    }
}

/// In Fortran order, which is the field's own.
pub(super) fn write<T: Element>(file: &mut dyn Write, values: ArrayViewD<'_, T>) -> io::Result<()> {
    let kind = if T::TYPE == Type::I32 { 'i' } else { 'f' };
    let type_descriptor = format!("'<{kind}{}'", size_of::<T>()).parse().expect("a Python string");
    let header = Header { type_descriptor, layout: Layout::Fortran, shape: values.shape().to_vec() };
    file.write_all(&header.to_bytes().map_err(io::Error::other)?)?;
    write_binary(file, values)
}
