//! Fields from and to files.

mod csv;
mod npy;
mod png;

use exa_rt::file::{self, Output, Staged};
use exa_rt::ndarray::{Array, ArrayD, ShapeBuilder, array};
use exa_rt::{Element, ErrorKind};
use std::fs;

/// Reads these bytes into a field laid out like a solver's. An error comes without the path.
fn read<T: Element>(extension: &str, bytes: impl AsRef<[u8]>, shape: &[usize]) -> Result<ArrayD<T>, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(format!("field.{extension}"));
    fs::write(&path, bytes).unwrap();
    let mut field = ArrayD::default(shape.f());
    let prefix = format!("cannot read `{}`: ", path.display());
    file::read(&path, field.view_mut()).map_err(|error| error.to_string().strip_prefix(&prefix).unwrap().to_owned())?;
    Ok(field)
}

fn written<T: Element>(extension: &str, field: &ArrayD<T>) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(format!("field.{extension}"));
    file::write(&path, field.view()).unwrap();
    fs::read(path).unwrap()
}

/// Distinct values, most of which have no short decimal form.
fn ramp(shape: &[usize]) -> ArrayD<f64> {
    let count = shape.iter().product();
    Array::from_iter((0..count).map(|index| (index as f64 - 3.0) / 7.0)).into_shape_with_order(shape).unwrap()
}

#[test]
fn values_survive_a_round_trip() {
    for extension in ["npy", "csv", "CSV"] {
        for shape in [&[1][..], &[5], &[1, 4], &[4, 1], &[3, 4], &[3, 4, 5], &[2, 3, 4, 5]] {
            let field = ramp(shape);
            assert_eq!(read(extension, written(extension, &field), shape).as_ref(), Ok(&field), "{extension}");
            let single = field.mapv(|value| value as f32);
            assert_eq!(read(extension, written(extension, &single), shape), Ok(single), "{extension}");
        }
        let integers = array![i32::MIN, 0, i32::MAX].into_dyn();
        assert_eq!(read(extension, written(extension, &integers), &[3]), Ok(integers));
    }
}

#[test]
fn vti_holds_the_values_with_x_fastest() {
    let bytes = written("vti", &array![[1, 2, 3], [4, 5, 6]].into_dyn());
    let start = bytes.windows(6).position(|window| window == b"\n    _").unwrap() + 6;
    let xml = String::from_utf8_lossy(&bytes[..start]);
    assert!(xml.contains(r#"WholeExtent="0 1 0 2 0 0""#) && xml.contains(r#"type="Int32""#), "{xml}");
    assert_eq!(bytes[start..][..8], 24u64.to_le_bytes());
    assert_eq!(bytes[start + 8..][..24], [1, 4, 2, 5, 3, 6].map(i32::to_le_bytes).concat());
}

#[test]
fn a_bad_place_is_refused_early() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("folder.npy")).unwrap();
    for (name, cause) in [
        ("u.txt", "the extension must be one of .npy, .csv, .png, .vti"),
        ("missing/u.npy", "its folder does not exist"),
        ("folder.npy", "it exists and is not a plain file"),
    ] {
        let path = folder.path().join(name);
        assert_eq!(Output::new(&path).unwrap_err().to_string(), format!("cannot write `{}`: {cause}", path.display()));
    }
    assert_eq!(read::<f64>("vti", "", &[1]).unwrap_err(), "the extension must be one of .npy, .csv, .png");
    assert_eq!(file::Input::open(folder.path().join("absent.csv")).unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn a_failed_or_abandoned_write_keeps_the_earlier_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("u.vti");
    fs::write(&path, "earlier").unwrap();
    let error = file::write(&path, ramp(&[2; 4]).view()).unwrap_err();
    assert!(error.to_string().ends_with("the format holds 1 to 3 axes, not 4"), "{error}");
    assert!(file::write(&path, ramp(&[0, 2]).view()).is_err());
    drop(Staged::new(&path, b"later").unwrap());
    assert_eq!(fs::read_to_string(&path).unwrap(), "earlier");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [target, link, plain, new] =
        ["target.csv", "link.csv", "plain", "new.csv"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&plain, "").unwrap();
    fs::write(&target, "").unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&target, &link).unwrap();
    for path in [&link, &new] {
        file::write(path, array![1.5].view()).unwrap();
    }
    assert!(link.is_symlink());
    assert_eq!((fs::read_to_string(&target).unwrap().as_str(), mode(&target)), ("1.5\n", 0o640));
    assert_eq!(mode(&new), mode(&plain));
}
