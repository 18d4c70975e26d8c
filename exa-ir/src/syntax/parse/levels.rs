//! Levels and sets of levels.

use super::{Kind, Parser};
use crate::diagnostic::{Diagnostic, Result};
use crate::syntax::ast::{Level, LevelBase, LevelSet, Levels};

impl Parser<'_> {
    /// `@...` after the name of a declaration.
    pub(super) fn declared_levels(&mut self) -> Result<Option<Levels>> {
        let start = self.peek().span;
        let set = self.optional("@", Self::level_atom)?;
        Ok(set.map(|set| Levels { set, span: self.since(start) }))
    }

    /// `@...` after the name in an access or a call, unless it is an offset or starts a level block.
    pub(super) fn accessed_level(&mut self) -> Result<Option<Level>> {
        if !self.is("@") || self.offset_at(1) {
            return Ok(None);
        }
        let start = self.at;
        let Some(Levels { set, span }) = self.declared_levels()? else { return Ok(None) };
        if self.is("{") && !self.before_block {
            self.at = start;
            return Ok(None);
        }
        match set {
            LevelSet::One(level) => Ok(Some(level)),
            _ => Err(Diagnostic::error("an access names one level, not a set of them").at(span)),
        }
    }

    fn level_atom(&mut self) -> Result<LevelSet> {
        if self.eat("(") {
            let set = self.nested(Self::level_set)?;
            self.expect(")")?;
            return Ok(set);
        }
        if self.peek().kind == Kind::Int {
            return Ok(LevelSet::One(Level { base: LevelBase::Zero, offset: self.int()? }));
        }
        let one = |base, offset| LevelSet::One(Level { base, offset });
        let set = match self.peek().text {
            "all" => LevelSet::All,
            "coarsest" => one(LevelBase::Coarsest, 0),
            "finest" => one(LevelBase::Finest, 0),
            "current" => one(LevelBase::Current, 0),
            "coarser" => one(LevelBase::Current, -1),
            "finer" => one(LevelBase::Current, 1),
            typed => {
                let words = ["all", "coarsest", "finest", "current", "coarser", "finer"];
                return Err(self.expected("a level").suggest(typed, words));
            }
        };
        self.bump();
        Ok(set)
    }

    fn level_set(&mut self) -> Result<LevelSet> {
        let set = self.level_union()?;
        if self.eat_any(&["but", "not"]) || self.eat_all(&[",", "not"]) {
            return Ok(LevelSet::But(Box::new(set), Box::new(self.level_union()?)));
        }
        Ok(set)
    }

    fn level_union(&mut self) -> Result<LevelSet> {
        let mut sets = vec![self.level_range()?];
        while self.ahead(1).text != "not" && self.eat_any(&[",", "and"]) {
            sets.push(self.level_range()?);
        }
        Ok(if sets.len() == 1 { sets.remove(0) } else { LevelSet::Union(sets) })
    }

    fn level_range(&mut self) -> Result<LevelSet> {
        let start = self.peek().span;
        let first = self.shifted_level()?;
        match (first, self.optional("to", Self::shifted_level)?) {
            (first, None) => Ok(first),
            (LevelSet::One(first), Some(LevelSet::One(last))) => Ok(LevelSet::Range(first, last)),
            _ => Err(Diagnostic::error("`to` stands between two single levels").at(self.since(start))),
        }
    }

    fn shifted_level(&mut self) -> Result<LevelSet> {
        let mut set = self.level_atom()?;
        if let LevelSet::One(level) = &mut set
            && (self.eat("+") || self.is("-"))
        {
            level.offset += self.int()?;
        }
        Ok(set)
    }
}
