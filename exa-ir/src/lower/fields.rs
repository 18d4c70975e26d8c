//! Gives the fields of layers 2 and 3 a layout and a condition, and writes `InitFields` for their initial values.

use super::declared::{Declared, FINEST, assign, function};
use crate::diagnostic::{Diagnostic, Result};
use crate::knowledge::Knowledge;
use crate::syntax::ast::*;
use crate::syntax::{Node, walk_spec};

pub struct Fields<'a> {
    pub decls: &'a [Decl],
    pub declared: &'a Declared<'a>,
    pub knowledge: &'a Knowledge,
}

fn set_of(decl: &Decl) -> LevelSet {
    decl.levels.as_ref().map_or(LevelSet::All, |levels| levels.set.clone())
}

fn without(set: LevelSet, removed: LevelSet) -> LevelSet {
    LevelSet::But(Box::new(set), Box::new(removed))
}

impl<'a> Fields<'a> {
    /// The declarations that give the field a condition, the one that counts most first.
    pub fn conditions(&self, field: &str) -> Vec<(&'a Decl, &'a Condition)> {
        let mut found: Vec<_> = (self.decls.iter().rev().filter(|decl| decl.name.text == field))
            .filter_map(|decl| match &decl.kind {
                DeclKind::OnBoundary(condition)
                | DeclKind::OverrideCondition(condition)
                | DeclKind::Field { condition, .. } => Some((decl, condition)),
                _ => None,
            })
            .collect();
        found.sort_by_key(|(decl, _)| !matches!(decl.kind, DeclKind::OverrideCondition(_)));
        found
    }

    /// The layout, and the field once for each condition that it has on some levels.
    pub fn declare(&self, decl: &Decl, reach: i64, out: &mut Vec<Decl>) {
        let DeclKind::GridField { ty, localisation, domain: Some(domain), slots, .. } = &decl.kind else { return };
        let (span, conditions) = (decl.name.span, self.conditions(&decl.name.text));
        let has_ghosts = conditions.iter().any(|(_, condition)| match condition {
            Condition::Value(value) => value.as_call().is_some_and(|(name, _)| self.declared.function(name).is_some()),
            other => matches!(other, Condition::Neumann(_)),
        });
        let axes = 0..self.knowledge.axes;
        // A boundary node is the outermost layer that a loop over the inner points reads.
        let is_walled = |axis| localisation.is_node_like(axis) && !self.knowledge.is_periodic(axis) && !has_ghosts;
        let option = |name, value| LayoutOption { name: Name::new(name, span), value, communicates: true };
        let options = vec![
            option("duplicateLayers", axes.clone().map(|axis| localisation.is_node_like(axis).into()).collect()),
            option("ghostLayers", axes.map(|axis| reach - i64::from(is_walled(axis))).collect()),
        ];
        let layout = Name::new(format!("{}_layout", decl.name), span);
        let kind = DeclKind::Layout { ty: ty.clone().unwrap_or(Type::Real), localisation: *localisation, options };
        let layout_decl = Decl { name: layout.clone(), levels: decl.levels.clone(), kind };
        let mut add = |set, condition: &Condition| {
            let kind = DeclKind::Field {
                domain: domain.clone(),
                layout: layout.clone(),
                condition: condition.clone(),
                slots: *slots,
            };
            out.push(Decl { name: decl.name.clone(), levels: Some(Levels { set, span }), kind });
        };
        let (mut left, mut last) = (set_of(decl), &Condition::None);
        for (source, condition) in conditions {
            let covered = set_of(source);
            if covered == LevelSet::All || covered == set_of(decl) {
                last = condition;
                break;
            }
            add(without(left.clone(), without(LevelSet::All, covered.clone())), condition);
            left = without(left, covered);
        }
        add(left, last);
        // After the field, so that a second declaration is reported under the user's name.
        out.push(layout_decl);
    }

    /// Layer-3 functions: one for each field with an initial value, which walks down the levels, and `InitFields`.
    pub fn initialisers(&self) -> Result<Vec<Decl>> {
        let with_values = self.decls.iter().filter_map(|decl| match &decl.kind {
            DeclKind::GridField { value: Some(value), .. } => Some((decl, value)),
            _ => None,
        });
        let ordered = self.declared.in_reading_order(with_values.collect())?;
        let (mut functions, mut calls) = (Vec::new(), Vec::new());
        for (first, _) in &ordered {
            let (field, span) = (&first.name, first.name.span);
            let name = Name::new(self.declared.free_prefix(&field.text, &["initialise"]) + "initialise", span);
            if functions.iter().any(|done: &Decl| done.name.text == name.text) {
                continue;
            }
            let on = |set, stmt| Stmt { kind: StmtKind::OnLevels(Levels { set, span }, vec![stmt]), span };
            let call = |level| Stmt {
                kind: StmtKind::Call(Call { name: name.clone(), level, offset: None, arguments: Vec::new() }),
                span,
            };
            let values = || ordered.iter().filter(|(decl, _)| decl.name.text == field.text);
            let mut body: Vec<_> = values()
                .map(|(decl, value)| on(set_of(decl), assign(Access::new(field.clone()), (*value).clone())))
                .collect();
            let coarser = Level { base: LevelBase::Current, offset: -1 };
            let mut reads = values().flat_map(|(_, value)| self.declared.fields_read(value));
            let goes_up = reads.any(|read| read.name.text == field.text && read.level == Some(coarser));
            let above_coarsest = without(LevelSet::All, LevelSet::One(Level { base: LevelBase::Coarsest, offset: 0 }));
            body.insert(if goes_up { 0 } else { body.len() }, on(above_coarsest, call(Some(coarser))));
            calls.push(call(Some(FINEST)));
            functions.push(function(name, Some(Levels { set: LevelSet::All, span }), true, body));
        }
        let mut is_called = false;
        walk_spec(self.decls, &mut |node| {
            is_called |= matches!(node, Node::Call(call) if call.name.text == "InitFields")
        });
        let first_field =
            self.decls.iter().find(|decl| matches!(decl.kind, DeclKind::GridField { .. })).map(|decl| decl.name.span);
        match (first_field, self.declared.function("InitFields")) {
            (Some(span), None) if is_called || !calls.is_empty() => {
                functions.push(function(Name::new("InitFields", span), None, false, calls));
            }
            (_, Some(_)) if !calls.is_empty() => {
                return Err(Diagnostic::error("`InitFields` sets this initial value, so the spec cannot declare it")
                    .at(calls[0].span));
            }
            _ => {}
        }
        Ok(functions)
    }
}
