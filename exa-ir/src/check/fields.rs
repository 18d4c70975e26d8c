//! Fields and their layouts, and accesses to them from a sweep.

use std::rc::Rc;

use super::expr::Operand;
use super::symbols::{Namespace, Symbol};
use super::{Checker, Point, Scope};
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::*;
use crate::limits;
use crate::syntax::ast::{self, Decl, DeclKind, Entry, Name};

/// A field on one level.
#[derive(Clone)]
pub struct FieldInfo<'a> {
    pub name: &'a Name,
    pub level: LevelRef,
    /// A field of vectors is one scalar field for each element.
    pub components: Vec<FieldId>,
    /// For a stencil field, the offset that each component belongs to.
    pub entries: Option<Vec<Offset>>,
    pub condition: &'a ast::Condition,
    pub slots: i64,
    pub on_nodes: [bool; MAX_AXES],
    pub points: [Bound; MAX_AXES],
    pub duplicates: Offset,
    pub ghosts: Offset,
    pub communicates_duplicates: bool,
    pub communicates_ghosts: bool,
}

/// A field as an expression names it.
#[derive(Clone)]
pub struct Place<'a> {
    pub field: Rc<FieldInfo<'a>>,
    pub slot: ast::Slot,
    pub offset: Offset,
    pub component: Option<usize>,
    pub span: Span,
}

