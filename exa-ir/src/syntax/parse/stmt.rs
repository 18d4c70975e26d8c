//! Statements of layers 3 and 4.

use super::{Kind, Parser};
use crate::diagnostic::{Diagnostic, Result};
use crate::syntax::ast::*;

const ASSIGNMENTS: [&str; 5] = ["=", "+=", "-=", "*=", "/="];

const KEYWORDS: [&str; 14] = [
    "Var",
    "Val",
    "Expr",
    "return",
    "break",
    "if",
    "repeat",
    "loop",
    "color",
    "apply",
    "advance",
    "communicate",
    "begin",
    "finish",
];

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Result<Vec<Stmt>> {
        self.braced(Self::statement)
    }

    fn statement(&mut self) -> Result<Stmt> {
        let start = self.peek().span;
        Ok(Stmt { kind: self.statement_kind()?, span: self.since(start) })
    }

    fn statement_kind(&mut self) -> Result<StmtKind> {
        // No word is reserved, so `begin = 1` and `advance()` are not the statements that those words start.
        let word = self.peek().text;
        let next = self.ahead(1);
        let names_something = next.kind == Kind::Word;
        if let Some(levels) = self.declared_levels()? {
            return Ok(StmtKind::OnLevels(levels, self.block()?));
        }
        if names_something && let Some((name, levels, binding)) = self.binding_declaration()? {
            return Ok(StmtKind::Bind(name, levels, binding));
        }
        Ok(match word {
            _ if ASSIGNMENTS.contains(&next.text) => self.assignment_or_call()?,
            "return" if self.eat(word) => {
                let has_value =
                    !(matches!(next.text, "}" | "@") || (next.starts_line && KEYWORDS.contains(&next.text)));
                StmtKind::Return(has_value.then(|| self.expr()).transpose()?)
            }
            "break" if self.eat(word) => StmtKind::Break,
            "if" => self.conditional()?,
            "repeat" if self.eat_all(&[word, "with"]) => self.coloured(false)?,
            "color" if self.eat_all(&[word, "with"]) => self.coloured(true)?,
            "repeat" if self.eat(word) => self.repeat()?,
            "loop" if self.eat_all(&[word, "over", "fragments"]) => {
                StmtKind::OverFragments(Vec::from_iter(self.optional("with", Self::reduction)?), self.block()?)
            }
            "loop" if self.eat_all(&[word, "over"]) => {
                let mut field_loop = self.head(Self::loop_head)?;
                field_loop.body = self.block()?;
                StmtKind::Loop(Box::new(field_loop))
            }
            "apply" if self.eat_all(&[word, "bc", "to"]) => StmtKind::ApplyCondition(self.access()?),
            "advance" if names_something && self.eat(word) => StmtKind::Advance(self.access()?),
            "begin" | "finish" | "communicate" | "communicating" if names_something => {
                let phase = self.phase();
                if !self.eat("communicating") {
                    self.expect("communicate")?;
                }
                StmtKind::Communicate(self.communicate(phase)?)
            }
            "solve" if self.eat_all(&[word, "locally"]) => self.solve_locally()?,
            "solveMatSys" if self.eat(word) => {
                let start = self.peek().span;
                let operands = self.head(|parser| parser.separated(&[","], Self::arithmetic))?.try_into();
                let wrong =
                    |_| Diagnostic::error("expected a matrix, an unknown and a right-hand side").at(self.since(start));
                let system = StmtKind::SolveMatrixSystem(operands.map_err(wrong)?);
                self.shape_hints()?;
                system
            }
            _ => self.assignment_or_call()?,
        })
    }

    /// `Var`, `Val` or `Expr`, if one starts here.
    pub(super) fn binding_declaration(&mut self) -> Result<Option<(Name, Option<Levels>, Binding)>> {
        let kind = match self.peek().text {
            "Var" | "Variable" => BindingKind::Var,
            "Val" | "Value" if self.dialect.is_classic() => BindingKind::ClassicVal,
            "Val" | "Value" => BindingKind::Val,
            "Expr" | "Expression" => BindingKind::Expr,
            _ => return Ok(None),
        };
        self.bump();
        let (name, levels) = (self.value_name()?, self.declared_levels()?);
        let ty = (kind != BindingKind::Expr).then(|| self.expect(":").and_then(|()| self.ty())).transpose()?;
        let value = self.optional("=", Self::expr)?;
        if value.is_none() && kind != BindingKind::Var {
            return Err(self.expected("`=`"));
        }
        Ok(Some((name, levels, Binding { kind, ty, value })))
    }

    fn assignment_or_call(&mut self) -> Result<StmtKind> {
        let first = self.peek();
        if first.kind != Kind::Word {
            return Err(self.expected("a statement"));
        }
        let target = match self.access_or_call()? {
            ExprKind::Access(access) => access,
            ExprKind::Call(call) => return Ok(StmtKind::Call(call)),
            _ => unreachable!("only these two are parsed there"),
        };
        let op = match self.peek().text {
            "=" => None,
            text if ASSIGNMENTS.contains(&text) => BinaryOp::from_text(&text[..1]),
            _ => return Err(self.expected("an assignment or a call").suggest(first.text, KEYWORDS)),
        };
        self.bump();
        Ok(StmtKind::Assign { target, op, value: self.expr()?, condition: self.optional("where", Self::expr)? })
    }

    fn conditional(&mut self) -> Result<StmtKind> {
        self.bump();
        let (condition, then) = (self.head(Self::expr)?, self.block()?);
        let otherwise = match self.eat("else") {
            true if self.is("if") => vec![self.nested(Self::statement)?],
            true => self.block()?,
            false => Vec::new(),
        };
        Ok(StmtKind::If(condition, then, otherwise))
    }

    fn repeat(&mut self) -> Result<StmtKind> {
        let until = self.is("until");
        if self.eat_any(&["until", "while"]) {
            return Ok(StmtKind::While { until, condition: self.head(Self::expr)?, body: self.block()? });
        }
        let times = self.int().map_err(|error| error.help("for a count that is not a literal, use `repeat while`"))?;
        self.expect("times")?;
        let counter = self.head(|parser| parser.optional("count", Self::access))?;
        counter.iter().try_for_each(|counter| self.refuse_index(&counter.name))?;
        let contracts = self.eat_all(&["with", "contraction"]);
        let contraction = if contracts { self.separated(&[","], Self::offset)? } else { Vec::new() };
        Ok(StmtKind::Repeat { times, counter, contraction, body: self.block()? })
    }

    fn coloured(&mut self, modular: bool) -> Result<StmtKind> {
        let open = self.peek().span;
        self.expect("{")?;
        let mut colours = Vec::new();
        while let Some(colour) =
            self.attempt(|parser| parser.expr().and_then(|colour| parser.expect(",").map(|()| colour)))
        {
            colours.push(colour);
        }
        if colours.is_empty() {
            self.expr()?;
            return Err(self.expected("`,` after the colour"));
        }
        Ok(StmtKind::Coloured { modular, colours, body: self.until_brace(open, Self::statement)? })
    }

    fn loop_head(&mut self) -> Result<Loop> {
        let mut head = Loop::over(self.access()?, Vec::new());
        let mut seen = Vec::new();
        while !self.is("{") {
            let modifier = self.peek();
            if seen.contains(&modifier.text) && !matches!(modifier.text, "with" | "precomm" | "postcomm") {
                return Err(Diagnostic::error(format!("this loop has `{}` twice", modifier.text)).at(modifier.span));
            }
            seen.push(modifier.text);
            match modifier.text {
                "only" if self.eat("only") => {
                    let layer = Layer::from_text(self.peek().text).filter(|layer| *layer != Layer::All);
                    let layer = layer.ok_or_else(|| self.expected("`ghost`, `dup`, `inner` or `wall`"))?;
                    self.bump();
                    let direction = self.offset()?;
                    head.only = Some(Region { layer, direction, on_boundary: self.eat_all(&["on", "boundary"]) });
                }
                "where" => head.condition = self.optional("where", Self::expr)?,
                "with" => head.reductions.extend(self.optional("with", Self::reduction)?),
                "starting" if self.eat("starting") => head.starting = self.index()?,
                "ending" if self.eat("ending") => head.ending = self.index()?,
                "stepping" if self.eat("stepping") => head.stepping = self.index()?,
                "sequentially" => head.sequentially = self.eat("sequentially"),
                "novect" => head.novect = self.eat("novect"),
                "precomm" | "postcomm" => {
                    let list = if self.bump().text == "precomm" { &mut head.before } else { &mut head.after };
                    let phase = self.phase();
                    list.push(self.communicate(phase)?);
                }
                typed => {
                    let modifiers =
                        ["only", "where", "with", "starting", "ending", "stepping", "sequentially", "novect"];
                    return Err(self.expected("`{`").suggest(typed, modifiers));
                }
            }
        }
        Ok(head)
    }

    fn reduction(&mut self) -> Result<Reduction> {
        self.expect("reduction")?;
        self.expect("(")?;
        let op = ["+", "*", "min", "max"].into_iter().find(|op| self.eat(op));
        let op = op.ok_or_else(|| self.expected("`+`, `*`, `min` or `max`"))?;
        self.expect(":")?;
        let target = self.access()?;
        self.expect(")")?;
        Ok(Reduction { op, target })
    }

    fn phase(&mut self) -> Option<Phase> {
        Phase::from_text(self.peek().text).inspect(|_| self.at += 1)
    }

    fn communicate(&mut self, phase: Option<Phase>) -> Result<Communicate> {
        let mut layers = Vec::new();
        while let Some(layer) =
            Layer::from_text(self.peek().text).filter(|layer| !matches!(layer, Layer::Inner | Layer::Wall))
        {
            self.bump();
            layers.push((layer, if self.offset_at(0) { self.separated(&["to"], Self::offset)? } else { Vec::new() }));
        }
        self.eat("of");
        let (field, condition) = (self.access()?, self.optional("where", Self::expr)?);
        let downstream = !self.eat("upstream") && self.eat("downstream");
        Ok(Communicate { phase, layers, field, condition, downstream })
    }

    fn solve_locally(&mut self) -> Result<StmtKind> {
        let at = self.head(|parser| parser.optional("at", Self::access))?;
        let jacobi = self.eat_all(&["with", "jacobi"]);
        let relax = self.head(|parser| parser.optional("relax", Self::arithmetic))?;
        let equations = self.braced(|parser| {
            let unknown = parser.access()?;
            parser.expect("=>")?;
            Ok((unknown, parser.equation()?))
        })?;
        Ok(StmtKind::SolveLocally { at, jacobi, relax, equations })
    }
}
