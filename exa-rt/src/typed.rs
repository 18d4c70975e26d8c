//! What generated modules call. They know their spec's indices and types, so a mismatch here is a bug and panics.

use crate::{AnyField, Builder, Element, Field, Instance, Points, Result, Spec, Value};
use ndarray::{ArrayView, ArrayViewMut, Dimension};

const MATCHES: &str = "the generated module matches its solver";

pub fn builder(spec: Result<Spec>, cells: &[usize]) -> Builder {
    Builder::new(spec, cells)
}

pub fn cells<const N: usize>(instance: &Instance) -> [usize; N] {
    let cells = instance.describe().cells;
    std::array::from_fn(|axis| cells[axis] as usize)
}

pub fn view<T: Element, D: Dimension>(instance: &Instance, field: usize) -> ArrayView<'_, T, D> {
    instance.view(field).expect(MATCHES)
}

pub fn view_mut<T: Element, D: Dimension>(instance: &mut Instance, field: usize) -> ArrayViewMut<'_, T, D> {
    instance.view_mut(field).expect(MATCHES)
}

pub fn next_field<'a, T: Element, D: Dimension>(fields: &mut impl Iterator<Item = AnyField<'a>>) -> Field<'a, T, D> {
    fields.next().expect(MATCHES).typed().expect(MATCHES)
}

pub fn points<const N: usize>(instance: &Instance, field: usize) -> Points<N> {
    instance.points(field).expect(MATCHES)
}

pub fn param<T: FromValue>(instance: &Instance, param: usize) -> T {
    T::from_value(instance.param(param).expect(MATCHES))
}

pub fn set_param(instance: &mut Instance, param: usize, value: impl Into<f64>) {
    instance.set_param_or_fail_later(param, value.into());
}

pub fn call<T: FromValue>(instance: &mut Instance, entry: usize, arguments: &[Value<'_>]) -> Result<T> {
    instance.call(entry, arguments).map(T::from_value)
}

pub fn solve(instance: &mut Instance, entry: usize) -> Result<crate::Report> {
    instance.call(entry, &[]).map(|_| instance.last_report())
}

pub trait FromValue {
    fn from_value(value: Value<'static>) -> Self;
}

macro_rules! from_value {
    ($($rust:ty: $pattern:pat => $result:expr,)*) => {$(
        impl FromValue for $rust {
            fn from_value(value: Value<'static>) -> Self {
                let $pattern = value else { unreachable!("{MATCHES}") };
                $result
            }
        }
    )*};
}

from_value! {
    (): Value::Unit => {},
    bool: Value::Bool(value) => value,
    i32: Value::I32(value) => value,
    f32: Value::F32(value) => value,
    f64: Value::F64(value) => value,
    String: Value::Text(text) => text.into_owned(),
}
