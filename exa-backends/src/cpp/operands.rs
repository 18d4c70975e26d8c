//! What a sweep takes from the solver: pointers to fields, their strides, and the maps between levels. A plain loop
//! declares them as variables, and a kernel gets them as arguments; both then index fields alike.

use std::collections::hash_map::{Entry, HashMap};

use exa_ir::analysis::Usage;
use exa_ir::ir::*;
use exa_ir::text::join;

use super::expr::type_name;
use super::levels::{number, plus};
use super::namer::{Names, Scope};

/// The length of `ExaPass::rings`.
pub const MOST_RINGS: usize = 4;
const AXES: [&str; 3] = ["x", "y", "z"];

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

/// One copy of a field on one level.
pub struct Pointer {
    pub name: String,
    /// Its place in `ExaPass::rings`, if a chain may fold it.
    pub ring: Option<usize>,
    pub is_split: bool,
    ty: String,
}

#[derive(Default)]
pub struct Operands {
    pub list: Vec<Operand>,
    /// The declaration of a pointer to each row that is used, in terms of `i1` and `i2`.
    pub rows: Vec<String>,
    /// The sweep uses more fields that could be in rings than a chain can describe.
    pub lacks_rings: bool,
    axes: usize,
    pointers: HashMap<(FieldId, LevelRef, Slot), Pointer>,
    row_names: HashMap<Access, String>,
    /// For rows that lie a fixed distance from the sweep's own: a pointer to the one beside row 0.
    first_rows: HashMap<Access, String>,
    strides: HashMap<LevelRef, String>,
    maps: HashMap<(LevelRef, [bool; MAX_AXES], bool), String>,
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

/// The access without its offset along x.
pub fn row_of(mut access: Access) -> Access {
    access.offset[0] = 0;
    access
}

impl Operands {
    pub fn new(sweep: &Sweep, usage: &Usage, program: &Program, names: &Names, scope: &mut Scope) -> Operands {
        let mut operands = Operands { axes: program.grid.axes.len(), ..Operands::default() };
        let mut rings = 0..MOST_RINGS;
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
                let may_fold =
                    program.ring_fields.contains(&field) && sweep.plan.as_ref().is_some_and(|plan| plan.chain.is_ok());
                let ring = may_fold.then(|| rings.next()).flatten();
                operands.lacks_rings |= may_fold && ring.is_none();
                entry.insert(Pointer {
                    name: name.clone(),
                    ring,
                    is_split: program.split_fields.contains(&field),
                    ty: ty.clone(),
                });
                operands.add(ty, name, pointer_value(&access, program, names));
            }
            if let Entry::Vacant(entry) = operands.strides.entry(level) {
                let name = entry.insert(scope.take(&format!("stride{place}"))).clone();
                operands.add("Strides", name, format!("rt.levels[{}].strides", number(level)));
            }
            match touch.transfer {
                Some(transfer) => operands.add_map(transfer, sweep.space.level, scope),
                None => operands.add_row(row_of(access), scope),
            }
        }
        operands
    }

    pub fn add(&mut self, ty: impl Into<String>, name: String, value: String) {
        self.list.push(Operand { ty: ty.into(), name, value });
    }

    fn add_map(&mut self, Transfer { source, on_nodes, aggregates }: Transfer, own_level: LevelRef, scope: &mut Scope) {
        let Entry::Vacant(entry) = self.maps.entry((source.level, on_nodes, aggregates)) else { return };
        let (name, fine) =
            if source.scale == Scale::Double { ("restriction", source.level) } else { ("prolongation", own_level) };
        let name = entry.insert(scope.take(name)).clone();
        let maps = if aggregates {
            "aggregation()".into()
        } else {
            format!("transfer({})", join(&on_nodes[..self.axes], ", "))
        };
        self.add("Transfer", name, format!("rt.levels[{}].{maps}", number(fine)));
    }

    fn add_row(&mut self, row: Access, scope: &mut Scope) {
        if self.row_names.contains_key(&row) {
            return;
        }
        let (pointer, strides) = (self.pointer(&row), self.strides(&row));
        let name = scope.take(&format!("{}{}_row", pointer.name, offset_name(&row)));
        let indices: Vec<_> = (1..self.axes).map(|axis| index(&row, axis)).collect();
        let start = match pointer.ring {
            Some(ring) => format!(
                " + row_in(pass.rings[{ring}], {strides}, {}, {})",
                indices[0],
                indices.get(1).map_or("0", |z| z)
            ),
            None => {
                let bracketed = |index: &String| if index.contains(' ') { format!("({index})") } else { index.clone() };
                join(
                    indices
                        .iter()
                        .zip(&AXES[1..])
                        .map(|(index, axis)| format!(" + {} * {strides}.{axis}", bracketed(index))),
                    "",
                )
            }
        };
        self.rows.push(format!("[[maybe_unused]] {} const {name} = {}{start};", pointer.ty, pointer.name));
        self.row_names.insert(row, name);
    }

    /// Declares the access' row for the indices 0, if the sweep's place can be added to that. Then a loop over vectors
    /// counts with one index, and has no pointers to renew for each row.
    pub fn add_first_row(&mut self, access: Access, scope: &mut Scope) -> Option<String> {
        let (row, Pointer { name, ty, ring, .. }) = (row_of(access), self.pointer(&access));
        if self.first_rows.contains_key(&row) || ring.is_some() || row.scale != Scale::Same {
            return None;
        }
        let shifts = (1..self.axes).filter(|axis| row.offset[*axis] != 0).map(|axis| {
            let (sign, stride) =
                (if row.offset[axis] < 0 { '-' } else { '+' }, format!("{}.{}", self.strides(&row), AXES[axis]));
            if row.offset[axis].abs() == 1 {
                format!(" {sign} {stride}")
            } else {
                format!(" {sign} {} * {stride}", row.offset[axis].abs())
            }
        });
        let (shift, mut first, mut line) = (join(shifts, ""), name.clone(), None);
        if !shift.is_empty() {
            first = scope.take(&format!("{name}{}", offset_name(&row)));
            line = Some(format!("{ty} const {first} = precomputed({name}{shift});"));
        }
        self.first_rows.insert(row, first);
        line
    }

    pub fn first_row(&self, access: &Access) -> Option<&str> {
        self.first_rows.get(&row_of(*access)).map(String::as_str)
    }

    pub fn pointer(&self, access: &Access) -> &Pointer {
        &self.pointers[&(access.field, access.level, access.slot)]
    }

    pub fn strides(&self, access: &Access) -> &str {
        &self.strides[&access.level]
    }

    pub fn row(&self, access: &Access) -> &str {
        &self.row_names[&row_of(*access)]
    }

    /// The access from a single point.
    pub fn element(&self, access: &Access) -> String {
        match self.pointer(access).is_split {
            true => format!("{}[split({}, {})]", self.row(access), index(access, 0), self.strides(access)),
            false => format!("{}[{}]", self.row(access), index(access, 0)),
        }
    }

    /// The direction, and the arguments that say what to transfer.
    pub fn transfer(
        &self,
        Transfer { source, on_nodes, aggregates }: &Transfer,
        element: Type,
    ) -> (&'static str, String) {
        let Pointer { name, ring, is_split, .. } = self.pointer(source);
        let ring = ring.map_or("nullptr".into(), |ring| format!("&pass.rings[{ring}]"));
        let fields = format!(
            "{name}, {}, {is_split}, {ring}, {{{}}}",
            self.strides(source),
            join(&source.offset[..self.axes], ", ")
        );
        let arguments = format!(
            "{}, Source<{}>{{{fields}}}",
            self.maps[&(source.level, *on_nodes, *aggregates)],
            type_name(element)
        );
        (if source.scale == Scale::Double { "kRestrict" } else { "kProlong" }, arguments)
    }
}

/// As in `_xm1_zp2`.
fn offset_name(access: &Access) -> String {
    let shifts = AXES.iter().zip(access.offset).filter(|(_, steps)| *steps != 0);
    join(shifts.map(|(axis, steps)| format!("_{axis}{}{}", if steps < 0 { 'm' } else { 'p' }, steps.abs())), "")
}

/// The field's index along an axis.
fn index(access: &Access, axis: usize) -> String {
    match access.scale {
        Scale::Same => plus(&format!("i{axis}"), access.offset[axis]),
        Scale::Double => plus(&format!("2 * i{axis}"), access.offset[axis]),
        Scale::Half => format!("half({})", plus(&format!("i{axis}"), access.offset[axis])),
    }
}
