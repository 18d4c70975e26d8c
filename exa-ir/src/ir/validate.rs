//! What holds after the checker and after every pass. A failure here is a fault of the compiler, never of the spec.

use super::*;

pub fn validate(program: &Program) -> Result<(), String> {
    for (_, routine) in program.routines.iter() {
        let mut covered = Positions::default();
        for function in &routine.variants {
            let mut validator =
                Validator { program, function, scope: function.parameters.clone(), sweep: None, loops: 0 };
            let result = require((covered & function.positions).is_empty(), "two variants cover one level");
            result
                .and_then(|()| validator.block(&function.body))
                .map_err(|fault| format!("in {}: {fault}", routine.name))?;
            covered = covered | function.positions;
        }
    }
    Ok(())
}

fn require(holds: bool, fault: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.into()) }
}

struct Validator<'a> {
    program: &'a Program,
    function: &'a Function,
    scope: Vec<VariableId>,
    sweep: Option<&'a Sweep>,
    loops: usize,
}

impl<'a> Validator<'a> {
    fn block(&mut self, block: &'a [Stmt]) -> Result<(), String> {
        let outer = self.scope.len();
        block.iter().try_for_each(|stmt| self.statement(stmt))?;
        self.scope.truncate(outer);
        Ok(())
    }

    fn statement(&mut self, stmt: &'a Stmt) -> Result<(), String> {
        stmt.expr().map_or(Ok(()), |expr| {
            self.expr(expr).map_err(|fault| format!("{fault} in `{}`", self.program.show(expr)))
        })?;
        let wanted = match stmt {
            Stmt::Declare(id, _) => {
                require(!self.scope.contains(id), "a variable is declared twice")?;
                self.scope.push(*id);
                Some(self.variable(*id)?)
            }
            Stmt::Assign(id, _) | Stmt::Reduce(id, ..) => Some(self.variable(*id)?),
            Stmt::Store(access, _) => Some(self.access(access)?),
            Stmt::If(..) | Stmt::While(..) => Some(Type::Bool),
            Stmt::Return(_) => Some(self.function.result),
            _ => None,
        };
        require(wanted.is_none_or(|ty| ty == stmt.expr().map_or(Type::Unit, Expr::ty)), "a value has the wrong type")?;
        let (sweep, loops) = (self.sweep, self.loops);
        let in_kernel = sweep.is_some_and(|sweep| sweep.plan.is_some());
        match stmt {
            Stmt::Break => require(loops > 0, "`break` outside a loop")?,
            Stmt::While(..) | Stmt::Repeat(..) => self.loops += 1,
            Stmt::Return(_) => require(!in_kernel, "`return` in a kernel")?,
            Stmt::Reduce(..) => require(sweep.is_some(), "a reduction outside a sweep")?,
            Stmt::Advance(..) | Stmt::Exchange(_) => require(sweep.is_none(), "a whole-field operation in a sweep")?,
            Stmt::Sweep(inner) => {
                require(sweep.is_none(), "a sweep in a sweep")?;
                require(inner.space.ranges.len() == self.program.grid.axes.len(), "a sweep with the wrong axes")?;
                (self.sweep, self.loops) = (Some(&**inner), 0);
            }
            _ => {}
        }
        stmt.blocks().into_iter().try_for_each(|block| self.block(block))?;
        (self.sweep, self.loops) = (sweep, loops);
        Ok(())
    }

    fn variable(&self, id: VariableId) -> Result<Type, String> {
        let variable = &self.program.variables[id];
        require(variable.is_global || self.scope.contains(&id), "a variable is out of scope").map(|()| variable.ty)
    }

    fn access(&self, access: &Access) -> Result<Type, String> {
        let level = self.sweep.ok_or("a field access outside a sweep")?.space.level;
        let steps = access.level.offset - level.offset;
        let scaled = match access.scale {
            Scale::Same => steps == 0,
            Scale::Double => steps > 0,
            Scale::Half => steps == -1,
        };
        require(access.level.base == level.base && scaled, "an access is not scaled to its level")?;
        Ok(self.program.fields[access.field].element)
    }

    fn expr(&self, expr: &Expr) -> Result<(), String> {
        expr.operands().iter().try_for_each(|operand| self.expr(operand))?;
        let types: Vec<Type> = expr.operands().iter().map(Expr::ty).collect();
        let all = |types: &[Type], ty| types.iter().all(|operand| *operand == ty);
        let in_kernel = self.sweep.is_some_and(|sweep| sweep.plan.is_some());
        require(!(in_kernel && expr.has_effect()), "a kernel has an effect")?;
        let typed = match expr.kind() {
            ExprKind::Variable(id) => self.variable(*id)? == expr.ty(),
            ExprKind::Index(axis) => self.sweep.is_some_and(|sweep| *axis < sweep.space.ranges.len()),
            ExprKind::Load(access) | ExprKind::Transfer(Transfer { source: access, .. }) => {
                self.access(access)? == expr.ty()
            }
            ExprKind::Op(Op::Convert) => true,
            ExprKind::Op(Op::Select) => types[0] == Type::Bool && all(&types[1..], expr.ty()),
            ExprKind::Op(Op::Less | Op::LessEqual | Op::Equal | Op::NotEqual) => types[0] == types[1],
            ExprKind::Op(Op::Div | Op::Rem) if expr.ty() == Type::Int => {
                expr.operands()[1].as_int().is_some_and(|n| n > 0)
            }
            ExprKind::Op(_) => all(&types, expr.ty()),
            ExprKind::Call(call) => {
                let mut missing = self.function.positions.image(call.level);
                for (_, callee) in self.program.callees(call, self.function.positions) {
                    let parameters = callee.parameters.iter().map(|id| self.program.variables[*id].ty);
                    require(
                        parameters.eq(types.iter().copied()) && callee.result == expr.ty(),
                        "a call has the wrong types",
                    )?;
                    missing = missing - callee.positions;
                }
                return require(missing.is_empty(), "a call has no callee on some level");
            }
            _ => true,
        };
        require(typed, "an expression has the wrong type")
    }
}
