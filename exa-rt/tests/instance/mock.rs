//! A solver written against `exa.h` in Rust: `u` on nodes and `k` on cells of [1, 3] x [0, 1], in padded rows.

#![allow(clippy::undocumented_unsafe_blocks, unsafe_op_in_unsafe_fn)]

use exa_rt::Spec;
use exa_rt::sys::*;
use std::cell::Cell;
use std::ffi::{CStr, CString};
use std::ptr::null;

pub const U: usize = 0;
pub const K: usize = 1;
pub const POWER: usize = 0;
pub const WIDTH: usize = 1;
pub const SOLVE_A: usize = 0;
/// Takes a status and fails with it.
pub const FAIL: usize = 2;
/// Prints its text if its flag is set, and returns the text twice.
pub const ECHO: usize = 3;
/// Returns how often `k` was acquired for writing.
pub const K_WRITES: usize = 4;

thread_local! {
    pub static LIVE: Cell<i32> = const { Cell::new(0) };
}

pub fn spec() -> Spec {
    with_version(EXA_ABI_VERSION).unwrap()
}

pub fn with_version(abi_version: u32) -> exa_rt::Result<Spec> {
    unsafe { Spec::from_raw(Box::leak(Box::new(ExaSpec { abi_version, ..TABLE }))) }
}

const fn param(name: &'static CStr, element: ExaType, fixed: u32, initial: f64) -> ExaParamInfo {
    ExaParamInfo { name: name.as_ptr(), element, fixed, initial }
}

const fn entry(
    name: &'static CStr,
    kind: ExaEntryKind,
    arguments: &'static [ExaType],
    result: ExaType,
) -> ExaEntryInfo {
    let first = if arguments.is_empty() { null() } else { arguments.as_ptr() };
    ExaEntryInfo { name: name.as_ptr(), kind, result, argument_count: arguments.len() as u32, arguments: first }
}

const FIELDS: &[ExaFieldInfo] = &[
    ExaFieldInfo { name: c"u".as_ptr(), element: EXA_F64, components: 1, on_nodes: [1; 4] },
    ExaFieldInfo { name: c"k".as_ptr(), element: EXA_F32, components: 1, on_nodes: [0; 4] },
];

const PARAMS: &[ExaParamInfo] = &[
    param(c"power", EXA_F64, 0, 5.0),
    param(c"width", EXA_F64, 1, 2.0),
    param(c"a_max_iterations", EXA_I32, 0, 3.0),
    param(c"b_max_iterations", EXA_I32, 0, 2.0),
];

const ENTRIES: &[ExaEntryInfo] = &[
    entry(c"solve_a", EXA_SOLVE, &[], EXA_UNIT),
    entry(c"solve_b", EXA_SOLVE, &[], EXA_UNIT),
    entry(c"Fail", EXA_FUNCTION, &[EXA_I32], EXA_UNIT),
    entry(c"Echo", EXA_FUNCTION, &[EXA_TEXT, EXA_BOOL], EXA_TEXT),
    entry(c"KWrites", EXA_FUNCTION, &[], EXA_I32),
];

const TABLE: ExaSpec = ExaSpec {
    abi_version: 0,
    axes: 2,
    name: c"mock".as_ptr(),
    default_cells: [4, 2, 0, 0],
    field_count: FIELDS.len() as u32,
    param_count: PARAMS.len() as u32,
    entry_count: ENTRIES.len() as u32,
    fields: FIELDS.as_ptr(),
    params: PARAMS.as_ptr(),
    entries: ENTRIES.as_ptr(),
    create: Some(create),
    destroy: Some(destroy),
    describe: Some(describe),
    acquire: Some(acquire),
    get_param: Some(get_param),
    set_param: Some(set_param),
    call: Some(call),
};

const ROW: usize = 16;

struct State {
    cells: [i64; 4],
    threads: u32,
    params: [f64; 4],
    u: [f64; ROW * ROW],
    k: [f32; ROW * ROW],
    k_writes: u32,
    text: CString,
}

unsafe fn fail(error: *mut ExaError, status: ExaStatus, message: &CStr) -> ExaStatus {
    message.as_ptr().copy_to((*error).message.as_mut_ptr(), message.count_bytes() + 1);
    status
}

unsafe fn print(host: *const ExaHost, text: &CStr) -> bool {
    (*host).print.unwrap()((*host).context, text.as_ptr(), text.count_bytes()) == 0
}

