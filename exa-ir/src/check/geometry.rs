//! The names that need no declaration: constants, indices, coordinates and virtual fields.

use std::f64::consts::{PI, SQRT_2};

use super::{Checker, Point, Scope};
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::*;
use crate::syntax::ast::{self, AXES};

/// The usual ones, to suggest for a misspelt name.
pub const NAMES: [&str; 11] = [
    "PI",
    "vf_nodePos_x",
    "vf_nodePosition_x",
    "vf_cellCenter_x",
    "vf_cellWidth_x",
    "vf_gridWidth_x",
    "vf_cellVolume",
    "vf_boundaryPos_x",
    "vf_boundaryPosition_x",
    "vf_boundaryCoord_x",
    "fragmentIdx",
];

enum Geometry {
    Node,
    Centre,
    Boundary,
    Width,
    Volume,
}

/// On a uniform grid the staggered control volumes are as large as the cells.
fn virtual_field(name: &str) -> Option<(Geometry, usize)> {
    let name = name.strip_prefix("vf_").unwrap_or(name);
    let stagger =
        ["xStag", "yStag", "zStag", "stag_0_", "stag_1_", "stag_2_"].iter().find_map(|start| name.strip_prefix(start));
    if matches!(stagger.unwrap_or(name), "cellVolume" | "cellVol" | "CellVolume" | "CellVol") {
        return Some((Geometry::Volume, 0));
    }
    let (stem, axis) = stagger.unwrap_or(name).rsplit_once('_')?;
    let axis = ["x", "y", "z", "0", "1", "2"].iter().position(|known| *known == axis)? % 3;
    let geometry = match stem {
        "cellWidth" | "gridWidth" | "stagCVWidth" | "CVWidth" => Geometry::Width,
        _ if stagger.is_some() => return None,
        "nodePosition" | "nodePos" => Geometry::Node,
        "cellCenter" | "cellCen" => Geometry::Centre,
        "boundaryPosition" | "boundaryPos" | "boundaryCoord" | "boundaryCoordinate" => Geometry::Boundary,
        _ => return None,
    };
    Some((geometry, axis))
}

impl<'a> Checker<'a> {
    pub(super) fn predefined(&mut self, access: &'a ast::Access, scope: Scope) -> Result<Option<Expr>> {
        let (name, span) = (access.name.text.as_str(), access.span);
        let axis_in = |names: &[&str]| names.iter().position(|known| *known == name);
        let is_exa = !self.is_classic(span);
        Ok(Some(if matches!(name, "PI" | "Pi" | "M_PI") {
            Expr::number(PI, self.real, span)
        } else if matches!(name, "SQRT2" | "M_SQRT2") {
            Expr::number(SQRT_2, self.real, span)
        } else if name == "fragmentIdx" {
            Expr::int(0, span)
        } else if let Some(axis) = axis_in(&["i0", "i1", "i2"]).or(axis_in(&["vf_index_x", "vf_index_y", "vf_index_z"]))
        {
            self.point(span)?;
            Expr::index(self.axis(axis, span)?, span)
        } else if let Some(axis) =
            axis_in(&["nx", "ny", "nz"]).filter(|_| is_exa).or(axis_in(&["vf_cells_x", "vf_cells_y", "vf_cells_z"]))
        {
            Expr::leaf(ExprKind::Cells(LevelRef::FINEST, self.axis(axis, span)?), Type::Int, span)
        } else if let Some(axis) = axis_in(&AXES[..3]).filter(|_| is_exa) {
            let (point, axis) = (self.point(span)?, self.axis(axis, span)?);
            self.position(point.level, axis, own_fraction(point, axis) + scope.shift[axis] as f64, span)
        } else if let Some((geometry, axis)) = virtual_field(name) {
            let (level, axis) = (self.level(&access.name, access.level, scope)?, self.axis(axis, span)?);
            self.require_level(level, &access.name)?;
            let width = |axis| Expr::leaf(ExprKind::Spacing(level, axis), Type::F64, span).converted(self.real);
            let fraction = match (geometry, self.point(span)) {
                (Geometry::Width, _) => return Ok(Some(width(axis))),
                (Geometry::Volume, _) => return Ok((0..self.axes).map(width).reduce(|a, b| Expr::op(Op::Mul, [a, b]))),
                (_, Err(outside)) => return Err(outside),
                (Geometry::Node, _) => 0.0,
                (Geometry::Centre, _) => 0.5,
                (Geometry::Boundary, Ok(point)) if point.wall.is_some() => own_fraction(point, axis),
                _ => return Err(Diagnostic::error(format!("`{name}` has a meaning only in a boundary value")).at(span)),
            };
            self.position(level, axis, fraction + scope.shift[axis] as f64, span)
        } else {
            return Ok(None);
        }))
    }

    fn axis(&self, axis: usize, span: Span) -> Result<usize> {
        let has_domain = self.decls.iter().any(|decl| matches!(decl.kind, ast::DeclKind::Domain { .. }));
        match has_domain {
            true if axis < self.axes => Ok(axis),
            true => Err(Diagnostic::error(format!("the domain has no {} axis", AXES[axis])).at(span)),
            false => Err(Diagnostic::error("this needs a `Domain`, and the spec declares none").at(span)),
        }
    }

    pub(super) fn point(&self, span: Span) -> Result<Point> {
        self.frame.point.ok_or_else(|| {
            Diagnostic::error("this has a value only at a point of the grid")
                .label(span, "not inside a `loop over` a field")
        })
    }

    /// The coordinate `cells` past the node with the sweep's index.
    fn position(&self, level: LevelRef, axis: usize, cells: f64, span: Span) -> Expr {
        let mut index = Expr::index(axis, span).converted(self.real);
        if cells != 0.0 {
            index = Expr::op(Op::Add, [index, Expr::number(cells, self.real, span)]);
        }
        let spacing = Expr::leaf(ExprKind::Spacing(level, axis), Type::F64, span).converted(self.real);
        let distance = Expr::op(Op::Mul, [index, spacing]);
        match self.program.grid.axes.get(axis).and_then(|axis| axis.lower.as_number()) {
            Some(0.0) => distance,
            _ => {
                Expr::op(Op::Add, [Expr::leaf(ExprKind::Origin(axis), Type::F64, span).converted(self.real), distance])
            }
        }
    }
}

/// How far into its cell the point lies. A boundary value of a cell is taken on the wall.
fn own_fraction(point: Point, axis: usize) -> f64 {
    match point.wall {
        _ if point.on_nodes[axis] => 0.0,
        Some((normal, direction)) if normal == axis => f64::from(direction > 0),
        _ => 0.5,
    }
}
