use crate::{read, written};
use exa_rt::ndarray::{Array3, ArrayD, array, s};
use png::{BitDepth, ColorType};

const LEAST: [u8; 3] = [68, 1, 84];
const GREATEST: [u8; 3] = [253, 231, 37];

fn picture(width: u32, height: u32, colour: ColorType, depth: BitDepth, data: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    encoder.write_header().unwrap().write_image_data(data).unwrap();
    file
}

/// The width, and the pixels from the top left.
fn drawn(field: ArrayD<f64>) -> (u32, Vec<[u8; 3]>) {
    let mut reader = png::Decoder::new(std::io::Cursor::new(written("png", &field))).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    (reader.next_frame(&mut bytes).unwrap().width, bytes.as_chunks().0.to_vec())
}

#[test]
fn brightness_is_read_with_y_up() {
    let grey = picture(3, 2, ColorType::Grayscale, BitDepth::Eight, &[255, 0, 0, 0, 0, 51]);
    assert_eq!(read("png", grey, &[3, 2]), Ok(array![[0.0, 1.0], [0.0, 0.0], [0.2, 0.0]].into_dyn()));
    let deep = picture(2, 1, ColorType::Grayscale, BitDepth::Sixteen, &[255, 255, 0, 1]);
    assert_eq!(read("png", deep, &[2]), Ok(array![1.0, 1.0 / 65535.0].into_dyn()));
    let colour = picture(2, 1, ColorType::Rgba, BitDepth::Eight, &[255, 255, 255, 9, 255, 0, 0, 255]);
    assert_eq!(read("png", colour, &[2]), Ok(array![1.0, 0.299].into_dyn()));
    let mask = picture(3, 1, ColorType::Grayscale, BitDepth::One, &[0b1010_0000]);
    assert_eq!(read("png", mask, &[3]), Ok(array![1, 0, 1].into_dyn()));
}

#[test]
fn bad_pictures_are_named() {
    let grey = picture(3, 2, ColorType::Grayscale, BitDepth::Eight, &[0; 6]);
    assert_eq!(read::<f64>("png", &grey, &[2, 3]).unwrap_err(), "it has 3 by 2 pixels, but the field has shape [2, 3]");
    assert!(read::<f64>("png", &grey[..45], &[3, 2]).unwrap_err().starts_with("it is not a sound PNG picture"));
}

#[test]
fn values_are_drawn_with_y_up() {
    let field = array![[-f64::MAX, f64::MAX], [-f64::MAX, f64::NAN], [f64::MAX, -f64::MAX]];
    assert_eq!(drawn(field.into_dyn()), (3, vec![GREATEST, [255, 0, 255], LEAST, LEAST, LEAST, GREATEST]));
    assert_eq!(drawn(array![7.0, 7.0].into_dyn()), (2, vec![LEAST; 2]));
}

#[test]
fn a_3d_field_gives_its_middle_slice() {
    let mut field = Array3::from_elem([2, 1, 5], 100.0);
    field.slice_mut(s![.., 0, 2]).assign(&array![2.0, 1.0]);
    assert_eq!(drawn(field.into_dyn()), (2, vec![GREATEST, LEAST]));
}
