use crate::{ramp, read, written};
use exa_rt::ndarray::{ArrayD, array};

fn npy(descriptor: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{descriptor}', 'fortran_order': {order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn in_c_order(field: &ArrayD<f64>, shape: &str) -> Vec<u8> {
    npy("<f8", false, shape, &field.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())
}

#[test]
fn every_type_in_either_byte_order() {
    let cases: [(&str, &[u8], f64); 12] = [
        ("f2", &[0x00, 0xc1], -2.5),
        ("f4", &(-2.5f32).to_le_bytes(), -2.5),
        ("f8", &(-2.5f64).to_le_bytes(), -2.5),
        ("i1", &(-3i8).to_le_bytes(), -3.0),
        ("i2", &(-300i16).to_le_bytes(), -300.0),
        ("i4", &(-70_000i32).to_le_bytes(), -7e4),
        ("i8", &(-5_000_000_000i64).to_le_bytes(), -5e9),
        ("u1", &[200], 200.0),
        ("u2", &60_000u16.to_le_bytes(), 6e4),
        ("u4", &4_000_000_000u32.to_le_bytes(), 4e9),
        ("u8", &10_000_000_000_000_000_000u64.to_le_bytes(), 1e19),
        ("b1", &[1], 1.0),
    ];
    for (code, little, value) in cases {
        let big: Vec<u8> = little.iter().rev().copied().collect();
        for (order, data) in [("<", little), (">", &big)] {
            let file = npy(&format!("{order}{code}"), false, "(1,)", data);
            assert_eq!(read("npy", file, &[1]), Ok(array![value].into_dyn()), "{order}{code}");
        }
    }
}

#[test]
fn axes_keep_their_order_in_either_layout() {
    let field = array![[1, 2, 3], [4, 5, 6]].into_dyn();
    assert_eq!(read("npy", npy("|u1", false, "(2, 3)", &[1, 2, 3, 4, 5, 6]), &[2, 3]).as_ref(), Ok(&field));
    assert_eq!(read("npy", npy("|u1", true, "(2, 3)", &[1, 4, 2, 5, 3, 6]), &[2, 3]).as_ref(), Ok(&field));
}

#[test]
fn a_file_of_several_slabs_and_its_bad_value() {
    let shape = [37, 50, 45];
    let mut field = ramp(&shape);
    for bad in [false, true] {
        if bad {
            field[[35, 7, 41]] = f64::NAN;
        }
        for file in [in_c_order(&field, "(37, 50, 45)"), written("npy", &field)] {
            let expected =
                if bad { Err("the value NaN at [35, 7, 41] is not finite".into()) } else { Ok(field.clone()) };
            assert_eq!(read("npy", file, &shape), expected);
        }
    }
}

#[test]
fn the_file_has_the_fields_own_type() {
    let file = written("npy", &array![[1.5f32, 2.5]].into_dyn());
    let header = String::from_utf8_lossy(&file);
    assert!(header.contains("'descr': '<f4'") && header.contains("'shape': (1, 2)"), "{header}");
    assert!(file.ends_with(&[1.5f32, 2.5].map(f32::to_le_bytes).concat()));
}

#[test]
fn bad_files_are_named() {
    let refusal = |file: Vec<u8>| read::<f32>("npy", file, &[2]).unwrap_err();
    assert_eq!(refusal(npy("|u1", false, "(1, 2)", &[0; 2])), "it has shape [1, 2], but the field has shape [2]");
    assert_eq!(refusal(npy("<f8", false, "(2,)", &[0; 9])), "its 9 bytes of data do not match [2] of '<f8'");
    assert!(refusal(npy("<f8", false, "(9999999999, 9999999999)", &[])).starts_with("its 0 bytes of data"));
    assert!(refusal(npy("<c16", false, "(2,)", &[0; 32])).starts_with("its type '<c16' is not supported"));
    assert!(refusal(b"1,2\n3,4\n".to_vec()).starts_with("it is not a NumPy array"));
    assert_eq!(refusal(in_c_order(&array![0.0, 1e300].into_dyn(), "(2,)")), "the value 1e300 at [1] does not fit f32");
    let fraction = in_c_order(&array![0.5].into_dyn(), "(1,)");
    assert_eq!(read::<i32>("npy", fraction, &[1]).unwrap_err(), "the value 0.5 at [0] does not fit i32");
}
