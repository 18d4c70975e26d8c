//! The declarations that only layers 1 to 3 and the equations have.

use super::{Kind, Parser};
use crate::diagnostic::{Diagnostic, Result};
use crate::syntax::ast::*;

impl Parser<'_> {
    /// Parses one if it starts here.
    pub(super) fn upper_layer_declaration(&mut self, decls: &mut Vec<Decl>) -> Result<bool> {
        let first = self.peek();
        let keyword = Name::new(first.text, first.span);
        let opens_block = self.ahead(1).text == "{";
        let names_something = self.ahead(1).kind == Kind::Word && !matches!(self.ahead(1).text, "on" | "with" | "from");
        let decl = match first.text {
            "Discretize" | "DiscretizationHint" | "DiscretizationHints" | "L2Hint" | "L2Hints" if opens_block => {
                self.bump();
                decls.extend(self.braced(|p| if p.ahead(1).text == "=" { p.setting() } else { p.hint() })?);
                return Ok(true);
            }
            "Solve" | "SolverHint" | "SolverHints" | "L3Hint" | "L3Hints" if opens_block => {
                self.bump();
                self.braced(|p| if p.is("generate") { p.solver(decls) } else { p.setting().map(|s| decls.push(s)) })?;
                return Ok(true);
            }
            "generate" if self.ahead(1).text == "solver" => return self.solver(decls).map(|()| true),
            "generate" if self.eat_all(&["generate", "operators"]) => {
                let levels = self.declared_levels()?;
                Decl {
                    name: keyword,
                    levels,
                    kind: DeclKind::GenerateOperators(self.braced(Self::generated_operators)?),
                }
            }
            "override" if self.eat_all(&["override", "bc", "for"]) => {
                let (name, levels) = (self.name()?, self.declared_levels()?);
                self.expect("with")?;
                Decl { name, levels, kind: DeclKind::OverrideCondition(self.condition()?) }
            }
            "Param" | "Let" | "Boundary" if names_something => {
                self.bump();
                let name = self.value_name()?;
                let value = |parser: &mut Self| parser.expect("=").and_then(|()| parser.expr());
                let kind = match first.text {
                    "Param" => DeclKind::Param { ty: self.optional(":", Self::ty)?, value: value(self)? },
                    "Let" => DeclKind::Let(value(self)?),
                    _ => DeclKind::Boundary(self.braced(Self::wall)?),
                };
                Decl { name, levels: None, kind }
            }
            "Solve" if names_something && self.eat("Solve") => {
                Decl { name: keyword, levels: None, kind: DeclKind::Solve(self.solve()?) }
            }
            "Integrate" | "Integrator" if names_something => {
                return Err(Diagnostic::unsupported("time-dependent problems", first.span));
            }
            "Mesh" | "Space" | "Form" | "Set" | "Map" if names_something && !self.dialect.is_classic() => {
                return Err(Diagnostic::unsupported("meshes", first.span));
            }
            _ => return Ok(false),
        };
        decls.push(decl);
        Ok(true)
    }

    /// What follows the name and levels of a field that has no layout.
    pub(super) fn upper_layer_field(&mut self) -> Result<DeclKind> {
        if self.eat_all(&["\\in", "\\partial"]) {
            let domain = self.name()?;
            self.expect("=")?;
            return Ok(DeclKind::ContinuousBoundary { domain, condition: self.condition()? });
        }
        if self.eat("\\in") {
            return Ok(DeclKind::ContinuousField { domain: self.name()?, value: self.optional("=", Self::expr)? });
        }
        if self.eat_all(&["on", "boundary", "="]) {
            return Ok(DeclKind::OnBoundary(self.condition()?));
        }
        let ty = self.optional("with", Self::ty)?;
        self.expect("on")?;
        let (localisation, domain) = (self.localisation()?, self.optional("of", Self::name)?);
        let slots = (self.ahead(1).text == "times").then(|| self.int().inspect(|_| self.at += 1)).transpose()?;
        Ok(DeclKind::GridField { ty, localisation, domain, slots, value: self.optional("=", Self::expr)? })
    }

    fn hint(&mut self) -> Result<Decl> {
        let (name, levels) = (self.name()?, self.declared_levels()?);
        let mut hint = Hint {
            rename: self.optional("=>", Self::name)?,
            method: self.optional("with", Self::quoted)?.map(|method| method.text),
            on: self.optional("on", Self::name)?,
            ..Hint::default()
        };
        if hint.on.is_some() {
            (hint.order, hint.direction) = (self.optional("order", Self::int)?, self.optional("direction", Self::int)?);
        }
        Ok(Decl { name, levels, kind: DeclKind::Discretise(hint) })
    }

    fn generated_operators(&mut self) -> Result<GeneratedOperators> {
        self.expect("equation")?;
        self.expect("for")?;
        let unknown = self.head(Self::access)?;
        let equation = if self.eat("is") {
            EquationRef::Named(self.access()?)
        } else {
            self.expect("{")?;
            let equation = self.equation()?;
            self.expect("}")?;
            EquationRef::Inline(equation)
        };
        self.expect("store")?;
        self.expect("in")?;
        let stores = self.braced(|parser| {
            let field = parser.access()?;
            parser.expect("=>")?;
            Ok((field, parser.name()?, parser.declared_levels()?))
        })?;
        Ok(GeneratedOperators { unknown, equation, stores })
    }

    /// `generate solver`. The parameters in its `with` become settings like any other.
    fn solver(&mut self, decls: &mut Vec<Decl>) -> Result<()> {
        let name = self.name()?;
        self.expect("solver")?;
        self.expect("for")?;
        let unknowns = self.separated(&["and"], |p| Ok((p.name()?, p.expect("in").and_then(|()| p.name())?)))?;
        decls.extend(self.optional("with", |parser| parser.braced(Self::setting))?.unwrap_or_default());
        let modifiers = self.optional("modifiers", |parser| parser.braced(Self::modifier))?.unwrap_or_default();
        let mut stages = Vec::new();
        while self.eat_any(&["smootherStage", "smootherHint"]) {
            self.expect("{")?;
            self.expect("loopBase")?;
            let base = self.access()?;
            self.expect("solveFor")?;
            stages.push((base, self.braced(Self::access)?));
            self.expect("}")?;
        }
        let kind = DeclKind::GenerateSolver(GeneratedSolver { unknowns, modifiers, stages });
        decls.push(Decl { name, levels: None, kind });
        Ok(())
    }

    fn modifier(&mut self) -> Result<Modifier> {
        let word = self.peek().text;
        if !(self.eat_all(&["append", "to"]) || self.eat_all(&["prepend", "to"]) || self.eat("replace")) {
            return Err(self.expected("`append to`, `prepend to` or `replace`"));
        }
        let (target, levels) = (self.quoted()?, self.declared_levels()?);
        let action = match word {
            "append" => ModifierAction::Append(self.block()?),
            "prepend" => ModifierAction::Prepend(self.block()?),
            _ if self.eat("with") => ModifierAction::Substitute(self.access()?),
            _ => ModifierAction::Replace(self.block()?),
        };
        Ok(Modifier { target, levels, action })
    }

    fn wall(&mut self) -> Result<Wall> {
        let place = match self.optional("where", Self::expr)? {
            Some(condition) => Place::Where(condition),
            None => Place::Sides(self.separated(&[","], Self::name)?),
        };
        self.expect(":")?;
        Ok(Wall { place, equation: self.equation()? })
    }

    fn solve(&mut self) -> Result<Solve> {
        let equations = self.separated(&[","], Self::name)?;
        self.expect("for")?;
        let unknowns = self.separated(&[","], Self::name)?;
        let option = |parser: &mut Self| Ok((parser.name()?, parser.expect("=").and_then(|()| parser.expr())?));
        let options = self.optional("with", |parser| parser.braced(option))?.unwrap_or_default();
        Ok(Solve { equations, unknowns, options })
    }
}
