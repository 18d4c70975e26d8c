// Made from exa.h by `cargo xtask bindings`. Do not edit.

pub const EXA_ABI_VERSION: u32 = 1;
pub const EXA_MAX_AXES: u32 = 4;
pub const EXA_MAX_THREADS: u32 = 1024;
pub type ExaStatus = u32;
pub const EXA_OK: _bindgen_ty_1 = 0;
pub const EXA_INVALID_ARGUMENT: _bindgen_ty_1 = 1;
pub const EXA_OUT_OF_MEMORY: _bindgen_ty_1 = 2;
pub const EXA_NOT_CONVERGED: _bindgen_ty_1 = 3;
pub const EXA_DIVERGED: _bindgen_ty_1 = 4;
pub const EXA_NOT_FINITE: _bindgen_ty_1 = 5;
pub const EXA_INCOMPATIBLE: _bindgen_ty_1 = 6;
pub const EXA_CANCELLED: _bindgen_ty_1 = 7;
pub const EXA_FAILED: _bindgen_ty_1 = 8;
pub type _bindgen_ty_1 = ::core::ffi::c_uint;
pub type ExaType = u32;
pub const EXA_UNIT: _bindgen_ty_2 = 0;
pub const EXA_BOOL: _bindgen_ty_2 = 1;
pub const EXA_I32: _bindgen_ty_2 = 2;
pub const EXA_F32: _bindgen_ty_2 = 3;
pub const EXA_F64: _bindgen_ty_2 = 4;
pub const EXA_TEXT: _bindgen_ty_2 = 5;
pub type _bindgen_ty_2 = ::core::ffi::c_uint;
pub type ExaAccess = u32;
pub const EXA_READ: _bindgen_ty_3 = 0;
pub const EXA_WRITE: _bindgen_ty_3 = 1;
pub type _bindgen_ty_3 = ::core::ffi::c_uint;
pub type ExaEntryKind = u32;
pub const EXA_FUNCTION: _bindgen_ty_4 = 0;
pub const EXA_APPLICATION: _bindgen_ty_4 = 1;
pub const EXA_SOLVE: _bindgen_ty_4 = 2;
pub type _bindgen_ty_4 = ::core::ffi::c_uint;
pub type ExaStop = u32;
pub const EXA_NO_SOLVE: _bindgen_ty_5 = 0;
pub const EXA_TOLERANCE: _bindgen_ty_5 = 1;
pub const EXA_ROUNDING: _bindgen_ty_5 = 2;
pub type _bindgen_ty_5 = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug)]
pub struct ExaInstance {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct ExaError {
    pub message: [::core::ffi::c_char; 512usize],
}
impl Default for ExaError {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct ExaValue {
    pub number: f64,
    pub text: *const ::core::ffi::c_char,
}
impl Default for ExaValue {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct ExaFieldInfo {
    pub name: *const ::core::ffi::c_char,
    pub element: ExaType,
    pub components: u32,
    pub on_nodes: [u8; 4usize],
}
impl Default for ExaFieldInfo {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct ExaParamInfo {
    pub name: *const ::core::ffi::c_char,
    pub element: ExaType,
    pub fixed: u32,
    pub initial: f64,
}
impl Default for ExaParamInfo {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct ExaEntryInfo {
    pub name: *const ::core::ffi::c_char,
    pub kind: ExaEntryKind,
    pub result: ExaType,
    pub argument_count: u32,
    pub arguments: *const ExaType,
}
impl Default for ExaEntryInfo {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct ExaProgress {
    pub entry: *const ::core::ffi::c_char,
    pub iteration: i64,
    pub residual: f64,
    pub target: f64,
}
impl Default for ExaProgress {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct ExaHost {
    pub context: *mut ::core::ffi::c_void,
    pub print: ::core::option::Option<
        unsafe extern "C" fn(
            context: *mut ::core::ffi::c_void,
            text: *const ::core::ffi::c_char,
            length: usize,
        ) -> i32,
    >,
    pub progress: ::core::option::Option<
        unsafe extern "C" fn(
            context: *mut ::core::ffi::c_void,
            progress: *const ExaProgress,
        ) -> i32,
    >,
}
impl Default for ExaHost {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct ExaDescriptor {
    pub size: u32,
    pub threads: u32,
    pub cells: [i64; 4usize],
    pub params: *const f64,
    pub simd: *const ::core::ffi::c_char,
}
impl Default for ExaDescriptor {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct ExaInstanceInfo {
    pub cells: [i64; 4usize],
    pub lower: [f64; 4usize],
    pub upper: [f64; 4usize],
    pub memory_bytes: u64,
    pub threads: u32,
    pub levels: u32,
    pub simd: *const ::core::ffi::c_char,
}
impl Default for ExaInstanceInfo {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct ExaView {
    pub data: *mut ::core::ffi::c_void,
    pub shape: [i64; 4usize],
    pub strides: [i64; 4usize],
}
impl Default for ExaView {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct ExaReport {
    pub stop: ExaStop,
    pub iterations: i64,
    pub residual: f64,
    pub seconds: f64,
    pub removed: f64,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct ExaSpec {
    pub abi_version: u32,
    pub axes: u32,
    pub name: *const ::core::ffi::c_char,
    pub default_cells: [i64; 4usize],
    pub field_count: u32,
    pub param_count: u32,
    pub entry_count: u32,
    pub fields: *const ExaFieldInfo,
    pub params: *const ExaParamInfo,
    pub entries: *const ExaEntryInfo,
    pub create: ::core::option::Option<
        unsafe extern "C" fn(
            descriptor: *const ExaDescriptor,
            host: *const ExaHost,
            instance: *mut *mut ExaInstance,
            error: *mut ExaError,
        ) -> ExaStatus,
    >,
    pub destroy: ::core::option::Option<
        unsafe extern "C" fn(instance: *mut ExaInstance),
    >,
    pub describe: ::core::option::Option<
        unsafe extern "C" fn(instance: *const ExaInstance, info: *mut ExaInstanceInfo),
    >,
    pub acquire: ::core::option::Option<
        unsafe extern "C" fn(
            instance: *mut ExaInstance,
            field: u32,
            access: ExaAccess,
            view: *mut ExaView,
            error: *mut ExaError,
        ) -> ExaStatus,
    >,
    pub get_param: ::core::option::Option<
        unsafe extern "C" fn(instance: *const ExaInstance, param: u32) -> f64,
    >,
    pub set_param: ::core::option::Option<
        unsafe extern "C" fn(
            instance: *mut ExaInstance,
            param: u32,
            value: f64,
            error: *mut ExaError,
        ) -> ExaStatus,
    >,
    pub call: ::core::option::Option<
        unsafe extern "C" fn(
            instance: *mut ExaInstance,
            entry: u32,
            arguments: *const ExaValue,
            host: *const ExaHost,
            result: *mut ExaValue,
            report: *mut ExaReport,
            error: *mut ExaError,
        ) -> ExaStatus,
    >,
}
impl Default for ExaSpec {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
