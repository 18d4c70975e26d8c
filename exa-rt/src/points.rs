//! Where the values of a field lie.

use crate::value::with_element;
use crate::{Element, Instance, Result};
use ndarray::{Array1, ArrayViewMut, Dim, Dimension, IntoDimension, IxDyn};
use std::array;

/// The coordinates of a field's points on `N` axes. It does not borrow the solver.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Points<const N: usize> {
    axes: [Axis; N],
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Axis {
    lower: f64,
    upper: f64,
    cells: usize,
    points: usize,
    on_nodes: bool,
}

impl Axis {
    /// Stands in for an axis that the domain does not have.
    const FLAT: Self = Self { lower: 0.0, upper: 1.0, cells: 1, points: 1, on_nodes: true };

    fn coordinate(&self, index: usize) -> f64 {
        // Weighting the two ends puts the first and the last node exactly on the walls.
        let share = (index as f64 + if self.on_nodes { 0.0 } else { 0.5 }) / self.cells as f64;
        self.lower * (1.0 - share) + self.upper * share
    }
}

impl Instance {
    /// The coordinates of a field's points on the first `N` axes. An axis beyond the domain's has one point, at 0.
    pub fn points<const N: usize>(&self, field: usize) -> Result<Points<N>> {
        let field_info = self.spec().field(field).ok_or_else(|| self.spec().lacks("exported field", field))?;
        let shape = with_element!(field_info.element, T => self.view::<T, IxDyn>(field)?.raw_dim());
        let grid = self.describe();
        let axis = |axis: usize| Axis {
            lower: grid.lower[axis],
            upper: grid.upper[axis],
            cells: grid.cells[axis] as usize,
            points: shape[axis],
            on_nodes: field_info.on_nodes[axis],
        };
        Ok(Points { axes: array::from_fn(|index| if index < shape.ndim() { axis(index) } else { Axis::FLAT }) })
    }
}

impl<const N: usize> Points<N> {
    /// Nodes whose coordinates are their indices, for an array of this shape that belongs to no solver.
    pub fn unit(shape: &[usize]) -> Self {
        let points = |axis| shape.get(axis).copied().unwrap_or(1);
        Self { axes: array::from_fn(|axis| Axis { points: points(axis), ..Axis::FLAT }) }
    }

    /// The coordinates of the point with this index.
    pub fn at(&self, index: [usize; N]) -> [f64; N] {
        array::from_fn(|axis| self.axes[axis].coordinate(index[axis]))
    }

    /// The coordinates along one axis; 0 is x.
    ///
    /// # Panics
    ///
    /// If `axis` is not less than `N`.
    pub fn along(&self, axis: usize) -> Array1<f64> {
        let axis = self.axes[axis];
        Array1::from_shape_fn(axis.points, |index| axis.coordinate(index))
    }

    /// Points per axis: the shape of the field's views.
    pub fn shape(&self) -> [usize; N] {
        self.axes.map(|axis| axis.points)
    }

    /// The domain's lower corner.
    pub fn lower(&self) -> [f64; N] {
        self.axes.map(|axis| axis.lower)
    }

    /// The distance between neighbours, per axis.
    pub fn spacing(&self) -> [f64; N] {
        self.axes.map(|axis| (axis.upper - axis.lower) / axis.cells as f64)
    }

    /// Per axis: on nodes, or on cell centres.
    pub fn on_nodes(&self) -> [bool; N] {
        self.axes.map(|axis| axis.on_nodes)
    }

    /// Sets each of `values` to a function of its point's coordinates.
    pub fn fill<T: Element>(
        &self,
        mut values: ArrayViewMut<'_, T, Dim<[usize; N]>>,
        mut function: impl FnMut([f64; N]) -> T,
    ) where
        Dim<[usize; N]>: Dimension,
    {
        let x: Vec<f64> = (0..values.shape()[0]).map(|index| self.axes[0].coordinate(index)).collect();
        // Row by row with the last axis outermost, which is the order in memory.
        values = values.reversed_axes();
        let mut row_starts = values.raw_dim();
        row_starts[N - 1] = 1;
        for (start, mut row) in ndarray::indices(row_starts).into_iter().zip(values.rows_mut()) {
            let start = start.into_dimension();
            let mut point = self.at(array::from_fn(|axis| start[N - 1 - axis]));
            for (value, &x) in row.iter_mut().zip(&x) {
                point[0] = x;
                *value = function(point);
            }
        }
    }
}
