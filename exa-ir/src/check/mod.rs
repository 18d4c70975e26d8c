//! Layer 4 to the typed loop program: resolves names and levels, checks types, and expands macros and stencils.
//!
//! A function is checked at one position in the hierarchy. Each question that this asks about levels narrows the set
//! of positions at which the answers, and so the result, are the same. Only positions outside all such sets need
//! another look, so a function is checked once for each distinct set of declarations that it resolves to.

mod boundary;
mod builtins;
mod expr;
mod fields;
mod functions;
mod geometry;
mod host;
mod names;
mod native;
mod stencil;
mod stmt;
mod sweep;
mod symbols;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::ir::*;
use crate::knowledge::Knowledge;
use crate::options::Options;
use crate::syntax::ast::{self, Decl};
use functions::{Instances, RoutineKey};
use names::Local;
pub use stencil::index_map;
use symbols::Symbols;

/// The function that runs at construction, if the spec has one of this name.
pub const SETUP_HOOK: &str = "exa_setup";

pub fn check(
    decls: &[Decl],
    knowledge: &Knowledge,
    sources: &Sources,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Program {
    let mut checker = Checker {
        symbols: Symbols::new(decls, knowledge, sources, diagnostics),
        decls,
        knowledge,
        sources,
        options,
        program: Program::default(),
        real: if knowledge.flag("useDblPrecision") { Type::F64 } else { Type::F32 },
        axes: knowledge.axes,
        keeps_depth: false,
        routine_ids: HashMap::new(),
        instances: Vec::new(),
        field_ids: HashMap::new(),
        variable_ids: HashMap::new(),
        inexact_quotients: HashMap::new(),
        steps: 0,
        frame: Frame::default(),
    };
    checker.whole_spec(diagnostics);
    Program { sources: sources.clone(), ..checker.program }
}

struct Checker<'a> {
    symbols: Symbols<'a>,
    decls: &'a [Decl],
    knowledge: &'a Knowledge,
    sources: &'a Sources,
    options: &'a Options,
    program: Program,
    real: Type,
    axes: usize,
    /// The program depends on the numbers of its levels, so only the knowledge's depth is right for it.
    keeps_depth: bool,
    routine_ids: HashMap<RoutineKey, RoutineId>,
    /// By routine.
    instances: Vec<Instances<'a>>,
    field_ids: HashMap<(Field, usize), FieldId>,
    /// By the place of the declaration, so that variants which do the same come out equal.
    variable_ids: HashMap<(Span, Variable), VariableId>,
    /// From each constant `Int` that rests on a division with a remainder to that division.
    inexact_quotients: HashMap<Span, Span>,
    steps: usize,
    frame: Frame<'a>,
}

/// The state of checking one function at one position.
#[derive(Default)]
struct Frame<'a> {
    position: Position,
    /// Where all that was looked up so far resolves alike.
    region: Positions,
    /// The lookups that have narrowed `region` already.
    narrowed: HashSet<(usize, LevelRef)>,
    fields: HashMap<(usize, LevelRef), Rc<fields::FieldInfo<'a>>>,
    /// The values of global `Val`s, so that a chain of them is not expanded anew at each use.
    constants: HashMap<(usize, Option<LevelRef>), Expr>,
    /// None in a function without levels.
    level: Option<LevelRef>,
    result: Option<Type>,
    locals: Vec<Local<'a>>,
    block_start: usize,
    /// Enclosing `repeat` loops, inside the sweep if there is one.
    loops: usize,
    point: Option<Point>,
    /// The macros and stencils that are being expanded.
    expanding: Vec<Span>,
    /// Of the recursion into an expression and the macros in it.
    depth: u32,
    calls: Vec<Call>,
    diagnostics: Vec<Diagnostic>,
}

/// The point that a sweep's body runs at.
#[derive(Clone, Copy)]
struct Point {
    level: LevelRef,
    on_nodes: [bool; MAX_AXES],
    /// In a boundary value: the axis and direction of the wall.
    wall: Option<(usize, i64)>,
}

/// What the names in an expression mean. A macro or a stencil changes it for its own text.
#[derive(Clone, Copy)]
struct Scope {
    /// What `current` means.
    level: Option<LevelRef>,
    /// Added to the offset of each field and virtual field.
    shift: Offset,
    /// How many of the frame's locals can be seen.
    visible: usize,
}

impl Checker<'_> {
    /// The scope of the statement that is being checked.
    fn here(&self) -> Scope {
        Scope { level: self.frame.level, shift: Offset::default(), visible: self.frame.locals.len() }
    }

    fn is_classic(&self, span: Span) -> bool {
        self.sources.dialect(span).is_classic()
    }

    /// An error in `.exa` files. ExaStencils accepts it, so in its files it is a warning.
    fn trap(&self, title: impl Into<String>, span: Span) -> Diagnostic {
        if self.is_classic(span) { Diagnostic::warning(title).at(span) } else { Diagnostic::error(title).at(span) }
    }

    fn scalar_type(&self, ty: &ast::Type, span: Span) -> crate::diagnostic::Result<Type> {
        Ok(match ty {
            ast::Type::Real => self.real,
            ast::Type::Double => Type::F64,
            ast::Type::Float => Type::F32,
            ast::Type::Int => Type::Int,
            ast::Type::Bool => Type::Bool,
            ast::Type::String => Type::Text,
            ast::Type::Complex(_) => return Err(Diagnostic::unsupported("complex values", span)),
            ast::Type::Matrix { .. } => return Err(Diagnostic::unsupported("vector and matrix values", span)),
        })
    }
}