unsafe extern "C" fn create(
    descriptor: *const ExaDescriptor,
    host: *const ExaHost,
    instance: *mut *mut ExaInstance,
    error: *mut ExaError,
) -> ExaStatus {
    let ExaDescriptor { cells, threads, params, simd, .. } = *descriptor;
    if cells.iter().any(|&cells| cells >= ROW as i64) {
        return fail(error, EXA_OUT_OF_MEMORY, c"out of memory");
    }
    if !simd.is_null() {
        print(host, CStr::from_ptr(simd));
    }
    let (params, text) = (params.cast::<[f64; 4]>().read(), CString::default());
    let state = State { cells, threads, params, u: [0.0; ROW * ROW], k: [0.0; ROW * ROW], k_writes: 0, text };
    *instance = Box::into_raw(Box::new(state)).cast();
    LIVE.set(LIVE.get() + 1);
    EXA_OK
}

unsafe extern "C" fn destroy(instance: *mut ExaInstance) {
    drop(Box::from_raw(instance.cast::<State>()));
    LIVE.set(LIVE.get() - 1);
}

unsafe extern "C" fn describe(instance: *const ExaInstance, info: *mut ExaInstanceInfo) {
    let State { cells, threads, params, .. } = *instance.cast::<State>();
    let (lower, upper) = ([1.0, 0.0, 0.0, 0.0], [1.0 + params[WIDTH], 1.0, 0.0, 0.0]);
    *info = ExaInstanceInfo { cells, lower, upper, memory_bytes: 3072, threads, levels: 1, simd: c"scalar".as_ptr() };
}

unsafe extern "C" fn acquire(
    instance: *mut ExaInstance,
    field: u32,
    access: ExaAccess,
    view: *mut ExaView,
    _: *mut ExaError,
) -> ExaStatus {
    let state = instance.cast::<State>();
    let is_u = field as usize == U;
    if !is_u && access == EXA_WRITE {
        (*state).k_writes += 1;
    }
    let data = if is_u { (&raw mut (*state).u).cast() } else { (&raw mut (*state).k).cast() };
    let shape = (*state).cells.map(|cells| cells + i64::from(is_u));
    *view = ExaView { data, shape, strides: [1, ROW as i64, 0, 0] };
    EXA_OK
}

unsafe extern "C" fn get_param(instance: *const ExaInstance, param: u32) -> f64 {
    (*instance.cast::<State>()).params[param as usize]
}

unsafe extern "C" fn set_param(instance: *mut ExaInstance, param: u32, value: f64, error: *mut ExaError) -> ExaStatus {
    if param as usize == WIDTH {
        return fail(error, EXA_INVALID_ARGUMENT, c"`width` is fixed");
    }
    if !value.is_finite() {
        return fail(error, EXA_INVALID_ARGUMENT, c"not finite");
    }
    (*instance.cast::<State>()).params[param as usize] = value;
    EXA_OK
}

unsafe extern "C" fn call(
    instance: *mut ExaInstance,
    entry: u32,
    arguments: *const ExaValue,
    host: *const ExaHost,
    result: *mut ExaValue,
    report: *mut ExaReport,
    error: *mut ExaError,
) -> ExaStatus {
    let state = &mut *instance.cast::<State>();
    match entry as usize {
        FAIL => return fail(error, (*arguments).number as ExaStatus, c"as asked"),
        K_WRITES => (*result).number = state.k_writes.into(),
        ECHO => {
            let text = CStr::from_ptr((*arguments).text);
            if (*arguments.add(1)).number == 1.0 && !print(host, text) {
                return fail(error, EXA_CANCELLED, c"cancelled");
            }
            state.text = CString::new(text.to_bytes().repeat(2)).unwrap();
            (*result).text = state.text.as_ptr();
        }
        // Each iteration adds `power` to u[1, 2] and gains a digit.
        solve => {
            for iteration in 1..=state.params[2 + solve] as i64 {
                state.u[1 + 2 * ROW] += state.params[POWER];
                let residual = 10f64.powi(-iteration as i32);
                *report =
                    ExaReport { stop: EXA_NO_SOLVE, iterations: iteration, residual, seconds: 0.25, removed: 0.0 };
                let progress = ExaProgress { entry: ENTRIES[solve].name, iteration, residual, target: 1e-8 };
                if (*host).progress.unwrap()((*host).context, &progress) != 0 {
                    return fail(error, EXA_CANCELLED, c"cancelled");
                }
            }
            (*report).stop = if solve == SOLVE_A { EXA_ROUNDING } else { EXA_TOLERANCE };
        }
    }
    EXA_OK
}
