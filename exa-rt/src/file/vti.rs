//! VTK's image data, for ParaView. The values follow the XML raw, straight from the field.

use super::values::write_binary;
use crate::{Element, Points, Type};
use ndarray::ArrayViewD;
use std::array;
use std::io::{self, Write};

pub(super) fn write<T: Element>(
    file: &mut dyn Write,
    values: ArrayViewD<'_, T>,
    name: &str,
    points: &Points<3>,
) -> io::Result<()> {
    let (shape, spacing, first) = (points.shape(), points.spacing(), points.at([0; 3]));
    let axes = values.ndim();
    // VTK's grid is one of nodes. Values on cell centres fill its cells, and any others are its nodes.
    let on_cells = !points.on_nodes()[..axes].contains(&true);
    let fills_cells = |axis| on_cells && axis < axes;
    let [nx, ny, nz] = array::from_fn(|axis| shape[axis] - usize::from(!fills_cells(axis)));
    let [x, y, z] = array::from_fn(|axis| if fills_cells(axis) { points.lower()[axis] } else { first[axis] });
    let [hx, hy, hz] = spacing;
    let section = if on_cells { "CellData" } else { "PointData" };
    let ty = match T::TYPE {
        Type::I32 => "Int32",
        Type::F32 => "Float32",
        _ => "Float64",
    };
    let name = quick_xml::escape::escape(name);
    write!(
        file,
        r#"<?xml version="1.0"?>
<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian" header_type="UInt64">
  <ImageData WholeExtent="0 {nx} 0 {ny} 0 {nz}" Origin="{x:?} {y:?} {z:?}" Spacing="{hx:?} {hy:?} {hz:?}">
    <Piece Extent="0 {nx} 0 {ny} 0 {nz}">
      <{section} Scalars="{name}">
        <DataArray type="{ty}" Name="{name}" format="appended" offset="0"/>
      </{section}>
    </Piece>
  </ImageData>
  <AppendedData encoding="raw">
    _"#
    )?;
    file.write_all(&(values.len() as u64 * size_of::<T>() as u64).to_le_bytes())?;
    write_binary(file, values)?;
    file.write_all(b"\n  </AppendedData>\n</VTKFile>\n")
}