impl FieldInfo<'_> {
    pub fn scalar(&self, span: Span) -> Result<FieldId> {
        match self.components[..] {
            [single] => Ok(single),
            _ => Err(Diagnostic::unsupported("vector and matrix values", span)),
        }
    }

    pub fn component_at(&self, entry: Offset, span: Span) -> Result<usize> {
        let entries = self.entries.as_ref();
        let entries =
            entries.ok_or_else(|| Diagnostic::error("this is not a stencil, so it has no entries").at(span))?;
        entries.iter().position(|offset| *offset == entry).ok_or_else(|| super::stencil::no_entry(span))
    }

    pub fn slot(&self, slot: ast::Slot, span: Span) -> Result<Slot> {
        Ok(match slot {
            _ if self.slots == 1 => Slot::Relative(0),
            ast::Slot::Active => Slot::Relative(0),
            ast::Slot::Next => Slot::Relative(1),
            ast::Slot::Previous => Slot::Relative(self.slots - 1),
            ast::Slot::Fixed(slot) if slot < self.slots => Slot::Fixed(slot),
            ast::Slot::Fixed(_) => {
                return Err(
                    Diagnostic::error(format!("`{}` has only the slots 0 to {}", self.name, self.slots - 1)).at(span)
                );
            }
        })
    }

    pub fn point(&self) -> Point {
        Point { level: self.level, on_nodes: self.on_nodes, wall: None }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn field_named(&mut self, name: &'a Name, level: LevelRef) -> Result<Rc<FieldInfo<'a>>> {
        let symbol = self.lookup_on(Namespace::Value, name, level)?;
        if !matches!(symbol.decl.kind, DeclKind::Field { .. } | DeclKind::StencilField { .. }) {
            return Err(Diagnostic::error(format!("`{name}` is not a field")).at(name.span));
        }
        self.field(symbol, level)
    }

    /// The field that a statement such as `loop over` names.
    pub(super) fn whole_field(&mut self, access: &'a ast::Access, scope: Scope) -> Result<Place<'a>> {
        match self.access(access, scope)? {
            Operand::Field(place) => Ok(place),
            _ => Err(Diagnostic::error(format!("`{}` is not a field", access.name)).at(access.span)),
        }
    }

    pub(super) fn field(&mut self, symbol: Symbol<'a>, level: LevelRef) -> Result<Rc<FieldInfo<'a>>> {
        if let Some(known) = self.frame.fields.get(&(symbol.id, level)) {
            return Ok(known.clone());
        }
        let name = &symbol.decl.name;
        let field = Rc::new(match &symbol.decl.kind {
            DeclKind::StencilField { field, stencil } => {
                self.expanding(name, name.span, |checker| checker.stencil_field(field, stencil, level))?
            }
            _ => self.plain_field(symbol.decl, level)?,
        });
        self.frame.fields.insert((symbol.id, level), field.clone());
        Ok(field)
    }

    fn stencil_field(&mut self, data: &'a Name, stencil: &'a Name, level: LevelRef) -> Result<FieldInfo<'a>> {
        let field = self.field_named(data, level)?;
        let not_offsets =
            || Diagnostic::error(format!("`{stencil}` is not a stencil with a list of offsets")).at(stencil.span);
        let DeclKind::Stencil(ast::Stencil::Entries(entries)) =
            &self.lookup_on(Namespace::Value, stencil, level)?.decl.kind
        else {
            return Err(not_offsets());
        };
        let offsets = entries.iter().map(|entry| match entry {
            Entry::Offset(offset, weight) => self.add_offset(Offset::default(), &Some(offset.clone()), weight.span),
            Entry::Mapping { .. } => Err(not_offsets()),
        });
        let offsets = offsets.collect::<Result<Vec<_>>>()?;
        if offsets.len() != field.components.len() {
            let (entries, values) = (offsets.len(), field.components.len());
            let title = format!("`{stencil}` has {entries} entries, but `{data}` holds {values} at each point");
            return Err(Diagnostic::error(title).at(data.span));
        }
        Ok(FieldInfo { entries: Some(offsets), ..(*field).clone() })
    }

    fn plain_field(&mut self, decl: &'a Decl, level: LevelRef) -> Result<FieldInfo<'a>> {
        let DeclKind::Field { domain, layout, condition, slots } = &decl.kind else {
            unreachable!("callers check the kind")
        };
        let declared =
            self.decls.iter().find(|decl| matches!(decl.kind, DeclKind::Domain { .. })).map(|decl| &decl.name);
        if declared.is_none_or(|declared| declared.text != domain.text) {
            let unknown = Diagnostic::error(format!("unknown domain `{domain}`")).at(domain.span);
            return Err(declared
                .into_iter()
                .fold(unknown, |error, name| error.help(format!("the domain is called `{name}`"))));
        }
        let slots = slots.unwrap_or(1);
        if !(1..=limits::SLOTS).contains(&slots) {
            return Err(Diagnostic::error(format!("a field has 1 to {} slots", limits::SLOTS)).at(decl.name.span));
        }
        let layout = self.lookup_on(Namespace::Layout, layout, level)?.decl;
        let DeclKind::Layout { ty, localisation, options } = &layout.kind else {
            unreachable!("only layouts are in this namespace")
        };
        if matches!(localisation, ast::Localisation::Face(axis) if *axis >= self.axes) {
            return Err(Diagnostic::error(format!("the domain has no axis for `{localisation}`")).at(layout.name.span));
        }
        let (element, count) = match ty {
            ast::Type::Matrix { element, rows, columns } if *rows == 1 || *columns == 1 => (&**element, rows * columns),
            other => (other, 1),
        };
        let element = self.scalar_type(element, layout.name.span)?;
        if matches!(element, Type::Bool | Type::Text) || !(1..=limits::STENCIL_ENTRIES as i64).contains(&count) {
            return Err(Diagnostic::error(format!("a field cannot hold a `{ty}`")).at(layout.name.span));
        }
        let on_nodes = std::array::from_fn(|axis| axis < self.axes && localisation.is_node_like(axis));
        let components = (0..count as usize).map(|component| {
            let name = if count == 1 { decl.name.text.clone() } else { format!("{}_{component}", decl.name) };
            let field = Field { name, element, on_nodes, slots };
            let key = (Field { name: decl.name.text.clone(), ..field }, component);
            *self.field_ids.entry(key).or_insert_with(|| self.program.fields.push(field))
        });
        let mut field = FieldInfo {
            name: &decl.name,
            level,
            components: components.collect(),
            entries: None,
            condition,
            slots,
            on_nodes,
            points: on_nodes.map(|on_nodes| Bound { from_cells: true, offset: on_nodes.into() }),
            duplicates: on_nodes.map(i64::from),
            ghosts: Offset::default(),
            communicates_duplicates: false,
            communicates_ghosts: false,
        };
        self.apply_layout(options, &mut field).map(|()| field)
    }

    fn apply_layout(&self, options: &[ast::LayoutOption], field: &mut FieldInfo) -> Result<()> {
        const OPTIONS: [&str; 3] = ["ghostLayers", "duplicateLayers", "innerPoints"];
        let mut inner_points = None;
        for ast::LayoutOption { name, value, communicates } in options {
            let most = if name.text == "innerPoints" { limits::CELLS_PER_AXIS / 4 } else { limits::OFFSET };
            if value.len() < self.axes || value.iter().any(|layers| !(0..=most).contains(layers)) {
                return Err(
                    Diagnostic::error(format!("`{name}` takes {} numbers from 0 to {most}", self.axes)).at(name.span)
                );
            }
            let value = std::array::from_fn(|axis| if axis < self.axes { value[axis] } else { 0 });
            match name.text.as_str() {
                "ghostLayers" => (field.ghosts, field.communicates_ghosts) = (value, *communicates),
                "duplicateLayers" => (field.duplicates, field.communicates_duplicates) = (value, *communicates),
                "innerPoints" => inner_points = Some(value),
                other => {
                    return Err(Diagnostic::error(format!("unknown layout option `{other}`"))
                        .at(name.span)
                        .suggest(other, OPTIONS));
                }
            }
        }
        if let Some(inner) = inner_points {
            field.points = std::array::from_fn(|axis| Bound::at(inner[axis] + 2 * field.duplicates[axis]));
        }
        Ok(())
    }

    /// The access to `place` from the sweep's point.
    pub(super) fn locate(&mut self, place: &Place<'a>) -> Result<Access> {
        let mut access = self.locate_unscaled(place)?;
        if access.scale != Scale::Same && self.program.grid.coarsening == Coarsening::Adaptive {
            return Err(Diagnostic::error("only a default restriction or prolongation can reach another level here")
                .at(place.span)
                .help("`Solve` coarsens each axis as the grid needs, so the points of two levels need not line up"));
        }
        if access.scale == Scale::Half {
            access.offset = access.offset.map(|steps| 2 * steps);
        }
        Ok(access)
    }

    /// As [`Self::locate`], but the offset counts the field's own points on any level.
    pub(super) fn locate_unscaled(
        &mut self,
        Place { field, slot, offset, component, span }: &Place<'a>,
    ) -> Result<Access> {
        let point = self.point(*span)?;
        let steps = self.levels_apart(field.level, point.level);
        let scale = match steps {
            0 => Scale::Same,
            -1 => Scale::Half,
            1.. => Scale::Double,
            _ => {
                return Err(
                    Diagnostic::error(format!("`{}` is {} levels coarser than the loop", field.name, -steps)).at(*span)
                );
            }
        };
        let id = component.map_or_else(|| field.scalar(*span), |component| Ok(field.components[component]))?;
        Ok(Access {
            field: id,
            level: point.level.shifted(steps),
            slot: field.slot(*slot, *span)?,
            scale,
            offset: *offset,
        })
    }

    pub(super) fn load(&self, access: Access, span: Span) -> Expr {
        Expr::leaf(ExprKind::Load(access), self.program.fields[access.field].element, span)
    }
}
