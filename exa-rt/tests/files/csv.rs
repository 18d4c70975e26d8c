use crate::{read, written};
use exa_rt::ndarray::array;

#[test]
fn a_line_holds_one_x() {
    assert_eq!(
        written("csv", &array![[1.0, 2.5, 1e-30], [4.0, 5.0, -6.0]].into_dyn()),
        b"1.0,2.5,1e-30\n4.0,5.0,-6.0\n"
    );
    assert_eq!(written("csv", &array![1, 2].into_dyn()), b"1\n2\n");
    assert_eq!(read("csv", "1,2,3", &[3]), Ok(array![1, 2, 3].into_dyn()));
}

#[test]
fn tables_as_people_save_them() {
    let table = Ok(array![[1.125, -2.0], [0.25, 4000.5]].into_dyn());
    for text in [
        "1.125,-2\n0.25,4000.5",
        "\u{feff}1.125,-2\r\n0.25,4000.5\r\n",
        "1.125,-2\r0.25,4000.5\r",
        "1,125;-2\n0,25;4000,5\n",
        "1.125;-2\n0.25;4000.5\n",
        "1,125\t-2\n0,25\t4.000,5\n",
        "1.125|-2\n0.25|4'000.5\n",
        "  1.125e+00  -2.0e+00\n  2.5E-01   4.0005e3\n",
        "\n\n1.125 , \u{2212}2 ,\n\n,,\n+.25,\"4,000.5\",\n\n",
        "\"1,125\",\"-2\"\n\"0,25\",\"4 000,5\"\n",
        "Source; the 6\" plate, 2024\n\nleft,right\n1.125,-2\n0.25,4000.5\n",
        "sep=;\n;left;right\n;1,125;-2\n;0,25;4000,5\n",
        "0,1\n1.125,-2\n0.25,4000.5\n",
    ] {
        assert_eq!(read("csv", text, &[2, 2]), table, "{text:?}");
    }
    let utf16: Vec<u8> = "\u{feff}1.125\t-2\r\n0.25\t4000.5".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read("csv", utf16, &[2, 2]), table);
    assert_eq!(read("csv", b"\xb0C,\xb5m\n1.125,-2\n0.25,4000.5", &[2, 2]), table);
}

#[test]
fn a_separator_settles_its_customary_decimal_mark() {
    for text in ["1.125,2", "1,125;2", "1.125\t2"] {
        assert_eq!(read("csv", text, &[2]), Ok(array![1.125, 2.0].into_dyn()), "{text:?}");
    }
}

#[test]
fn doubt_and_damage_are_named() {
    for (text, message) in [
        ("", "it is empty"),
        ("a,b\nc,d", "no line of numbers was found: line 2, column 1 holds `c`, not a finite number"),
        ("1,2\r\n\r\n3,x\r\n", "line 3, column 2 holds `x`, not a finite number"),
        ("1,2\n,4", "line 2, column 1 is empty"),
        ("1,2\nNaN,4", "line 2, column 1 holds `NaN`, not a finite number"),
        ("1,5;2\n3.5;4", "line 2, column 1 holds `3.5`, but the file's decimal mark is `,`"),
        ("title\n1,2\n3,4,5", "line 3 has 3 values, but line 2 has 2"),
        ("1;2\n3;4.000", "`4.000` on line 2 is ambiguous"),
        ("1\t2,500\n3\t4", "`2,500` on line 1 is ambiguous"),
        ("1,2,3\n4,5,6", "it has 2 lines of 3 values, but the field has shape [2, 2], which needs 2 lines of 2"),
        (&"words\n".repeat(100_000), "no line of numbers was found: line 101,"),
    ] {
        let error = read::<f64>("csv", text, &[2, 2]).unwrap_err();
        assert!(error.starts_with(message), "{text:?}: {error}");
    }
    let error = read::<f64>("csv", "1,2o\n3,4\n", &[2, 2]).unwrap_err();
    assert!(error.ends_with("as a header because line 1, column 2 holds `2o`, not a finite number"), "{error}");
    let error = read::<f64>("csv", "1,5\n2,5\n3,5", &[3]).unwrap_err();
    assert!(error.ends_with("if its commas are decimal marks, change them to points"), "{error}");
}
