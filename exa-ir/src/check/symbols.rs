//! The top-level declarations by name and level, and the questions that narrow a frame's region.

use std::collections::HashMap;

use super::{Checker, Scope};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::ir::{Base, LevelRef, Position, Positions, Sources, Span};
use crate::knowledge::Knowledge;
use crate::source::Dialect;
use crate::syntax::ast::{Decl, DeclKind, Level, LevelBase, LevelSet, Levels, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Value,
    Function,
    Layout,
}

#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    pub decl: &'a Decl,
    /// The declaration's place among all of them.
    pub id: usize,
    /// None for a thing that exists once, on no level.
    pub positions: Option<Positions>,
}

pub struct Symbols<'a> {
    table: HashMap<(Namespace, &'a str), Vec<Symbol<'a>>>,
    /// The number of the coarsest level.
    pub min_level: i64,
    /// The finest level of the knowledge's hierarchy, counted from the coarsest. Errors are reported for this depth.
    pub finest: i64,
    pub names_absolute_levels: bool,
}

impl<'a> Symbols<'a> {
    pub fn new(decls: &'a [Decl], knowledge: &Knowledge, sources: &Sources, diagnostics: &mut Diagnostics) -> Self {
        let min_level = knowledge.int("minLevel");
        let finest = knowledge.int("maxLevel") - min_level;
        let mut symbols = Symbols { table: HashMap::new(), min_level, finest, names_absolute_levels: false };
        for (id, decl) in decls.iter().enumerate() {
            let (namespace, on_all_levels) = match decl.kind {
                DeclKind::Function(_) => (Namespace::Function, false),
                DeclKind::Layout { .. } => (Namespace::Layout, true),
                DeclKind::Field { .. } | DeclKind::Stencil(_) | DeclKind::StencilField { .. } => {
                    (Namespace::Value, true)
                }
                DeclKind::Global(_) | DeclKind::Param { .. } => (Namespace::Value, false),
                _ => continue,
            };
            let positions = match &decl.levels {
                Some(levels) => Some(diagnostics.take(symbols.positions(levels)).unwrap_or_default()),
                None => on_all_levels.then(|| Positions::of_depths(u32::MAX)),
            };
            diagnostics.extend(symbols.add(namespace, Symbol { decl, id, positions }, sources));
        }
        symbols
    }

    /// Where two declarations cover one level, the later one wins.
    fn add(&mut self, namespace: Namespace, new: Symbol<'a>, sources: &Sources) -> Option<Diagnostic> {
        let (name, reference) = (&new.decl.name, Positions::of_depths(1 << self.finest));
        let earlier = self.table.entry((namespace, &name.text)).or_default();
        let mut clash = None;
        earlier.retain_mut(|old| {
            let (Some(covered), Some(covers)) = (&mut old.positions, new.positions) else {
                clash = Some((old.decl, true));
                return false;
            };
            if namespace != Namespace::Function && !(*covered & covers & reference).is_empty() {
                clash = Some((old.decl, false));
            }
            *covered = *covered - covers;
            !covered.is_empty()
        });
        earlier.push(new);
        let (old, has_no_levels) = clash?;
        let tolerated = sources.dialect(name.span).is_classic() && (!has_no_levels || namespace == Namespace::Function);
        let title = format!("`{name}` is declared twice");
        let clash = if tolerated { Diagnostic::warning(title) } else { Diagnostic::error(title) };
        Some(clash.at(name.span).label(old.name.span, "first declared here"))
    }

    pub fn named(&self, namespace: Namespace, name: &'a str) -> &[Symbol<'a>] {
        self.table.get(&(namespace, name)).map_or(&[], Vec::as_slice)
    }

