//! Expressions, accesses and types.

use super::{Kind, Parser};
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::source::{Dialect, Span};
use crate::syntax::ast::*;

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> Result<Expr> {
        self.binding(Binds::Or)
    }

    /// An expression without comparisons, as on either side of an equation.
    pub(super) fn arithmetic(&mut self) -> Result<Expr> {
        self.binding(Binds::Sum)
    }

    pub(super) fn equation(&mut self) -> Result<Equation> {
        let left = self.arithmetic()?;
        if !self.eat("=") {
            self.expect("==")?;
        }
        Ok(Equation { left, right: self.arithmetic()? })
    }

    /// An expression whose operators bind at least as tightly as `least`.
    fn binding(&mut self, least: Binds) -> Result<Expr> {
        let start = self.peek().span;
        let mut left = self.prefixed()?;
        let mut compared = false;
        while let Some(op) = self.binary_op().filter(|op| op.binds().0 >= least) {
            let (binds, _, right_binds) = op.binds();
            let (operator, left_height) = (self.bump().span, self.height);
            if binds == Binds::Comparison && std::mem::replace(&mut compared, true) {
                return Err(Diagnostic::error("comparisons do not chain").at(operator).help("join two with `&&`"));
            }
            let right_start = self.peek().span;
            let right = self.nested_if(binds == Binds::Power, |parser| parser.binding(right_binds))?;
            if binds == Binds::Power {
                self.refuse_ambiguous_power(&right, right_start, "`a ** (b ** c)` or `(a ** b) ** c`")?;
            }
            self.height = self.height.max(left_height);
            left = self.node(ExprKind::Binary(op, left, right), start)?;
        }
        Ok(left)
    }

    /// Operators that group to the right recurse as brackets do, so they share the limit on nesting.
    fn nested_if(&mut self, recurses: bool, operand: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let before_block = self.before_block;
        if !recurses {
            return operand(self);
        }
        self.nested(|parser| {
            parser.before_block = before_block;
            operand(parser)
        })
    }

    fn binary_op(&self) -> Option<BinaryOp> {
        match self.peek().text {
            "^" => Some(BinaryOp::Pow),
            "or" => Some(BinaryOp::Or),
            "and" => Some(BinaryOp::And),
            text => BinaryOp::from_text(text),
        }
    }

    /// ExaStencils groups these two forms against mathematics, so neither reading is safe in its files.
    fn refuse_ambiguous_power(&self, operand: &Expr, start: Span, forms: &str) -> Result<()> {
        let is_power = matches!(&*operand.kind, ExprKind::Binary(op, ..) if op.binds().0 == Binds::Power);
        if self.dialect.is_classic() && is_power && operand.span.start == start.start {
            return Err(Diagnostic::error("this power needs parentheses")
                .label(operand.span, "ExaStencils and mathematics group it differently")
                .help(format!("write {forms}")));
        }
        Ok(())
    }

    /// Makes a node above the operands parsed last.
    fn node(&mut self, kind: ExprKind, start: Span) -> Result<Expr> {
        self.height += 1;
        if self.height > limits::EXPRESSION_HEIGHT {
            return Err(Diagnostic::error(format!("more than {} operators in a row", limits::EXPRESSION_HEIGHT))
                .at(self.peek().span)
                .help("split the expression with variables"));
        }
        Ok(Expr::new(kind, self.since(start)))
    }

    fn prefixed(&mut self) -> Result<Expr> {
        let start = self.peek().span;
        if self.eat("!") {
            let operand = self.nested_if(true, |parser| parser.binding(Binds::Not))?;
            return self.node(ExprKind::Not(operand), start);
        }
        if self.eat("-") {
            let operand_start = self.peek().span;
            let operand = self.nested_if(true, |parser| parser.binding(Binds::Negation))?;
            self.refuse_ambiguous_power(&operand, operand_start, "`-(a ** b)` or `(-a) ** b`")?;
            return self.node(ExprKind::Neg(operand), start);
        }
        self.primary()
    }

    fn primary(&mut self) -> Result<Expr> {
        let token = self.peek();
        self.height = 0;
        let kind = match (token.kind, token.text) {
            // A whole number past the range of `Int` can only be meant as a Real.
            (Kind::Int, text) if text.parse::<i32>().is_ok() => ExprKind::Int(self.int()?),
            (Kind::Int | Kind::Real, text) => {
                let value = text.parse().ok().filter(|value: &f64| value.is_finite());
                self.bump();
                ExprKind::Real(value.ok_or_else(|| Diagnostic::error("this number is too large").at(token.span))?)
            }
            (Kind::Text, _) => ExprKind::Text(self.quoted()?.text),
            (_, "true" | "false") => ExprKind::Bool(self.bump().text == "true"),
            (_, "(") => return self.parenthesised(),
            (_, "{" | "[") => self.matrix()?,
            (_, "\\Delta" | "\\partial") => self.derivative()?,
            (_, "tens1" | "tens2" | "tensN") if self.ahead(1).text == "{" => return Err(no_tensors(token.span)),
            (_, "d") if self.ahead(1).text == "/" && self.ahead(2).text == "dt" && self.ahead(3).kind == Kind::Word => {
                let operator = token.span.to(self.ahead(2).span);
                if self.dialect == Dialect::Exa && !self.ahead(3).starts_line {
                    return Err(Diagnostic::unsupported("time derivatives", operator));
                }
                self.access_or_call()?
            }
            (Kind::Word, _) => self.access_or_call()?,
            _ => return Err(self.expected("an expression")),
        };
        self.node(kind, token.span)
    }

    fn derivative(&mut self) -> Result<ExprKind> {
        if self.bump().text == "\\Delta" {
            return Ok(ExprKind::Derivative(None));
        }
        self.expect("{")?;
        let axes = self.name()?.text;
        self.expect("}")?;
        Ok(ExprKind::Derivative(Some(axes)))
    }

    fn parenthesised(&mut self) -> Result<Expr> {
        let start = self.bump().span;
        let inner = self.nested(Self::expr)?;
        let complex = match (self.eat("j"), &*inner.kind) {
            (false, _) => None,
            (true, ExprKind::Binary(BinaryOp::Add, re, im)) => Some(ExprKind::Complex(re.clone(), im.clone())),
            (true, ExprKind::Binary(BinaryOp::Sub, re, im)) => {
                Some(ExprKind::Complex(re.clone(), Expr::new(ExprKind::Neg(im.clone()), im.span)))
            }
            (true, _) => return Err(Diagnostic::error("a complex number is written `(a + b j)`").at(inner.span)),
        };
        self.expect(")")?;
        complex.map_or(Ok(inner), |kind| self.node(kind, start))
    }

    /// Operands in a list; the height becomes that of the tallest.
    fn operands(&mut self, open: &str, close: &str) -> Result<Vec<Expr>> {
        let mut tallest = 0;
        let operands = self.list(open, close, |parser| parser.expr().inspect(|_| tallest = tallest.max(parser.height)));
        self.height = tallest;
        operands
    }

    fn matrix(&mut self) -> Result<ExprKind> {
        let start = self.peek().span;
        let mut rows = if self.eat("[") {
            let rows = self.nested(|parser| parser.separated(&[";"], Self::spaced_row))?;
            self.expect("]")?;
            rows
        } else if self.ahead(1).text == "{" {
            self.list("{", "}", |parser| parser.operands("{", "}"))?
        } else {
            vec![self.operands("{", "}")?]
        };
        if rows.iter().any(|row| row.is_empty() || row.len() != rows[0].len()) {
            return Err(Diagnostic::error("the rows of a matrix need equal lengths above zero").at(self.since(start)));
        }
        if self.is("T") && !self.peek().starts_line {
            self.bump();
            rows = (0..rows[0].len()).map(|column| rows.iter().map(|row| row[column].clone()).collect()).collect();
        }
        self.shape_hints()?;
        Ok(ExprKind::Matrix(rows))
    }

    fn spaced_row(&mut self) -> Result<Vec<Expr>> {
        let mut row = Vec::new();
        while !self.is(";") && !self.is("]") {
            row.push(self.arithmetic()?);
            self.eat(",");
        }
        Ok(row)
    }

    /// `{shape=schur, block=2}` only chooses a method, so it is dropped.
    pub(super) fn shape_hints(&mut self) -> Result<()> {
        if self.is("{") && self.ahead(2).text == "=" && !self.before_block {
            self.list("{", "}", |parser| parser.name().and_then(|_| parser.expect("=")).map(|()| parser.bump()))?;
        }
        Ok(())
    }

    pub(super) fn access_or_call(&mut self) -> Result<ExprKind> {
        let mut access = self.access()?;
        if !self.is("(") || access.slot.is_some() || access.entry.is_some() || !access.subscripts.is_empty() {
            if let Some(axis) = self.index_axis(&access.name) {
                access.name.text = format!("i{axis}");
            }
            return Ok(ExprKind::Access(access));
        }
        let arguments = self.operands("(", ")")?;
        Ok(ExprKind::Call(Call { name: access.name, level: access.level, offset: access.offset, arguments }))
    }

    /// The axis, if the name is ExaStencils' old spelling of its index.
    fn index_axis(&self, name: &Name) -> Option<usize> {
        AXES[..3].iter().position(|axis| *axis == name.text).filter(|_| matches!(self.dialect, Dialect::Classic(2..)))
    }

    /// The name that a declaration gives to a value.
    pub(super) fn value_name(&mut self) -> Result<Name> {
        self.name().and_then(|name| self.refuse_index(&name).map(|()| name))
    }

    pub(super) fn refuse_index(&self, name: &Name) -> Result<()> {
        self.index_axis(name).map_or(Ok(()), |axis| {
            let error = Diagnostic::error(format!("`{name}` means the index `i{axis}` in this kind of file"));
            Err(error.at(name.span).help("choose another name"))
        })
    }

    pub(super) fn access(&mut self) -> Result<Access> {
        let mut access = Access::new(self.name()?);
        access.slot = self.slot()?;
        access.level = self.accessed_level()?;
        for (sign, offset) in [("@", &mut access.offset), (":", &mut access.entry)] {
            if self.is(sign) && self.offset_at(1) {
                self.bump();
                *offset = Some(self.offset()?);
            }
        }
        while self.is("[") && !self.entry_follows() {
            self.bump();
            access.subscripts.push(self.nested(Self::subscript)?);
            self.expect("]")?;
        }
        access.span = self.since(access.span);
        Ok(access)
    }

    fn slot(&mut self) -> Result<Option<Slot>> {
        if !self.is("<") || self.ahead(2).text != ">" {
            return Ok(None);
        }
        self.bump();
        let slot = match self.peek().text {
            "active" | "activeSlot" | "currentSlot" => Slot::Active,
            "next" | "nextSlot" => Slot::Next,
            "previous" | "previousSlot" => Slot::Previous,
            number => {
                Slot::Fixed(number.parse().map_err(|_| self.expected("`active`, `next`, `previous` or a number"))?)
            }
        };
        self.at += 2;
        Ok(Some(slot))
    }

    fn subscript(&mut self) -> Result<Subscript> {
        let bound = |parser: &mut Self| (!parser.is(":") && !parser.is("]")).then(|| parser.arithmetic()).transpose();
        match (bound(self)?, self.optional(":", bound)?) {
            (first, Some(end)) => Ok(Subscript::Slice(first, end)),
            (Some(index), None) => Ok(Subscript::At(index)),
            (None, None) => Err(self.expected("an index")),
        }
    }

    /// Whether the `[` here starts the next entry of a stencil.
    pub(super) fn entry_follows(&self) -> bool {
        let closes = self.tokens[self.at + 1..].iter().position(|token| matches!(token.text, "]" | "["));
        closes.is_some_and(|at| self.ahead(at + 1).text == "]" && matches!(self.ahead(at + 2).text, "=>" | "from"))
    }

    pub(super) fn offset_at(&self, distance: usize) -> bool {
        let text = self.ahead(distance).text;
        let starts_list =
            text == "[" && (self.ahead(distance + 1).kind == Kind::Int || self.ahead(distance + 1).text == "-");
        starts_list || text == "center" || side(text).is_some()
    }

    pub(super) fn offset(&mut self) -> Result<Offset> {
        let start = self.peek().span;
        if self.eat("center") {
            return Ok(vec![0]);
        }
        if let Some((axis, direction)) = side(self.peek().text) {
            self.bump();
            return Ok(along(axis, direction, axis + 1));
        }
        let offset = self.list("[", "]", Self::int)?;
        if offset.is_empty() {
            return Err(Diagnostic::error("this list needs a number for each axis").at(self.since(start)));
        }
        Ok(offset)
    }

    pub(super) fn index(&mut self) -> Result<Vec<Expr>> {
        self.list("[", "]", Self::arithmetic)
    }

    pub(super) fn localisation(&mut self) -> Result<Localisation> {
        let localisation = match self.peek().text.to_ascii_lowercase().as_str() {
            "node" => Localisation::Node,
            "cell" => Localisation::Cell,
            "face_x" => Localisation::Face(0),
            "face_y" => Localisation::Face(1),
            "face_z" => Localisation::Face(2),
            _ => return Err(self.expected("`Node`, `Cell`, `Face_x`, `Face_y` or `Face_z`")),
        };
        self.bump();
        Ok(localisation)
    }

    pub(super) fn ty(&mut self) -> Result<Type> {
        let name = self.name()?;
        let matrix = |element, rows, columns| Type::Matrix { element: Box::new(element), rows, columns };
        let scalar = match name.text.as_str() {
            "Real" | "real" => Type::Real,
            "Double" | "double" | "Dbl" => Type::Double,
            "Float" | "float" | "Flt" => Type::Float,
            "Int" | "int" | "Integer" | "integer" => Type::Int,
            "Bool" | "Boolean" => return Ok(Type::Bool),
            "String" => return Ok(Type::String),
            "Vec2" => return Ok(matrix(Type::Real, 2, 1)),
            "Vec3" => return Ok(matrix(Type::Real, 3, 1)),
            "Vec4" => return Ok(matrix(Type::Real, 4, 1)),
            "Tensor1" | "Tensor2" | "TensorN" => return Err(no_tensors(name.span)),
            generic @ ("Complex" | "Matrix" | "Vector" | "ColumnVector" | "CVector" | "RowVector" | "RVector") => {
                self.expect("<")?;
                let element = self.nested(Self::ty)?;
                let mut size = || self.expect(",").and_then(|()| self.int());
                let ty = match generic {
                    "Complex" => Type::Complex(Box::new(element)),
                    "Matrix" => matrix(element, size()?, size()?),
                    "RowVector" | "RVector" => matrix(element, 1, size()?),
                    _ => matrix(element, size()?, 1),
                };
                self.expect(">")?;
                return Ok(ty);
            }
            other => {
                let known = ["Real", "Double", "Float", "Int", "Bool", "String", "Complex", "Matrix", "Vector"];
                return Err(Diagnostic::error(format!("unknown type `{other}`")).at(name.span).suggest(other, known));
            }
        };
        if !self.eat("<") {
            return Ok(scalar);
        }
        let ty = matrix(scalar, self.int()?, self.optional(",", Self::int)?.unwrap_or(1));
        self.expect(">")?;
        Ok(ty)
    }
}

fn no_tensors(span: Span) -> Diagnostic {
    Diagnostic::error("exa has no tensor types").at(span).help("use a `Matrix` or a `Vector`")
}
