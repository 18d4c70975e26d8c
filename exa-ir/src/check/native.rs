//! `native("C++ text")`. The forms that ExaSlang programs use become built-ins with the solver's own state.

use super::names::{Local, Meaning};
use super::{Checker, Scope};
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::*;
use crate::syntax::ast::{self, Name};

const RAND_MAX: f64 = 2147483647.0;

fn between<'t>(text: &'t str, start: &str, end: &str) -> Option<&'t str> {
    text.trim_end_matches(';').strip_prefix(start)?.strip_suffix(end)
}

fn without_blanks(text: &str) -> String {
    text.split_whitespace().collect()
}

impl<'a> Checker<'a> {
    /// `std::streamsize old = std::cout.precision()` declares a variable; other text is an expression.
    pub(super) fn native_statement(&mut self, argument: &'a ast::Expr, span: Span) -> Result<Stmt> {
        let text = without_blanks(&self.constant_text(argument, self.here())?);
        let Some(name) = between(&text, "std::streamsize", "=std::cout.precision()") else {
            return Ok(Stmt::Evaluate(self.native(argument, Type::Unit, span, self.here())?));
        };
        let name = Name::new(name, span);
        let id = self.variable(&name, Type::Int, false);
        self.declare(Local { name, meaning: Meaning::Variable { id, is_constant: false } })?;
        Ok(Stmt::Declare(id, Expr::leaf(ExprKind::Builtin(Builtin::Precision), Type::Int, span)))
    }

    pub(super) fn native_expression(&mut self, argument: &'a ast::Expr, span: Span, scope: Scope) -> Result<Expr> {
        self.native(argument, self.real, span, scope)
    }

    fn native(&mut self, argument: &'a ast::Expr, ty: Type, span: Span, scope: Scope) -> Result<Expr> {
        let written = self.constant_text(argument, scope)?;
        let text = without_blanks(&written);
        let forms = [
            ("std::cout.precision(", Builtin::SetPrecision),
            ("std::cout<<std::setprecision(", Builtin::SetPrecision),
            ("std::srand(", Builtin::Seed),
        ];
        for (start, builtin) in forms {
            if let Some(operand) = between(&text, start, ")").and_then(|operand| self.native_int(operand, span, scope))
            {
                return Ok(Expr::new(ExprKind::Builtin(builtin), vec![operand], Type::Unit, span));
            }
        }
        let cast = between(&text, "((", ")std::rand()/RAND_MAX)").or(between(&text, "(", ")std::rand()/RAND_MAX"));
        if let Some(cast @ ("double" | "float")) = cast {
            let ty = if cast == "double" { Type::F64 } else { Type::F32 };
            let drawn = Expr::leaf(ExprKind::Builtin(Builtin::Rand), Type::Int, span).converted(ty);
            return Ok(Expr::op(Op::Div, [drawn, Expr::number(RAND_MAX, ty, span)]));
        }
        if !self.options.allow_native {
            return Err(Diagnostic::error("this C++ text cannot be checked, so it needs your consent")
                .at(span)
                .help("pass `--allow-native`, or set `Options::allow_native` in `build.rs`"));
        }
        Ok(Expr::leaf(ExprKind::Builtin(Builtin::Native(written)), ty, span))
    }

    fn native_int(&self, text: &str, span: Span, scope: Scope) -> Option<Expr> {
        let text = if text == "std::numeric_limits<longdouble>::digits10+1" { "19" } else { text };
        match self.frame.locals[..scope.visible].iter().rfind(|local| local.name.text == text) {
            Some(Local { meaning: Meaning::Variable { id, .. }, .. }) => {
                Some(self.read(*id, span)).filter(|v| v.ty() == Type::Int)
            }
            _ => text.parse::<i32>().ok().map(|value| Expr::int(value.into(), span)),
        }
    }
}
