//! A program that back ends may take, and what a host sees of it.

use std::collections::BTreeSet;

use crate::analysis::reachable;
use crate::interface::{HostEntry, HostField, HostParam, Interface};
use crate::ir::{Program, for_each_node, validate};

#[derive(Clone, Debug)]
pub struct Validated {
    program: Program,
    interface: Interface,
}

impl Validated {
    /// The error describes a fault of whatever made the program, never one of the spec.
    pub fn new(program: Program) -> Result<Validated, String> {
        validate(&program)?;
        Ok(Validated { interface: interface(&program), program })
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn interface(&self) -> &Interface {
        &self.interface
    }
}

fn interface(program: &Program) -> Interface {
    let mut read_at_construction = BTreeSet::new();
    let mut note = |node: &crate::ir::Expr| read_at_construction.extend(node.as_variable());
    for axis in &program.grid.axes {
        [&axis.lower, &axis.upper].into_iter().for_each(|bound| bound.for_each(&mut note));
    }
    for routine in reachable(program, [program.setup]) {
        program.routines[routine].variants.iter().for_each(|function| for_each_node(&function.body, &mut note));
    }
    let fields = program.exports.iter().map(|&id| {
        let field = &program.fields[id];
        HostField {
            name: field.name.clone(),
            element: field.element,
            on_nodes: field.on_nodes[..program.grid.axes.len()].into(),
        }
    });
    let params = program.params.iter().map(|&(id, initial)| {
        let variable = &program.variables[id];
        HostParam { name: variable.name.clone(), ty: variable.ty, initial, fixed: read_at_construction.contains(&id) }
    });
    let entries = program.entries.iter().map(|&(id, kind)| {
        let (routine, function) = (&program.routines[id], program.entry_variant(id));
        let arguments =
            function.parameters.iter().map(|&id| (program.variables[id].name.clone(), program.variables[id].ty));
        HostEntry { name: routine.name.clone(), kind, arguments: arguments.collect(), result: function.result }
    });
    Interface {
        default_cells: program.grid.axes.iter().map(|axis| axis.default_cells).collect(),
        fields: fields.collect(),
        params: params.collect(),
        entries: entries.collect(),
    }
}
