//! Pictures: a pixel for each point, with x to the right and y up.

use super::values::{four_axes, store, wrong_shape};
use super::{Fault, Outcome};
use crate::Element;
use ndarray::{ArrayView4, ArrayViewD, ArrayViewMutD, s};
use png::{BitDepth, ColorType, Transformations};
use std::io::{self, Cursor, Write};
use std::path::Path;

/// Magenta, which the colour map does not hold.
const NOT_FINITE: [u8; 3] = [255, 0, 255];
/// The weights of red, green and blue in brightness, in thousandths (ITU-R BT.601).
const LUMA: [u32; 3] = [299, 587, 114];

/// A file whose header is sound. It is decoded once its size is known to be the field's.
#[derive(Debug)]
pub(super) struct Picture {
    bytes: Vec<u8>,
}

impl Picture {
    pub(super) fn open(path: &Path) -> Outcome<Self> {
        let picture = Self { bytes: std::fs::read(path)? };
        picture.reader()?;
        Ok(picture)
    }

    pub(super) fn read<T: Element>(&self, field: ArrayViewMutD<'_, T>) -> Outcome<()> {
        let mut reader = self.reader()?;
        let (width, height) = (reader.info().width as usize, reader.info().height as usize);
        let axes = field.ndim();
        if field.shape() != [width, height] && (field.shape() != [width] || height != 1) {
            return Err(Fault::argument(wrong_shape(format_args!("{width} by {height} pixels"), field.shape())));
        }
        let mut pixels = vec![0; reader.output_buffer_size().ok_or_else(|| Fault::data("it is too large"))?];
        let frame = reader.next_frame(&mut pixels).map_err(damaged)?;

        let sample_size = if frame.bit_depth == BitDepth::Sixteen { 2 } else { 1 };
        let is_colour = matches!(frame.color_type, ColorType::Rgb | ColorType::Rgba);
        let weights: &[u32] = if is_colour { &LUMA } else { &[1000] };
        let white = 1000.0 * f64::from((1 << (8 * sample_size)) - 1);
        let brightness = |pixel: &[u8]| {
            let samples =
                pixel.chunks(sample_size).map(|bytes| bytes.iter().fold(0, |sum, &b| sum << 8 | u32::from(b)));
            f64::from(samples.zip(weights).map(|(sample, weight)| sample * weight).sum::<u32>()) / white
        };
        let mut field = four_axes(field);
        for (y, line) in pixels.chunks(frame.line_size).take(height).rev().enumerate() {
            let numbers: Vec<f64> = line.chunks(sample_size * frame.color_type.samples()).map(brightness).collect();
            let numbers = ArrayView4::from_shape([width, 1, 1, 1], &numbers).expect("a number for each pixel");
            store(field.slice_mut(s![.., y..=y, .., ..]), numbers, [0, y, 0, 0], axes)?;
        }
        Ok(())
    }

    fn reader(&self) -> Outcome<png::Reader<Cursor<&[u8]>>> {
        let mut decoder = png::Decoder::new(Cursor::new(&self.bytes[..]));
        decoder.set_transformations(Transformations::EXPAND);
        decoder.read_info().map_err(damaged)
    }
}

fn damaged(error: png::DecodingError) -> Fault {
    Fault::data(format_args!("it is not a sound PNG picture: {error}"))
}

/// The middle slice in Viridis, from its least finite value to its greatest. The file's description gives both.
pub(super) fn write<T: Element>(file: &mut dyn Write, values: ArrayViewD<'_, T>) -> io::Result<()> {
    let values = four_axes(values);
    let (width, height, depth, duration) = values.dim();
    let slice = values.slice(s![.., ..;-1, depth / 2, duration / 2]).reversed_axes();
    let numbers = || slice.iter().map(|&value| value.into());
    let finite = numbers().filter(|number: &f64| number.is_finite());
    let (least, greatest) = finite.fold((f64::NAN, f64::NAN), |(a, b), number| (a.min(number), b.max(number)));

    let palette: [[u8; 3]; 256] = std::array::from_fn(|shade| colorous::VIRIDIS.eval_rational(shade, 256).into_array());
    let colour = |number: f64| {
        // Halved, so that the span cannot overflow. A constant field gives NaN, which casts to the first shade.
        let share = (number / 2.0 - least / 2.0) / (greatest / 2.0 - least / 2.0);
        if number.is_finite() { palette[(share * 255.0).round() as usize] } else { NOT_FINITE }
    };
    let pixels: Vec<u8> = numbers().flat_map(colour).collect();

    let side = |points: usize| u32::try_from(points).map_err(|_| io::Error::other("the picture would be too large"));
    let mut encoder = png::Encoder::new(file, side(width)?, side(height)?);
    encoder.set_color(ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.add_text_chunk("Description".to_owned(), format!("Viridis from {least:?} to {greatest:?}"))?;
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    Ok(writer.finish()?)
}
