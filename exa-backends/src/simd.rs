//! The instruction sets that row kernels are compiled for.

/// Ordered from narrow to wide within an architecture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Simd {
    /// One lane, in standard C++: for any CPU and compiler.
    Scalar,
    Sse2,
    Avx2,
    Avx512,
    Neon,
}

impl Simd {
    pub const ALL: [Simd; 5] = [Simd::Scalar, Simd::Sse2, Simd::Avx2, Simd::Avx512, Simd::Neon];

    /// The spelling in platform files, file names and the C interface.
    pub fn name(self) -> &'static str {
        match self {
            Simd::Scalar => "scalar",
            Simd::Sse2 => "sse2",
            Simd::Avx2 => "avx2",
            Simd::Avx512 => "avx512",
            Simd::Neon => "neon",
        }
    }

    /// The CPU features beyond the architecture's baseline, as `-mFEATURE` and `__builtin_cpu_supports` spell them.
    pub fn features(self) -> &'static [&'static str] {
        match self {
            Simd::Scalar | Simd::Sse2 | Simd::Neon => &[],
            Simd::Avx2 => &["avx2", "fma"],
            Simd::Avx512 => &["avx2", "fma", "avx512f", "avx512dq", "avx512bw", "avx512vl"],
        }
    }

    /// The width of a vector register, or 0 if there are none.
    pub fn register_bytes(self) -> usize {
        match self {
            Simd::Scalar => 0,
            Simd::Sse2 | Simd::Neon => 16,
            Simd::Avx2 => 32,
            Simd::Avx512 => 64,
        }
    }
}
