//! The value of an operation on constants, as the generated code would compute it.

use super::{Expr, Math, Op, Span, Type};

/// The name in C, the number of operands and the value.
type MathEntry = (&'static str, usize, fn(f64, f64) -> f64);

const MATH: [MathEntry; 30] = [
    ("pow", 2, f64::powf),
    ("sqrt", 1, |x, _| x.sqrt()),
    ("fabs", 1, |x, _| x.abs()),
    ("fmod", 2, |x, y| x % y),
    ("trunc", 1, |x, _| x.trunc()),
    ("floor", 1, |x, _| x.floor()),
    ("ceil", 1, |x, _| x.ceil()),
    ("round", 1, |x, _| x.round()),
    ("cbrt", 1, |x, _| x.cbrt()),
    ("hypot", 2, f64::hypot),
    ("copysign", 2, f64::copysign),
    ("exp", 1, |x, _| x.exp()),
    ("exp2", 1, |x, _| x.exp2()),
    ("expm1", 1, |x, _| x.exp_m1()),
    ("log", 1, |x, _| x.ln()),
    ("log2", 1, |x, _| x.log2()),
    ("log10", 1, |x, _| x.log10()),
    ("log1p", 1, |x, _| x.ln_1p()),
    ("sin", 1, |x, _| x.sin()),
    ("cos", 1, |x, _| x.cos()),
    ("tan", 1, |x, _| x.tan()),
    ("asin", 1, |x, _| x.asin()),
    ("acos", 1, |x, _| x.acos()),
    ("atan", 1, |x, _| x.atan()),
    ("atan2", 2, f64::atan2),
    ("sinh", 1, |x, _| x.sinh()),
    ("cosh", 1, |x, _| x.cosh()),
    ("tanh", 1, |x, _| x.tanh()),
    ("asinh", 1, |x, _| x.asinh()),
    ("acosh", 1, |x, _| x.acosh()),
];

impl Math {
    pub const POW: Math = Math(0);
    pub const SQRT: Math = Math(1);
    pub const FABS: Math = Math(2);
    pub const FMOD: Math = Math(3);
    pub const TRUNC: Math = Math(4);

    pub fn all() -> impl Iterator<Item = Math> {
        (0..MATH.len()).map(Math)
    }

    pub fn name(self) -> &'static str {
        MATH[self.0].0
    }

    pub fn operand_count(self) -> usize {
        MATH[self.0].1
    }
}

pub(super) fn fold(op: Op, operands: &[Expr], ty: Type, span: Span) -> Option<Expr> {
    let decided = match (op, operands[0].as_number()) {
        (Op::Select, Some(condition)) => Some(if condition != 0.0 { 1 } else { 2 }),
        (Op::And, Some(first)) => Some(usize::from(first != 0.0)),
        (Op::Or, Some(first)) => Some(usize::from(first == 0.0)),
        _ => None,
    };
    if let Some(chosen) = decided {
        return Some(operands[chosen].clone());
    }
    let mut values = [0.0; 3];
    for (value, operand) in values.iter_mut().zip(operands) {
        // A literal keeps all its digits until an operation needs them rounded.
        *value = if op == Op::Convert { operand.as_number()? } else { rounded(operand.as_number()?, operand.ty()) };
    }
    let [a, b, c] = values;
    let value = match op {
        Op::Mul if ty == Type::Int => (a as i64 * b as i64) as i32 as f64,
        Op::Div if ty == Type::Int => (a / b).trunc(),
        Op::Convert if ty == Type::Int => (a as i32).into(),
        Op::Convert if ty == Type::Bool => (a != 0.0).into(),
        Op::Convert | Op::Tabulated(_) | Op::Carried => a,
        Op::Neg => return Some(Expr::number(if ty.is_real() { -a } else { rounded(-a, ty) }, ty, span)),
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Div => a / b,
        Op::Rem => a % b,
        Op::Fma => a.mul_add(b, c),
        Op::Min => {
            if b < a {
                b
            } else {
                a
            }
        }
        Op::Max => {
            if a < b {
                b
            } else {
                a
            }
        }
        Op::Less => (a < b).into(),
        Op::LessEqual => (a <= b).into(),
        Op::Equal => (a == b).into(),
        Op::NotEqual => (a != b).into(),
        Op::Not => (a == 0.0).into(),
        Op::Math(math) => MATH[math.0].2(a, b),
        Op::And | Op::Or | Op::Select => unreachable!("the first operand has decided"),
    };
    Some(Expr::number(rounded(value, ty), ty, span))
}

fn rounded(value: f64, ty: Type) -> f64 {
    match ty {
        Type::F32 => (value as f32).into(),
        Type::Int => (value as i64 as i32).into(),
        _ => value,
    }
}
