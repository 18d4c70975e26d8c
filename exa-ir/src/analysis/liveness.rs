//! After which sweeps a field's values are never read again.
//!
//! Each depth of the hierarchy is solved on its own, backwards, with one bit for each level of the field.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Usage;
use super::calls::{called_by, closure};
use crate::ir::*;

/// A variant of a routine.
pub type Variant = (RoutineId, usize);

/// A sweep that reads the field for the last time, at some positions of its function.
pub struct LastUse {
    pub function: Variant,
    /// Among the function's sweeps, in the order of the text.
    pub sweep: usize,
    pub level: LevelRef,
    pub positions: Positions,
}

/// What is left of a statement when only one field matters.
enum Event {
    /// With the number of its sweep.
    Use(LevelRef, usize),
    Overwrite(LevelRef),
    Call(Call),
    Branch(Vec<Event>, Vec<Event>),
    /// Any number of times.
    Loop(Vec<Event>),
    Break,
    Return,
}

pub struct Liveness<'a> {
    program: &'a Program,
    /// Of each function's sweeps.
    usages: HashMap<Variant, Vec<Usage>>,
    callers: HashMap<RoutineId, Vec<RoutineId>>,
}

impl<'a> Liveness<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut liveness = Liveness { program, usages: HashMap::new(), callers: HashMap::new() };
        for (id, routine) in program.routines.iter() {
            called_by(program, id).into_iter().for_each(|callee| liveness.callers.entry(callee).or_default().push(id));
            for (variant, function) in routine.variants.iter().enumerate() {
                let usages = liveness.usages.entry((id, variant)).or_default();
                for_each_sweep(&function.body, |sweep| usages.push(Usage::of(&sweep.body)));
            }
        }
        liveness
    }

    /// `overwrites` says of a sweep that after it no earlier value of the field on its level matters. A field that
    /// keeps its values while coarser levels work, as a multigrid unknown does, counts as live for good.
    pub fn last_uses(&self, field: FieldId, overwrites: &dyn Fn(&Sweep, &Usage) -> bool) -> Vec<LastUse> {
        let program = self.program;
        let touches = |usage: &Usage| usage.touches.iter().any(|touch| touch.access.field == field);
        let users = self.usages.iter().filter(|(_, usages)| usages.iter().any(touches)).map(|(variant, _)| variant.0);
        let involved = closure(users, |routine| self.callers.get(&routine).cloned().unwrap_or_default());
        let mut events = HashMap::new();
        for (&variant, usages) in self.usages.iter().filter(|(variant, _)| involved.contains(&variant.0)) {
            let mut reader = Reader { field, involved: &involved, usages, sweeps: 0, overwrites };
            events.insert(variant, reader.block(&program.routines[variant.0].variants[variant.1].body));
        }
        let mut dead: BTreeMap<_, [u64; Positions::DEPTHS]> = BTreeMap::new();
        for finest in (0..Positions::DEPTHS).filter(|finest| program.grid.depths >> finest & 1 == 1) {
            let solver = Solver {
                program,
                events: &events,
                finest: finest as i64,
                frames: HashMap::new(),
                pending: BTreeSet::new(),
                outlasts_coarser: false,
            };
            let Some(last_uses) = solver.solve() else { return Vec::new() };
            for (function, level, sweep, accessed) in last_uses {
                dead.entry((function, sweep, accessed)).or_default()[finest] |= 1 << level;
            }
        }
        let last_use = |((function, sweep, level), masks): (_, [u64; Positions::DEPTHS])| LastUse {
            function,
            sweep,
            level,
            positions: Positions::from_masks(|finest| masks[finest as usize]),
        };
        dead.into_iter().map(last_use).collect()
    }
}

struct Reader<'a> {
    field: FieldId,
    involved: &'a BTreeSet<RoutineId>,
    usages: &'a [Usage],
    sweeps: usize,
    overwrites: &'a dyn Fn(&Sweep, &Usage) -> bool,
}

impl Reader<'_> {
    fn block(&mut self, block: &[Stmt]) -> Vec<Event> {
        let mut events = Vec::new();
        block.iter().for_each(|stmt| self.statement(stmt, &mut events));
        events
    }

    fn calls(&self, stmt: &Stmt) -> Vec<Event> {
        let mut calls = Vec::new();
        let Some(expr) = stmt.expr().filter(|expr| expr.has_effect()) else { return Vec::new() };
        expr.for_each(&mut |node| match node.kind() {
            ExprKind::Call(call) if self.involved.contains(&call.routine) => calls.push(*call),
            _ => {}
        });
        let optional = expr.any(&|node| matches!(node.as_op(), Some((Op::And | Op::Or | Op::Select, _))));
        match calls[..] {
            [] => Vec::new(),
            [only] if !optional => vec![Event::Call(only)],
            // Operands run in any order, or not at all.
            _ => vec![Event::Loop(
                calls.into_iter().map(|call| Event::Branch(vec![Event::Call(call)], Vec::new())).collect(),
            )],
        }
    }

    fn statement(&mut self, stmt: &Stmt, events: &mut Vec<Event>) {
        events.extend(self.calls(stmt));
        match stmt {
            Stmt::If(_, then, otherwise) => events.push(Event::Branch(self.block(then), self.block(otherwise))),
            Stmt::While(_, body) | Stmt::Repeat(_, body) => {
                let mut round = self.block(body);
                round.extend(self.calls(stmt));
                events.push(Event::Loop(round));
            }
            Stmt::Block(body) => events.extend(self.block(body)),
            Stmt::Break => events.push(Event::Break),
            Stmt::Return(_) => events.push(Event::Return),
            Stmt::Sweep(sweep) => {
                let (number, usage) = (self.sweeps, &self.usages[self.sweeps]);
                self.sweeps += 1;
                let reads = usage.touches.iter().filter(|touch| touch.access.field == self.field && !touch.writes);
                let levels: BTreeSet<_> = reads.map(|touch| touch.access.level).collect();
                let uses = levels.into_iter().map(|level| Event::Use(level, number));
                if usage.has_effect {
                    // Its body may call and return at any point, between any two reads.
                    let mut round = Vec::from_iter(uses);
                    round.extend(self.block(&sweep.body));
                    return events.push(Event::Loop(
                        round.into_iter().map(|event| Event::Branch(vec![event], Vec::new())).collect(),
                    ));
                }
                events.extend(uses);
                events.extend((self.overwrites)(sweep, usage).then_some(Event::Overwrite(sweep.space.level)));
            }
            _ => {}
        }
    }
}