    pub fn names(&self, namespace: Namespace) -> impl Iterator<Item = &'a str> {
        self.table.keys().filter(move |key| key.0 == namespace).map(|key| key.1)
    }

    /// `None` for `current` and its neighbours.
    fn fixed_level(&mut self, Level { base, offset }: Level) -> Option<LevelRef> {
        self.names_absolute_levels |= base == LevelBase::Zero;
        Some(match base {
            LevelBase::Zero => LevelRef { base: Base::Coarsest, offset: offset - self.min_level },
            LevelBase::Coarsest => LevelRef { base: Base::Coarsest, offset },
            LevelBase::Finest => LevelRef { base: Base::Finest, offset },
            LevelBase::Current => return None,
        })
    }

    pub fn positions(&mut self, levels: &Levels) -> Result<Positions> {
        self.positions_of(&levels.set).ok_or_else(|| {
            Diagnostic::error("a set of levels cannot depend on the current level")
                .at(levels.span)
                .help("count from `coarsest` or `finest`")
        })
    }

    fn positions_of(&mut self, set: &LevelSet) -> Option<Positions> {
        let (first, last) = match set {
            LevelSet::All => return Some(Positions::of_depths(u32::MAX)),
            LevelSet::Union(sets) => {
                return sets.iter().try_fold(Positions::default(), |all, set| Some(all | self.positions_of(set)?));
            }
            LevelSet::But(set, without) => return Some(self.positions_of(set)? - self.positions_of(without)?),
            LevelSet::One(level) => (level, level),
            LevelSet::Range(first, last) => (first, last),
        };
        let (first, last) = (self.fixed_level(*first)?, self.fixed_level(*last)?);
        Some(Positions::from_masks(|finest| {
            let anywhere = Position { level: 0, finest };
            Positions::span(first.at(anywhere), last.at(anywhere))
        }))
    }
}

impl<'a> Checker<'a> {
    /// Whether the frame's position is in the set. The region keeps the positions with the same answer.
    pub(super) fn is_among(&mut self, set: Positions) -> bool {
        let inside = set.contains(self.frame.position);
        self.frame.region = if inside { self.frame.region & set } else { self.frame.region - set };
        inside
    }

    /// How many levels `a` lies above `b`.
    pub(super) fn levels_apart(&mut self, a: LevelRef, b: LevelRef) -> i64 {
        let steps = a.at(self.frame.position) - b.at(self.frame.position);
        if a.base != b.base {
            self.is_among(Positions::where_apart(a, b, steps));
        }
        steps
    }

    /// The level's number as the knowledge counts it. Asking ties the program to the knowledge's depth.
    pub(super) fn level_number(&mut self, level: LevelRef) -> i64 {
        self.keeps_depth = true;
        self.levels_apart(level, LevelRef { base: Base::Coarsest, offset: 0 }) + self.symbols.min_level
    }

    /// The level that `name`, written with or without one, refers to.
    pub(super) fn level(&mut self, name: &Name, written: Option<Level>, scope: Scope) -> Result<LevelRef> {
        let level = written.unwrap_or(Level { base: LevelBase::Current, offset: 0 });
        match self.symbols.fixed_level(level).or(scope.level.map(|current| current.shifted(level.offset))) {
            Some(level) => Ok(level),
            None if written.is_none() && !self.is_classic(name.span) => Ok(LevelRef::FINEST),
            None => Err(Diagnostic::error(format!("`{name}` needs a level here"))
                .label(name.span, "there is no current level outside a declaration with levels")
                .help(format!("write `{name}@finest`, or give the function levels"))),
        }
    }

    pub(super) fn require_level(&mut self, level: LevelRef, name: &Name) -> Result<()> {
        if self.frame.narrowed.contains(&(usize::MAX, level))
            || self.is_among(Positions::of_depths(u32::MAX).preimage(level))
        {
            self.frame.narrowed.insert((usize::MAX, level));
            return Ok(());
        }
        let (end, side) = if level.at(self.frame.position) < 0 { ("coarsest", "below") } else { ("finest", "above") };
        let error = Diagnostic::error(format!("`{name}{level}` does not exist{}", self.while_on_level(level)))
            .label(name.span, format!("there is no level {side} the {end}"));
        let leaves_end = level.base == Base::Current;
        Err(if leaves_end { error.help(format!("declare the function with `@(all but {end})`")) } else { error })
    }

