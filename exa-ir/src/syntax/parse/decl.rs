//! Declarations. Layers 1 and 2 may leave the keyword out, so what follows the name tells the kinds apart.

use super::{Kind, Parser};
use crate::diagnostic::{Diagnostic, Result};
use crate::source::Dialect;
use crate::syntax::ast::*;

const NAMED: [&str; 7] = ["Domain", "Layout", "Field", "Stencil", "StencilField", "Operator", "Equation"];
const OTHERS: [&str; 9] = ["Function", "Globals", "Knowledge", "Param", "Let", "Boundary", "Solve", "Export", "import"];

impl Parser<'_> {
    pub(super) fn declaration(&mut self, decls: &mut Vec<Decl>) -> Result<()> {
        let first = self.peek();
        if self.eat("import") {
            let path = self.quoted()?;
            decls.push(Decl { name: path.clone(), levels: None, kind: DeclKind::Import(path.text) });
            return Ok(());
        }
        if self.dialect == Dialect::Knowledge {
            decls.push(self.setting()?);
            return Ok(());
        }
        let (opens_block, names_something) = (self.ahead(1).text == "{", self.ahead(1).kind == Kind::Word);
        match first.text {
            "Knowledge" | "ApplicationHint" | "ApplicationHints" | "L4Hint" | "L4Hints" if opens_block => {
                self.bump();
                decls.extend(self.braced(Self::setting)?);
            }
            "Globals" if self.eat("Globals") => decls.extend(self.braced(Self::global)?),
            "LayoutTransformations" if self.eat(first.text) => drop(self.braced(Self::layout_transformation)?),
            "private" | "noinline" | "Function" | "Func" if names_something => decls.push(self.function()?),
            "FunctionTemplate" | "FuncTemplate" if self.eat(first.text) => {
                let (name, parameters) = (self.name()?, self.list("<", ">", Self::name)?);
                let kind = DeclKind::Template { parameters, function: self.signature_and_body(false)? };
                decls.push(Decl { name, levels: None, kind });
            }
            "Instantiate" | "Inst" if self.eat(first.text) => {
                let (template, arguments) = (self.name()?, self.list("<", ">", Self::arithmetic)?);
                self.expect("as")?;
                let kind = DeclKind::Instance { template, arguments };
                decls.push(Decl { name: self.name()?, levels: self.declared_levels()?, kind });
            }
            "Export" if names_something && self.eat("Export") => {
                let names = self.separated(&[","], Self::name)?;
                decls.extend(names.into_iter().map(|name| Decl { name, levels: None, kind: DeclKind::Export }));
            }
            "external" if self.eat_all(&["external", "Field"]) => {
                self.name()?;
                self.list("<", ">", Self::name)?;
                self.expect("=>")?;
                decls.push(Decl { name: self.access()?.name, levels: None, kind: DeclKind::Export });
            }
            _ if self.upper_layer_declaration(decls)? => {}
            _ => decls.extend(self.named_declaration()?),
        }
        Ok(())
    }

    pub(super) fn setting(&mut self) -> Result<Decl> {
        let name = self.name()?;
        if !self.eat("+=") {
            self.expect("=")?;
        }
        let value = if self.is("{") { self.list("{", "}", Self::literal)? } else { vec![self.literal()?] };
        Ok(Decl { name, levels: None, kind: DeclKind::Setting { value, strict: self.dialect != Dialect::Knowledge } })
    }

    fn literal(&mut self) -> Result<Expr> {
        let value = self.arithmetic()?;
        if value.as_number().is_some() || matches!(*value.kind, ExprKind::Text(_) | ExprKind::Bool(_)) {
            return Ok(value);
        }
        Err(Diagnostic::error("expected a number, a quoted string, `true` or `false`").at(value.span))
    }

    fn global(&mut self) -> Result<Decl> {
        let (name, levels, binding) =
            self.binding_declaration()?.ok_or_else(|| self.expected("`Var`, `Val` or `Expr`"))?;
        Ok(Decl { name, levels, kind: DeclKind::Global(binding) })
    }

    /// How fields are stored is the optimiser's choice, so these are read and dropped.
    fn layout_transformation(&mut self) -> Result<()> {
        let fields =
            |parser: &mut Self| parser.separated(&[",", "and"], |p| p.name().and_then(|_| p.declared_levels()));
        if self.eat("transform") {
            fields(self)?;
            self.expect("with")?;
            self.index()?;
            self.expect("=>")?;
            return self.index().map(drop);
        }
        let joins = self.is("concat");
        if !self.eat_any(&["concat", "rename"]) {
            return Err(self.expected("`transform`, `concat` or `rename`"));
        }
        self.declared_levels()?;
        fields(self)?;
        self.expect(if joins { "into" } else { "to" })?;
        self.name().map(drop)
    }

    fn function(&mut self) -> Result<Decl> {
        let private = self.eat("private");
        self.eat("noinline");
        if !self.eat("Func") {
            self.expect("Function")?;
        }
        let (name, levels) = (self.name()?, self.declared_levels()?);
        Ok(Decl { name, levels, kind: DeclKind::Function(self.signature_and_body(private)?) })
    }

    fn signature_and_body(&mut self, private: bool) -> Result<Function> {
        let parameter = |parser: &mut Self| Ok((parser.value_name()?, parser.expect(":").and_then(|()| parser.ty())?));
        let parameters = if self.is("(") { self.list("(", ")", parameter)? } else { Vec::new() };
        let result = if self.eat_all(&[":", "Unit"]) { None } else { self.optional(":", Self::ty)? };
        Ok(Function { private, parameters, result, body: self.block()? })
    }

    fn named_declaration(&mut self) -> Result<Option<Decl>> {
        let first = self.peek();
        let keyword = NAMED.into_iter().chain(["FieldCombination"]).find(|keyword| self.eat(keyword)).unwrap_or("");
        let not_a_declaration = || {
            let found = Diagnostic::error(format!("expected a declaration, found `{}`", first.text)).at(first.span);
            found.suggest(first.text, NAMED.into_iter().chain(OTHERS))
        };
        let name = self.name().map_err(|error| if keyword.is_empty() { not_a_declaration() } else { error })?;
        if matches!(keyword, "Field" | "Stencil" | "StencilField" | "Operator") {
            self.refuse_index(&name)?;
        }
        let levels = self.declared_levels()?;
        let kind = match (keyword, self.peek().text, self.ahead(1).text) {
            ("" | "FieldCombination", ":", _) if self.ahead(1).kind == Kind::Text => {
                // It groups fields for grids that are read from files, and has no effect on a box.
                self.at += 2;
                self.expect("=")?;
                return self.separated(&[","], Self::access).map(|_| None);
            }
            ("Layout", ..) => self.layout()?,
            ("StencilField", ..) => {
                let mut after = |sign| self.expect(sign).and_then(|()| self.name());
                let kind = DeclKind::StencilField { field: after("<")?, stencil: after("=>")? };
                self.expect(">")?;
                kind
            }
            ("Domain", ..) | ("", "<", "[") | ("", "=", "[") => self.domain()?,
            ("", "=", "(") if matches!((self.ahead(3).text, self.ahead(4).text), (",", _) | (_, ",")) => {
                self.domain()?
            }
            ("Field", "<", _) => self.field()?,
            ("Field", "from", _) if self.eat("from") => DeclKind::FieldCopy(self.access()?),
            ("Field", ..) | ("", "\\in" | "with" | "on", _) => self.upper_layer_field()?,
            ("Stencil" | "Operator", "{", _) => DeclKind::Stencil(Stencil::Entries(self.braced(Self::entry)?)),
            ("Stencil" | "Operator" | "", "from", _) => DeclKind::Stencil(self.derived_stencil()?),
            ("Operator" | "", "=", _) if self.eat("=") => DeclKind::Operator(self.arithmetic()?),
            ("Equation", ..) | ("", "{" | ":", _) => self.equation_declaration()?,
            ("", ..) if self.dialect == Dialect::Classic(1) => self.equation_declaration()?,
            ("", ..) => return Err(not_a_declaration()),
            _ => return Err(self.expected("`{` or `from`")),
        };
        let follows = matches!(kind, DeclKind::Field { .. } | DeclKind::StencilField { .. }) && levels.is_none();
        let mut decl = Decl { name, levels: if follows { self.declared_levels()? } else { levels }, kind };
        match &mut decl.kind {
            DeclKind::Field { .. } => self.shape_hints()?,
            DeclKind::Layout { options, .. } => {
                decl.levels = self.declared_levels()?.or(decl.levels);
                *options = self.braced(Self::layout_option)?;
            }
            _ => {}
        }
        Ok(Some(decl))
    }

    fn equation_declaration(&mut self) -> Result<DeclKind> {
        let order = if self.ahead(1).kind == Kind::Int { self.optional("order", Self::int)? } else { None };
        let braced = !self.eat(":") && self.eat("{");
        let sides = self.equation()?;
        if braced {
            self.expect("}")?;
        }
        Ok(DeclKind::Equation { order, sides })
    }

    fn domain(&mut self) -> Result<DeclKind> {
        let angled = !self.eat("=");
        if angled {
            self.expect("<")?;
        }
        let (lower, upper) = if self.is("(") {
            let interval = |parser: &mut Self| {
                let mut after = |sign| parser.expect(sign).and_then(|()| parser.arithmetic());
                let bounds = (after("(")?, after(",")?);
                parser.expect(")").map(|()| bounds)
            };
            self.separated(&["\\times"], interval)?.into_iter().unzip()
        } else {
            (self.index()?, self.expect("to").and_then(|()| self.index())?)
        };
        if angled {
            self.expect(">")?;
        }
        let periodic = self.optional("periodic", |parser| parser.separated(&[","], Self::name))?;
        Ok(DeclKind::Domain { lower, upper, periodic: periodic.unwrap_or_default() })
    }

    fn layout(&mut self) -> Result<DeclKind> {
        self.expect("<")?;
        let (ty, localisation) = (self.ty()?, self.expect(",").and_then(|()| self.localisation())?);
        self.expect(">")?;
        Ok(DeclKind::Layout { ty, localisation, options: Vec::new() })
    }

    fn layout_option(&mut self) -> Result<LayoutOption> {
        let name = self.name()?;
        self.expect("=")?;
        Ok(LayoutOption { name, value: self.offset()?, communicates: self.eat_all(&["with", "communication"]) })
    }

    fn field(&mut self) -> Result<DeclKind> {
        let mut after = |sign| self.expect(sign).and_then(|()| self.name());
        let (domain, layout) = (after("<")?, after(",")?);
        self.expect(",")?;
        let condition = self.condition()?;
        self.expect(">")?;
        let slots = self.optional("[", |parser| parser.int().and_then(|slots| parser.expect("]").map(|()| slots)))?;
        Ok(DeclKind::Field { domain, layout, condition, slots })
    }

    pub(super) fn condition(&mut self) -> Result<Condition> {
        if self.eat("None") {
            return Ok(Condition::None);
        }
        if self.eat("Neumann") {
            let order =
                self.optional("(", |parser| parser.int().and_then(|order| parser.expect(")").map(|()| order)))?;
            return Ok(Condition::Neumann(order));
        }
        Ok(Condition::Value(self.arithmetic()?))
    }

    fn derived_stencil(&mut self) -> Result<Stencil> {
        self.bump();
        if self.eat("Stencil") {
            return Ok(Stencil::Entries(self.braced(Self::entry)?));
        }
        if self.eat_all(&["StencilTemplate", "on"]) {
            let (localisation, domain) = (self.localisation()?, self.expect("of").and_then(|()| self.name())?);
            let entries = self.braced(|parser| {
                let offset = parser.offset()?;
                parser.expect("=>")?;
                let is_empty = parser.is(",") || parser.is("}") || parser.offset_at(0);
                Ok((offset, (!is_empty).then(|| parser.arithmetic()).transpose()?))
            })?;
            return Ok(Stencil::Template { localisation, domain, entries });
        }
        if !self.eat("default") {
            return Ok(Stencil::From(self.arithmetic()?));
        }
        let restricts = self.eat("restriction");
        if !restricts && !self.eat("prolongation") {
            return Err(self.expected("`restriction` or `prolongation`"));
        }
        let localisation = self.expect("on").and_then(|()| self.localisation())?;
        self.expect("with")?;
        Ok(Stencil::Default { restricts, localisation, rule: self.quoted()? })
    }

    fn entry(&mut self) -> Result<Entry> {
        let Some(to) = self.attempt(|parser| parser.index().and_then(|to| parser.expect("from").map(|()| to))) else {
            let offset = self.offset()?;
            self.expect("=>")?;
            return Ok(Entry::Offset(offset, self.arithmetic()?));
        };
        let from = self.index()?;
        self.expect("with")?;
        Ok(Entry::Mapping { to, from, weight: self.arithmetic()? })
    }
}