/// A function on one level.
type Frame = (Variant, i64);

#[derive(Default)]
struct Facts {
    /// The levels that are live at the start and at the end.
    before: u64,
    after: u64,
    callers: BTreeSet<Frame>,
    last_uses: Vec<(usize, LevelRef)>,
}

struct Solver<'a> {
    program: &'a Program,
    events: &'a HashMap<Variant, Vec<Event>>,
    finest: i64,
    frames: HashMap<Frame, Facts>,
    pending: BTreeSet<Frame>,
    outlasts_coarser: bool,
}

impl Solver<'_> {
    fn solve(mut self) -> Option<Vec<(Variant, i64, usize, LevelRef)>> {
        let roots = self.program.entries.iter().map(|entry| entry.0).chain([self.program.setup]);
        let roots: Vec<_> =
            roots.map(|root| self.frame(root, self.finest)).filter(|root| self.events.contains_key(&root.0)).collect();
        self.pending.extend(&roots);
        while let Some(frame) = self.pending.pop_last() {
            let facts = self.frames.entry(frame).or_default();
            facts.last_uses.clear();
            let after = facts.after;
            let before = self.block(frame, &self.events[&frame.0], after, 0);
            let facts = self.frames.entry(frame).or_default();
            if before & !facts.before != 0 {
                facts.before |= before;
                self.pending.extend(&facts.callers);
            }
        }
        // The host may call any entry next, also after a call that failed halfway.
        let kept = roots.iter().fold(0, |live, root| live | self.frames[root].before);
        let mut dead = Vec::new();
        for (&frame, facts) in &self.frames {
            let unkept = facts.last_uses.iter().filter(|(_, level)| self.bit(frame, *level) & kept == 0);
            dead.extend(unkept.map(|&(sweep, level)| (frame.0, frame.1, sweep, level)));
        }
        (!self.outlasts_coarser).then_some(dead)
    }

    fn frame(&self, routine: RoutineId, level: i64) -> Frame {
        let variants = &self.program.routines[routine].variants;
        let variant =
            variants.iter().position(|function| function.positions.contains(Position { level, finest: self.finest }));
        ((routine, variant.expect("a call has a callee on each level")), level)
    }

    fn bit(&self, frame: Frame, level: LevelRef) -> u64 {
        1 << level.at(Position { level: frame.1, finest: self.finest })
    }

    /// The levels that are live before the events, given those after them and those after the enclosing loop.
    fn block(&mut self, frame: Frame, events: &[Event], mut live: u64, after_loop: u64) -> u64 {
        for event in events.iter().rev() {
            live = match event {
                Event::Use(level, sweep) => {
                    let bit = self.bit(frame, *level);
                    let last_uses = &mut self.frames.entry(frame).or_default().last_uses;
                    last_uses.retain(|known| *known != (*sweep, *level));
                    last_uses.extend((live & bit == 0).then_some((*sweep, *level)));
                    live | bit
                }
                Event::Overwrite(level) => live & !self.bit(frame, *level),
                Event::Call(call) => self.call(frame, call, live),
                Event::Branch(a, b) => self.block(frame, a, live, after_loop) | self.block(frame, b, live, after_loop),
                Event::Loop(body) => {
                    let mut at_head = live;
                    while let more @ 1.. = self.block(frame, body, at_head, live) & !at_head {
                        at_head |= more;
                    }
                    at_head
                }
                Event::Break => after_loop,
                Event::Return => self.frames[&frame].after,
            };
        }
        live
    }

    fn call(&mut self, caller: Frame, call: &Call, live: u64) -> u64 {
        let callee = self.frame(call.routine, call.level.at(Position { level: caller.1, finest: self.finest }));
        self.outlasts_coarser |= callee.1 < caller.1 && live >> caller.1 & 1 == 1;
        let facts = self.frames.entry(callee).or_default();
        if facts.callers.insert(caller) | (live & !facts.after != 0) {
            facts.after |= live;
            self.pending.insert(callee);
        }
        facts.before
    }
}
