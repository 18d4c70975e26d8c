//! What a sweep takes from the solver: pointers to fields, their strides, and the maps between levels. A plain loop
//! declares them as variables, and a kernel gets them as arguments; both then index fields alike.

use std::collections::hash_map::{Entry, HashMap};

use exa_ir::analysis::Usage;
use exa_ir::ir::*;
use exa_ir::text::join;

use super::expr::type_name;
use super::levels::{number, plus};
use super::namer::{Names, Scope};

pub struct Operand {
    pub ty: String,
    pub name: String,
    /// In a member function of the solver.
    pub value: String,
}

impl Operand {
    pub fn declared_as(&self, value: &str) -> String {
        let Operand { ty, name, .. } = self;
        if ty.ends_with('*') {
            format!("{ty} const {name} = {value};")
        } else {
            format!("const {ty} {name} = {value};")
        }
    }
}

#[derive(Default)]
pub struct Operands {
    pub list: Vec<Operand>,
    axes: usize,
    pointers: HashMap<(FieldId, LevelRef, Slot), String>,
    strides: HashMap<LevelRef, String>,
    maps: HashMap<(LevelRef, [bool; MAX_AXES]), String>,
}

pub fn pointer_value(access: &Access, program: &Program, names: &Names) -> String {
    let (field, level) = (&names.fields[&access.field], number(access.level));
    match access.slot {
        _ if program.fields[access.field].slots == 1 => format!("fields.{field}.slot({level}, 0)"),
        Slot::Relative(0) => format!("fields.{field}.on({level})"),
        Slot::Relative(steps) => format!("fields.{field}.after({level}, {steps})"),
        Slot::Fixed(slot) => format!("fields.{field}.slot({level}, {slot})"),
    }
}

impl Operands {
    pub fn new(sweep: &Sweep, usage: &Usage, program: &Program, names: &Names, scope: &mut Scope) -> Operands {
        let mut operands = Operands { axes: program.grid.axes.len(), ..Operands::default() };
        for touch in &usage.touches {
            let access @ Access { field, level, slot, scale, .. } = touch.access;
            let place = ["", "_finer", "_coarser"][scale as usize];
            if let Entry::Vacant(entry) = operands.pointers.entry((field, level, slot)) {
                let slot_name = match slot {
                    Slot::Relative(0) => String::new(),
                    Slot::Relative(1) => "_next".into(),
                    Slot::Relative(_) => "_previous".into(),
                    Slot::Fixed(slot) => format!("_{slot}"),
                };
                let is_written = usage.stores().any(|store| store.access.may_share_storage(&access));
                let ty =
                    format!("{}{}*", if is_written { "" } else { "const " }, type_name(program.fields[field].element));
                let name = scope.take(&format!("{}{slot_name}{place}", program.fields[field].name));
                entry.insert(name.clone());
                operands.add(ty, name, pointer_value(&access, program, names));
            }
            if !operands.strides.contains_key(&level) && (operands.axes > 1 || touch.transfer.is_some()) {
                let name = scope.take(&format!("stride{place}"));
                operands.strides.insert(level, name.clone());
                operands.add("Strides", name, format!("rt.levels[{}].strides", number(level)));
            }
            if let Some(Transfer { on_nodes, .. }) =
                touch.transfer.filter(|t| !operands.maps.contains_key(&(level, t.on_nodes)))
            {
                let (name, fine) = match scale {
                    Scale::Double => (scope.take("restriction"), level),
                    _ => (scope.take("prolongation"), sweep.space.level),
                };
                operands.maps.insert((level, on_nodes), name.clone());
                let value = format!("rt.levels[{}].transfer({})", number(fine), join(&on_nodes[..operands.axes], ", "));
                operands.add("Transfer", name, value);
            }
        }
        operands
    }

    pub fn add(&mut self, ty: impl Into<String>, name: String, value: String) {
        self.list.push(Operand { ty: ty.into(), name, value });
    }

    pub fn pointer(&self, access: &Access) -> &str {
        &self.pointers[&(access.field, access.level, access.slot)]
    }

    /// Declares where the sweep's row starts on its own level, if it uses a field there.
    pub fn declare_row(&self, level: LevelRef) -> Option<String> {
        let terms = self.strides.get(&level).filter(|_| self.axes > 1)?;
        let terms = (1..self.axes).map(|axis| format!("i{axis} * {terms}.{}", ["x", "y", "z"][axis]));
        Some(format!("[[maybe_unused]] const Index row = {};", join(terms, " + ")))
    }

    /// The terms, each after its sign, that lead from a field's origin to the row of the access.
    pub fn row_terms(&self, access: &Access) -> String {
        let (mut terms, across) = (String::new(), self.across(access));
        if access.scale == Scale::Same && self.axes > 1 {
            terms += " + row";
        }
        for (axis, stride) in
            (1..self.axes).map(|axis| (axis, format!("{}.{}", self.strides[&access.level], ["x", "y", "z"][axis])))
        {
            if access.scale != Scale::Same {
                terms += &format!(" + {} * {stride}", scaled(access, axis));
            }
        }
        if access.scale == Scale::Same { terms + &across } else { terms }
    }

    /// The terms of the access's offset along the axes beyond x.
    fn across(&self, access: &Access) -> String {
        let term = |axis: usize| {
            let (steps, stride) =
                (access.offset[axis], format!("{}.{}", self.strides[&access.level], ["x", "y", "z"][axis]));
            let sign = if steps < 0 { '-' } else { '+' };
            if steps.abs() == 1 { format!(" {sign} {stride}") } else { format!(" {sign} {} * {stride}", steps.abs()) }
        };
        (1..self.axes).filter(|axis| access.offset[*axis] != 0).map(term).collect()
    }

    /// The access from a single point.
    pub fn element(&self, access: &Access) -> String {
        let along = if access.scale == Scale::Same { plus("i0", access.offset[0]) } else { scaled(access, 0) };
        format!("{}[{along}{}]", self.pointer(access), self.row_terms(access))
    }

    /// The direction, and the arguments that say what to transfer.
    pub fn transfer(&self, Transfer { source, on_nodes }: &Transfer) -> (&'static str, String) {
        let origin = plus(self.pointer(source), source.offset[0]) + &self.across(source);
        let arguments = format!("{}, {origin}, {}", self.maps[&(source.level, *on_nodes)], self.strides[&source.level]);
        (if source.scale == Scale::Double { "kRestrict" } else { "kProlong" }, arguments)
    }
}

/// The index on another level.
fn scaled(access: &Access, axis: usize) -> String {
    match access.scale {
        Scale::Half => format!("half({})", plus(&format!("i{axis}"), access.offset[axis])),
        _ => format!("({})", plus(&format!("2 * i{axis}"), access.offset[axis])),
    }
}
