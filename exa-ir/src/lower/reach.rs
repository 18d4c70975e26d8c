//! How far from its own point a loop can read, which is how many ghost layers an exchange must fill.

use std::collections::HashMap;

use super::declared::Declared;
use crate::check::index_map;
use crate::limits;
use crate::syntax::ast::*;
use crate::syntax::{Node, walk_spec};

/// The farthest that any formula in the spec reaches. A wider layer than needed changes no result.
pub fn farthest(decls: &[Decl], declared: &Declared) -> i64 {
    let mut survey = Survey { declared, by_name: HashMap::new(), known: HashMap::new(), height: 0 };
    for decl in decls {
        survey.by_name.entry(&decl.name.text).or_default().push(&decl.kind);
    }
    let mut points = 1;
    walk_spec(decls, &mut |node| match node {
        Node::Access(access) => points = points.max(survey.access(access).points),
        Node::Formula(formula) => points = points.max(survey.formula(formula).points),
        Node::Local(name, text) => {
            let reach = survey.named(&name.text).or(survey.formula(text));
            survey.known.insert(name.text.clone(), reach);
        }
        Node::Call(_) => {}
    });
    points
}

#[derive(Clone, Copy, Default)]
struct Reach {
    points: i64,
    /// It adds to the reach of what it multiplies.
    is_stencil: bool,
}

impl Reach {
    fn or(self, other: Reach) -> Reach {
        Reach { points: self.points.max(other.points), is_stencil: self.is_stencil || other.is_stencil }
    }

    fn plus(self, points: i64) -> Reach {
        Reach { points: (self.points + points).min(limits::OFFSET), ..self }
    }
}

fn longest(offset: impl IntoIterator<Item = i64>) -> i64 {
    offset.into_iter().map(i64::abs).max().unwrap_or(0)
}

struct Survey<'a> {
    declared: &'a Declared<'a>,
    by_name: HashMap<&'a str, Vec<&'a DeclKind>>,
    known: HashMap<String, Reach>,
    height: u32,
}

impl Survey<'_> {
    fn formula(&mut self, formula: &Expr) -> Reach {
        // The checker refuses what lies deeper.
        if self.height > limits::EXPANDED_HEIGHT {
            return Reach::default();
        }
        self.height += 1;
        let reach = match &*formula.kind {
            ExprKind::Access(access) => self.access(access),
            ExprKind::Neg(operand) | ExprKind::Not(operand) => self.formula(operand),
            ExprKind::Call(Call { name, arguments, .. }) => {
                let reach = arguments.iter().fold(Reach::default(), |reach, operand| reach.or(self.formula(operand)));
                Reach { is_stencil: reach.is_stencil && !name.text.starts_with("diag"), ..reach }
            }
            ExprKind::Binary(op, left, right) => match (self.formula(left), self.formula(right)) {
                (a, b) if a.is_stencil && *op == BinaryOp::Mul => {
                    let is_field = right.as_access().is_some_and(|access| self.declared.is_field(&access.name.text));
                    Reach { is_stencil: b.is_stencil || !is_field, ..a.plus(b.points) }
                }
                (a, b) => a.or(b),
            },
            _ => Reach::default(),
        };
        self.height -= 1;
        reach
    }

    fn access(&mut self, access: &Access) -> Reach {
        let reach = self.named(&access.name.text).plus(longest(access.offset.iter().flatten().copied()));
        Reach { is_stencil: reach.is_stencil && access.entry.is_none(), ..reach }
    }

    /// Over the name's declarations on all levels.
    fn named(&mut self, name: &str) -> Reach {
        // Taking them out ends a definition in terms of itself.
        for kind in self.by_name.remove(name).unwrap_or_default() {
            let reach = self.declaration(kind).or(self.named(name));
            self.known.insert(name.into(), reach);
        }
        self.known.get(name).copied().unwrap_or_default()
    }

    fn declaration(&mut self, kind: &DeclKind) -> Reach {
        match kind {
            DeclKind::Global(Binding { value: Some(text), .. }) | DeclKind::Stencil(Stencil::From(text)) => {
                self.formula(text)
            }
            DeclKind::StencilField { stencil, .. } => self.formula(&Access::new(stencil.clone()).into()),
            DeclKind::Stencil(Stencil::Default { .. }) => Reach { points: 1, is_stencil: true },
            DeclKind::Stencil(Stencil::Entries(entries)) => {
                entries.iter().fold(Reach::default(), |reach, entry| reach.or(self.entry(entry)))
            }
            _ => Reach::default(),
        }
    }

    fn entry(&mut self, entry: &Entry) -> Reach {
        let (points, weight) = match entry {
            Entry::Offset(offset, weight) => (longest(offset.iter().copied()), weight),
            Entry::Mapping { to, from, weight } => {
                let maps = to.iter().zip(from).enumerate().filter_map(|(axis, (to, from))| index_map(axis, to, from));
                (longest(maps.map(|map| map.1)), weight)
            }
        };
        Reach { points, is_stencil: true }.or(self.formula(weight))
    }
}