    fn while_on_level(&self, level: LevelRef) -> String {
        let number = self.frame.position.level + self.symbols.min_level;
        if level.base == Base::Current { format!(" on level {number}") } else { String::new() }
    }

    /// The declaration that `name` means, with its level if it has one. `None` if nothing has that name. A declared
    /// name hides a built-in one, but not from generated text.
    pub(super) fn lookup_unless_built_in(
        &mut self,
        namespace: Namespace,
        name: &'a Name,
        written: Option<Level>,
        scope: Scope,
    ) -> Result<Option<(Symbol<'a>, Option<LevelRef>)>> {
        let Some(&first) = self.symbols.named(namespace, &name.text).first() else { return Ok(None) };
        let mut built_in = super::builtins::names().chain(["i0", "i1", "i2"]);
        if self.sources.dialect(name.span) == Dialect::Generated && built_in.any(|known| known == name.text) {
            return Ok(None);
        }
        if first.positions.is_none() {
            return Ok(Some((first, None)));
        }
        let level = self.level(name, written, scope)?;
        Ok(Some((self.lookup_on(namespace, name, level)?, Some(level))))
    }

    pub(super) fn lookup_on(&mut self, namespace: Namespace, name: &'a Name, level: LevelRef) -> Result<Symbol<'a>> {
        self.require_level(level, name)?;
        let target = Position { level: level.at(self.frame.position), ..self.frame.position };
        let candidates = self.symbols.named(namespace, &name.text);
        if let Some(&found) = candidates.iter().find(|symbol| symbol.positions.is_none_or(|set| set.contains(target))) {
            if let Some(set) = found.positions.filter(|_| self.frame.narrowed.insert((found.id, level))) {
                self.is_among(set.preimage(level));
            }
            return Ok(found);
        }
        let Some(first) = candidates.first() else { return Err(self.unknown(namespace, name, [])) };
        let declared_at = first.decl.levels.as_ref().map_or(first.decl.name.span, |levels| levels.span);
        let declared = candidates.iter().filter_map(|symbol| symbol.positions).fold(Positions::default(), |a, b| a | b);
        self.is_among(declared.preimage(level));
        Err(Diagnostic::error(format!("`{name}` is not declared on level {}", target.level + self.symbols.min_level))
            .at(name.span)
            .label(declared_at, "declared for other levels here"))
    }

    pub(super) fn unknown<'n>(
        &'n self,
        namespace: Namespace,
        name: &Name,
        more: impl IntoIterator<Item = &'n str>,
    ) -> Diagnostic {
        let (kind, other) = match namespace {
            Namespace::Value => ("name", Namespace::Function),
            Namespace::Function => ("function", Namespace::Value),
            Namespace::Layout => ("layout", Namespace::Layout),
        };
        let error = Diagnostic::error(format!("unknown {kind} `{name}`")).at(name.span);
        match self.symbols.names(other).any(|known| known == name.text) {
            true if other == Namespace::Function => error.help(format!("to call the function, write `{name}()`")),
            true => error.help(format!("`{name}` is not a function; is a `*` missing?")),
            false => error.suggest(&name.text, self.symbols.names(namespace).map(|name| -> &str { name }).chain(more)),
        }
    }

    /// Runs `expand` for the declaration at `span`, unless that is being expanded already.
    pub(super) fn expanding<T>(
        &mut self,
        name: &Name,
        span: Span,
        expand: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.frame.expanding.len() >= crate::limits::NESTING {
            let title = match self.frame.expanding.contains(&span) {
                true => format!("`{name}` is defined in terms of itself"),
                false => format!("more than {} definitions build on one another", crate::limits::NESTING),
            };
            return Err(Diagnostic::error(title).at(span));
        }
        self.frame.expanding.push(span);
        let result = expand(self);
        self.frame.expanding.pop();
        result
    }
}
