//! Views of a solver's fields, indexed `[x, y, z]`, with no copy.

use crate::error::checked;
use crate::spec::required;
use crate::{Element, Error, Instance, Result, Spec, sys};
use ndarray::{ArrayView, ArrayViewMut, Dimension, RawArrayViewMut, ShapeBuilder};
use std::marker::PhantomData;

impl Instance {
    /// The values of a field. `T` and `D` must fit it; `IxDyn` fits any number of axes.
    ///
    /// ```
    /// # use exa_rt::{Instance, ndarray::Ix2};
    /// fn centre(mut solver: Instance) -> exa_rt::Result<f64> {
    ///     solver.solve()?;
    ///     let u = solver.view::<f64, Ix2>(0)?;
    ///     Ok(u[[8, 8]])
    /// }
    /// ```
    ///
    /// A view cannot outlive its solver:
    ///
    /// ```compile_fail,E0505
    /// # use exa_rt::{Instance, ndarray::Ix2};
    /// fn centre(solver: Instance) -> exa_rt::Result<f64> {
    ///     let u = solver.view::<f64, Ix2>(0)?;
    ///     drop(solver);
    ///     Ok(u[[8, 8]])
    /// }
    /// ```
    ///
    /// Nor can it be kept while the solver runs:
    ///
    /// ```compile_fail,E0502
    /// # use exa_rt::{Instance, ndarray::Ix2};
    /// fn centre(mut solver: Instance) -> exa_rt::Result<f64> {
    ///     let u = solver.view::<f64, Ix2>(0)?;
    ///     solver.solve()?;
    ///     Ok(u[[8, 8]])
    /// }
    /// ```
    pub fn view<T: Element, D: Dimension>(&self, field: usize) -> Result<ArrayView<'_, T, D>> {
        self.any_field(field).typed()?.try_read()
    }

    /// The values of a field, to change. The next call notices the change.
    ///
    /// No other view can exist beside it; [`fields`](Self::fields) lends several fields at once.
    ///
    /// ```compile_fail,E0502
    /// # use exa_rt::{Instance, ndarray::Ix2};
    /// fn alias(mut solver: Instance) -> exa_rt::Result<()> {
    ///     let mut u = solver.view_mut::<f64, Ix2>(0)?;
    ///     u.assign(&solver.view::<f64, Ix2>(0)?);
    ///     Ok(())
    /// }
    /// ```
    pub fn view_mut<T: Element, D: Dimension>(&mut self, field: usize) -> Result<ArrayViewMut<'_, T, D>> {
        self.any_field(field).typed()?.try_write()
    }

    /// Lends every field at once, in the spec's order, each to be read or written.
    pub fn fields(&mut self) -> impl Iterator<Item = AnyField<'_>> {
        let instance = &*self;
        instance.spec().fields().enumerate().map(|(index, _)| instance.any_field(index))
    }

    /// A caller that holds only `&self` may neither write through the result nor hand it out.
    fn any_field(&self, index: usize) -> AnyField<'_> {
        AnyField { spec: self.spec(), instance: self.raw(), index, borrow: PhantomData }
    }
}

/// The sole access to one field of an instance, before its type is known.
#[derive(Debug)]
pub struct AnyField<'a> {
    spec: Spec,
    /// Also keeps this on its thread: acquiring for writing must not run beside another `acquire`.
    instance: *mut sys::ExaInstance,
    index: usize,
    borrow: PhantomData<&'a Instance>,
}

impl<'a> AnyField<'a> {
    /// Checks that the field has values of type `T` and the axes of `D`.
    pub fn typed<T: Element, D: Dimension>(self) -> Result<Field<'a, T, D>> {
        let info = self.spec.field(self.index).ok_or_else(|| self.spec.lacks("exported field", self.index))?;
        let (name, axes) = (info.name, self.spec.axes());
        if info.element != T::TYPE {
            return Err(Error::invalid(format!("the field `{name}` holds {}, not {}", info.element, T::TYPE)));
        }
        if info.components != 1 {
            return Err(Error::invalid(format!("the field `{name}` has {} values at each point", info.components)));
        }
        if let Some(wanted) = D::NDIM.filter(|&wanted| wanted != axes) {
            return Err(Error::invalid(format!("the field `{name}` is {axes}D, not {wanted}D")));
        }
        Ok(Field { any: self, view: PhantomData })
    }
}

/// The sole access to one field of a solver, while its other fields are lent too. Only a field that is
/// [written](Self::write) counts as changed.
///
/// ```
/// # use exa_rt::{Field, ndarray::Ix2};
/// fn copy(from: Field<'_, f64, Ix2>, to: Field<'_, f64, Ix2>) {
///     to.write().assign(&from.read());
/// }
/// ```
///
/// It gives one view only:
///
/// ```compile_fail,E0382
/// # use exa_rt::{Field, ndarray::Ix2};
/// fn alias(u: Field<'_, f64, Ix2>) {
///     u.write().assign(&u.read());
/// }
/// ```
///
/// That view can go to another thread, but the field cannot:
///
/// ```compile_fail,E0277
/// # use exa_rt::{Field, ndarray::Ix2};
/// fn clear(u: Field<'_, f64, Ix2>) {
///     std::thread::scope(|scope| drop(scope.spawn(move || u.write().fill(0.0))));
/// }
/// ```
#[derive(Debug)]
pub struct Field<'a, T, D> {
    any: AnyField<'a>,
    view: PhantomData<(T, D)>,
}

impl<'a, T: Element, D: Dimension> Field<'a, T, D> {
    /// The field's values.
    pub fn read(self) -> ArrayView<'a, T, D> {
        self.try_read().expect(HOST_STORAGE)
    }

    /// The field's values, to change.
    pub fn write(self) -> ArrayViewMut<'a, T, D> {
        self.try_write().expect(HOST_STORAGE)
    }

    fn try_read(self) -> Result<ArrayView<'a, T, D>> {
        // SAFETY: the instance is borrowed for `'a`, so no call moves the values and nothing else writes this field.
        Ok(unsafe { self.acquire(sys::EXA_READ)?.deref_into_view() })
    }

    fn try_write(self) -> Result<ArrayViewMut<'a, T, D>> {
        // SAFETY: the instance is borrowed exclusively for `'a`, `self` was the only access to this field, and fields
        // never overlap.
        Ok(unsafe { self.acquire(sys::EXA_WRITE)?.deref_into_view_mut() })
    }

    fn acquire(&self, access: sys::ExaAccess) -> Result<RawArrayViewMut<T, D>> {
        let AnyField { spec, instance, index, .. } = self.any;
        let mut view = sys::ExaView::default();
        // SAFETY: the instance is live and `typed` checked the index. A write comes from an exclusive borrow.
        checked(|error| unsafe { required(spec.table().acquire)(instance, index as u32, access, &mut view, error) })?;
        let per_axis = |values: &[i64]| {
            let mut dimension = D::zeros(spec.axes());
            (0..spec.axes()).for_each(|axis| dimension[axis] = values[axis] as usize);
            dimension
        };
        let layout = per_axis(&view.shape).strides(per_axis(&view.strides));
        // SAFETY: `exa.h` promises positive strides within one allocation, and `typed` checked that it holds `T`.
        Ok(unsafe { RawArrayViewMut::from_shape_ptr(layout, view.data.cast()) })
    }
}

const HOST_STORAGE: &str = "a field's storage exists from construction on";
